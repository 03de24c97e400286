"""What the page shows: on small screens, under house rules, to one who is out, and in a replay."""

import json
import re

import pytest
from playwright.sync_api import expect

from helpers import play_out, stacks_starting
from kortspel import banka_baver, stop_the_bus
from kortspel_app.table.replay import Replay
from kortspel_app.table.server import replay_routes
from table_helpers import DOOMED, LAPTOP, PACE, PHONE

pytestmark = pytest.mark.slow

SCREENS = {"phone": PHONE, "on its side": {"width": 640, "height": 360}, "laptop": LAPTOP}
_BOXES = "all => all.map((each) => JSON.stringify(each.getBoundingClientRect()))"
_SIZES = "all => all.map((each) => parseFloat(getComputedStyle(each).fontSize))"


@pytest.mark.parametrize(
    ("screen", "players"), [("phone", 8), ("phone", 16), ("on its side", 8), ("laptop", 16)]
)
def test_a_crowded_table_fits_can_be_read_and_never_jumps(seat, new_user, screen, players):
    user = new_user(touch=screen != "laptop")
    page = user.page
    page.set_viewport_size(SCREENS[screen])
    seat(user, "stop_the_bus", "greedy", players, position={"dealer": players - 1})
    boxes = page.locator("#felt, #middle, .place, #controls")
    before = boxes.evaluate_all(_BOXES)
    assert user.in_view("button, .card, .plate, #prompt")
    assert not re.search(r"\d|key|space", user.text("#prompt"))
    assert (page.locator("kbd:visible").count() > 0) == (screen == "laptop")

    user.press("#keep", "k")
    user.until("reader")
    assert user.in_view("button, .card, .plate, #news")
    assert boxes.evaluate_all(_BOXES)[:-1] == before[:-1]
    assert min(page.locator("#felt .corner").evaluate_all(_SIZES)) >= 13
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_banka_baver_fits_a_phone_and_the_log_is_a_tap_away(seat, new_user):
    user = new_user(touch=True)
    seat(user, "banka_baver", "reflex", 8)
    user.go()
    assert user.in_view("button, .plate, #middle .card:last-child, #news")
    user.page.tap("#show-side")
    assert user.in_view("#pace, #log li")
    assert user.wait(5000) == "go"


def test_long_news_pushes_nothing_out_of_a_phones_view(seat, new_user):
    user = new_user(touch=True)
    user.page.set_viewport_size({"width": 320, "height": 568})
    position = stacks_starting("2C", "JH", "5D", sizes=[1, 25, 26])
    seat(user, "banka_baver", "reflex", 3, position=position)
    user.go()
    user.wait(PACE)
    user.wait(PACE)
    user.wait(400)
    user.slap()
    assert len(user.text("#news")) > 160
    assert "You are out" in user.text("#prompt")
    assert user.in_view("button, #news, #prompt, #middle .card:last-child")
    assert user.page.locator("#words").evaluate("box => box.scrollHeight <= box.clientHeight")


@pytest.mark.parametrize("stand_pat", [False, True])
def test_standing_pat_shows_only_where_it_is_allowed(seat, user, stand_pat):
    position = {**DOOMED, "dealer": 0}
    seat(user, "stop_the_bus", "greedy", position=position, stand_pat=stand_pat)
    user.until("move")
    assert "last turn" in user.text("#prompt")
    assert ("Stand pat" in user.page.inner_text("#controls")) == stand_pat
    user.page.click("#show-rules")
    assert ("stand pat" in user.page.inner_text("#rules")) == stand_pat
    assert len(user.cards("#rules .card")) >= 18


@pytest.mark.parametrize("pounce", [False, True])
def test_the_pounce_shows_only_where_it_is_allowed(seat, user, pounce):
    seat(user, "banka_baver", "reflex", pounce=pounce)
    user.page.click("#show-rules")
    assert ("pounce" in user.page.inner_text("body").lower()) == pounce

    user.page.keyboard.press("Escape")
    user.page.click("#new")
    expect(user.page.locator("[name=pounce]")).to_be_visible()
    assert user.page.is_visible("[name=early_penalty]") == pounce
    user.page.select_option("[name=pounce]", "Not allowed" if pounce else "Allowed")
    assert user.page.is_visible("[name=early_penalty]") != pounce


def test_lessons_are_remembered_and_can_be_stopped_and_had_again(seat, new_user):
    user = new_user(explain=True)
    seat(user, "stop_the_bus", "greedy", position=DOOMED)
    user.press("#learnt", "n")
    user.reload()
    assert user.text("#lesson h3") == "The hands, best first"
    user.wait(600)
    user.page.click("#no-lessons")
    assert user.awaits() == user.reload() == "move"
    user.wait(600)
    user.page.click("#show-rules")
    user.page.click("#relearn")
    user.press("#keep", "k")
    user.until("reader")
    assert user.text("#lesson h3").startswith("The goal")


