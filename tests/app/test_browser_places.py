"""Going between the lobby, a game, its replay and its coach."""

import pytest
from playwright.sync_api import expect

from kortspel_app.table.server import live_routes
from table_helpers import DOOMED, room_for

pytestmark = pytest.mark.slow


def lose(user):
    """A game with one token, from a doomed position."""
    user.until("move")
    user.press("#keep", "k")
    user.until("reader")
    user.press("#onward", "n")
    assert user.until("nothing")


def go(user, button):
    user.page.clock.run_for(510)
    with user.page.expect_navigation():
        user.page.click(button)


def test_watch_with_the_server_stopped_stays_on_the_page_and_says_so(start_server, user):
    server = start_server(
        live_routes(room_for("stop_the_bus", "greedy", position=DOOMED, tokens=1))
    )
    user.open(server.address)
    lose(user)
    server.stop()
    user.press("#watch", "w")
    expect(user.page.locator("#error")).to_contain_text("The server has stopped")
    assert user.page.url == server.address


def test_the_browsers_back_leads_from_a_replay_to_its_table(seat, user):
    seat(user, "stop_the_bus", "greedy", position=DOOMED, tokens=1)
    lose(user)
    go(user, "#watch")
    expect(user.page.locator("#scrubber")).to_be_visible()
    user.page.go_back()
    expect(user.page.locator("#again")).to_be_visible()


def test_a_replay_stays_with_its_game_and_the_coach_outlasts_play_again(seat, user):
    room = seat(user, "stop_the_bus", "greedy", position=DOOMED, tokens=1)
    page = user.page
    lose(user)
    go(user, "#watch")
    page.select_option("#viewpoint", "1")
    page.press("#position", "End")
    expect(page.locator("#caption")).to_contain_text("won")
    first_game, screen = page.url, page.inner_text("#felt")
    go(user, "#leave")
    go(user, "#again")

    user.awaits()
    page.click("#new")
    user.wait(600)
    page.click("#finished button:text-is('Coach')")
    expect(page.locator("#review-body")).to_contain_text("You made 1 move.")
    user.reload()

    room.sit({"game": "stop_the_bus", "level": "Steady", "players": 3, "rules": {"tokens": "1"}})
    while not room.table.is_over:
        legal = room.status()["legal"]
        room.table.move(legal[-1] if legal else None, None)
        room.end_turn()
    page.goto(first_game)
    expect(page.locator("#caption")).to_contain_text("won")
    assert page.inner_text("#felt") == screen

    go(user, "#leave")
    user.wait(600)
    page.click("#new")
    expect(page.locator("#finished li")).to_have_count(2)
    go(user, "#finished li:first-child button:text-is('Replay')")
    expect(page.locator("#prompt")).to_contain_text("Frame 1 of")
    assert page.input_value("#viewpoint") == "" and "Lynx" in page.inner_text("#felt")


def test_the_lobby_keeps_its_picks_through_a_look_at_the_other_game(seat, user):
    page = user.page
    seat(user, "stop_the_bus", "greedy")
    page.click("#new")
    for choice in ("Champion", "banka_baver", "stop_the_bus"):
        page.clock.run_for(510)
        page.check(f"[value={choice}]")
        if choice == "Champion":
            page.select_option("[name=tokens]", "5")
    assert page.is_checked("[value=Champion]") and page.input_value("[name=tokens]") == "5"


def test_a_game_that_the_rules_have_paused_says_so(seat, user):
    seat(user, "banka_baver", "reflex")
    user.go()
    user.page.keyboard.press("r")
    user.page.keyboard.press("Escape")
    assert "Paused" in user.text("#paused") and user.page.is_visible("#paused")
    user.go()
    assert user.page.is_hidden("#paused")


def test_stopping_is_taught_before_anyone_stops(seat, new_user):
    user, taught = new_user(explain=True), ""
    seat(user, "stop_the_bus", "train-hasty", position={"dealer": 0})
    while "stopped" not in user.text("#news"):
        if user.awaits() == "reader":
            taught += user.text("#lesson-body")
            user.press("#learnt", "n")
        else:
            user.wait(100)
    assert "stop the bus" in taught.lower()
