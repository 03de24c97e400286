"""A newcomer's first game of each kind, from the real command to the coach and the replay."""

import pytest
from playwright.sync_api import expect

from kortspel.banka_baver.story import match_in
from table_helpers import PACE

pytestmark = pytest.mark.slow

by_keys_and_by_touch = pytest.mark.parametrize("touch", [False, True], ids=["keys", "touch"])


def take_a_seat(user, address, game):
    """For two, at the first level."""
    page = user.page
    page.goto(address)
    expect(page.locator("#deal")).to_be_focused()
    if user.touch:
        page.tap(f"[value={game}]")
        page.select_option("[name=players]", "2")
    else:
        page.press("[value=stop_the_bus]", "ArrowRight" if game == "banka_baver" else "Space")
        page.press("[name=players]", "Home")
        page.focus("#deal")
    assert user.in_view("#deal")
    with page.expect_navigation():
        user.press("#deal", "Enter")
    user.awaits()
    assert user.text("#level") == "Beginner"


def play_to_the_end(user, move):
    """Gives the lessons that were shown, in order."""
    page, lessons = user.page, []
    awaits = user.awaits()
    while awaits != "nothing":
        if awaits == "reader" and page.is_visible("#lesson"):
            assert user.in_view("#lesson h3, #learnt")
            lessons.append(user.text("#lesson h3"))
            user.press("#learnt", "Enter")
        elif awaits == "reader":
            user.press("#onward", "Enter")
        elif awaits == "go":
            user.press("#pause", "Enter")
        elif awaits == "clock":
            page.clock.run_for(PACE // 2)
        else:
            move()
        awaits = user.awaits()
    assert len(set(lessons)) == len(lessons)
    assert not user.text("#error")
    return lessons


def see_the_coach_and_the_replay(user, record):
    page = user.page
    *_, end = record.replay()
    outcome = f"{record.players[end.result.winner]} won"
    assert user.text("#caption") == outcome

    user.press("#show-review", "c")
    expect(page.locator(".mistake").first).to_contain_text("Better: ")
    position = set(user.cards(".mistake >> nth=0 >> [data-card]"))
    page.clock.run_for(510)
    with page.expect_navigation():
        button = page.locator(".mistake button").first
        button.tap() if user.touch else button.press("Enter")
    expect(page.locator("#later")).to_be_visible()
    assert position == set(user.cards("#felt [data-card]"))

    page.press("#position", "End")
    expect(page.locator("#caption")).to_have_text(outcome)


@by_keys_and_by_touch
def test_a_first_game_of_stop_the_bus(serve, new_user, tmp_path, touch):
    user = new_user(touch, explain=True)
    take_a_seat(user, serve("play", "--seed", 1), "stop_the_bus")

    def move():
        user.press_now("#nearest .card >> nth=2", "3")
        user.press_now("#middle .card >> nth=0", "4")
        assert "That makes" in user.text("#prompt")
        user.press("#swap", "s")

    lessons = play_to_the_end(user, move)
    assert lessons[0].startswith("The goal")
    assert set(lessons) >= {
        *("The dealer", "Why an opponent's card lies open", "The bus has stopped"),
        *("The last swap is compulsory", "The showdown", "High card", "A pair", "Out"),
    }
    see_the_coach_and_the_replay(user, user.saved_record(tmp_path))


@by_keys_and_by_touch
def test_a_first_game_of_banka_baver(serve, new_user, tmp_path, touch):
    user = new_user(touch, explain=True, motion="reduce" if touch else "no-preference")
    take_a_seat(user, serve("play", "--seed", 30), "banka_baver")  # a short game
    slips, lost_a_match = {"foul", "pounce"}, False

    def slips_once(how):
        is_first = how in slips
        slips.discard(how)
        return is_first

    def move():
        nonlocal lost_a_match
        lost_a_match |= "Otter slapped" in user.text("#log")  # so that the coach has a tip
        if match_in(pile := user.cards("#middle .card")):
            slaps = lost_a_match or len(pile) < 6
        elif not (slaps := slips_once("foul")) and slips_once("pounce"):
            user.press_now("#pounce", "p")
        user.page.clock.run_for(400 if slaps else PACE)
        if slaps:
            user.slap()

    lessons = play_to_the_end(user, move)
    assert lessons[0] == "The goal: win all 52 cards"
    assert set(lessons) >= {
        *("A match", "The race", "A debt", "The debt is passed on", "The debt is paid"),
        *("A foul", "A pounce"),
    }
    assert (user.text("#caption"), user.text("#nearest .holdings")) == ("You won", "52 cards")
    see_the_coach_and_the_replay(user, user.saved_record(tmp_path))