def test_a_showdown_rings_the_deciding_cards(seat, user):
    hands = [["4C", "8S", "KH"], ["2D", "9H", "KS"]]
    position = {"hands": hands, "table": ["3C", "5D", "6H"], "dealer": 1}
    seat(user, "stop_the_bus", "greedy", position=position)
    user.press("#keep", "k")
    user.until("reader")
    assert user.cards(".marked") == ["9H", "8S"]
    assert "greedy 1's 9♥ beat your 8♠" in user.text("#news")


@pytest.mark.parametrize(("touch", "reason_in"), [(False, "#advice"), (True, "#prompt")])
def test_a_hint_picks_the_cards_and_shows_its_reason(seat, new_user, touch, reason_in):
    user = new_user(touch=touch)
    position = {**DOOMED, "hands": [["9C", "9D", "2H"], ["3H", "5S", "8D"]]}
    seat(user, "stop_the_bus", "random", position=position | {"table": ["9S", "4C", "JD"]})
    user.press("#hint", "h")
    expect(user.page.locator(reason_in)).to_contain_text("%")
    assert user.cards("[aria-pressed=true]") == ["9S", "2H"]
    assert "three nines" in user.text(reason_in) and user.in_view(reason_in)
    expect(
        user.page.locator("#swap-stop" if "stop" in user.text("#prompt") else "#swap")
    ).to_be_focused()


def test_a_player_who_is_out_is_told_and_can_skip_to_the_end(seat, user, game):
    if game == "stop_the_bus":
        hands = [*DOOMED["hands"], ["KS", "KH", "KD"]]
        position = {**DOOMED, "hands": hands, "dealer": 2, "tokens": [1, 9, 9]}
        room = seat(user, game, "greedy", 3, position=position)
        user.press("#keep", "k")
        user.until("reader")
    else:
        position = stacks_starting("2C", "JH", "5D", sizes=[1, 25, 26])
        room = seat(user, game, "reflex", 3, position=position)
        user.go()
        for _ in range(3):
            user.wait(PACE)
    assert "You are out" in user.text("#prompt")
    assert not room.table.is_over
    with user.page.expect_navigation():
        user.press("#skip", "e")
    assert user.awaits() == "nothing"
    assert user.text("#caption").endswith("won")


def test_a_replay_plays_pauses_and_jumps_between_piles(start_server, user):
    env = banka_baver.env(2)
    env.reset(seed=0)
    play_out(env, 0)
    replay, page = Replay(env.record(), None), user.page
    first_pile = next(i for i, frame in enumerate(replay.frames(None)) if frame.is_recap)
    user.open(start_server(replay_routes(replay)).address)
    place = page.locator("#prompt")

    user.go()
    page.clock.run_for(PACE)
    expect(place).to_contain_text("Frame 2 of")
    page.keyboard.press("g")
    assert user.wait(10 * PACE) == "go"
    assert "Frame 2 of" in user.text("#prompt")

    page.keyboard.press("ArrowDown")
    expect(place).to_contain_text(re.compile(rf"Pile 2 of \d+\. Frame {first_pile + 2} of"))
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#caption")).to_contain_text("won")
    assert page.locator("#felt .back").count() == 0
    page.keyboard.press("ArrowUp")
    expect(place).to_contain_text("Frame 1 of")
    page.press("#position", "End")
    expect(page.locator(".active .holdings")).to_have_text("52 cards")


def test_stepping_through_a_replay_from_a_seat_or_with_all_cards_open(serve, user, tmp_path):
    env, page = stop_the_bus.env(2), user.page
    env.reset(seed=0)
    hands = [env.view(agent).hand for agent in env.agents]
    play_out(env, 0)
    env.record().save(path := tmp_path / "game.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"players": ["<b>Åsa</b>", "Bo"]}))

    page.goto(serve("replay", path))
    expect(page.locator("#nearest .plate")).to_have_text("<b>Åsa</b>")
    expect(page.locator(f"#others [data-card='{hands[1][0]}']")).to_be_visible()
    page.select_option("#viewpoint", "1")
    expect(page.locator("#others .back")).to_have_count(3)
    page.focus("#forward")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#prompt")).to_contain_text("Frame 2 of")


@pytest.mark.parametrize("players", [5, 9])
def test_a_phone_shows_every_tag_and_the_lobbys_buttons(seat, new_user, players):
    user = new_user(touch=True)
    seat(user, "stop_the_bus", "greedy", players, position={"dealer": players - 1}, tokens=1)
    user.press("#keep", "k")
    user.until("reader")
    fits = "all => all.every((each) => each.scrollHeight <= each.clientHeight + 3)"
    assert user.page.locator("#others .tags").evaluate_all(fits)
    user.press("#new", "")
    expect(user.page.locator("#stay")).to_be_visible()
    assert user.in_view("#stay, #deal")
