"""One press is one act, and the time that a card has been seen counts."""

import pytest
from playwright.sync_api import expect

from helpers import stacks_starting
from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT
from kortspel.stop_the_bus.actions import KEEP
from table_helpers import DOOMED, PACE, played

pytestmark = pytest.mark.slow

# The user lays first. The third card matches the bottom one, and no other does.
A_MATCH = stacks_starting("7H 7S 9C 3C 5S", "2D 4H 8S 6D")
NO_MATCH = stacks_starting("7H 5S 9C 3C 8C", "2D 4H 8S 6D")


def until_the_match(user):
    user.go()
    user.wait(PACE)
    user.wait(PACE)
    assert user.cards("#middle .card") == ["7H", "2D", "7S"]


def until_a_showdown(user):
    user.press("#keep", "k")
    user.until("reader")
    assert user.text("#caption") == "Showdown"
    user.wait(600)


def over_each_other(one, other):
    """A point at which a press on one button is a press on the other, once that shows."""
    x = max(one["x"], other["x"]) + 3
    assert x < min(box["x"] + box["width"] for box in (one, other))
    return x, one["y"] + 20


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_a_double_click_does_not_reach_the_button_that_comes_next(seat, new_user, touch):
    user = new_user(touch)
    room = seat(user, "stop_the_bus", "greedy", position=DOOMED | {"dealer": 0})
    user.until("move")
    keep = user.page.locator("#keep").bounding_box()
    user.page.keyboard.type("14s")
    user.wait(600)
    point = over_each_other(keep, user.page.locator("#onward").bounding_box())
    click = user.page.touchscreen.tap if touch else user.page.mouse.click
    click(*point)
    assert user.wait(150) == "move"
    click(*point)
    assert (user.awaits(), played(room)[0]) == ("move", [0])
    user.wait(600)
    click(*point)
    user.awaits()
    assert played(room)[0] == [0, KEEP]


def test_a_double_click_on_play_again_does_not_reach_the_new_game(seat, user):
    room = seat(user, "stop_the_bus", "greedy", position=DOOMED, tokens=1)
    keep = user.page.locator("#keep").bounding_box()
    until_a_showdown(user)
    user.press("#onward", "n")
    point = over_each_other(keep, user.page.locator("#again").bounding_box())
    with user.page.expect_navigation():
        user.page.mouse.click(*point)
    assert user.awaits() == "move"
    assert user.page.is_enabled("#keep")
    user.page.mouse.click(*point)
    assert (user.awaits(), played(room)[0]) == ("move", [])


def test_a_held_enter_dismisses_one_showdown_and_keeps_the_record(seat, user, tmp_path):
    seat(user, "stop_the_bus", "greedy", position=DOOMED, tokens=1)
    until_a_showdown(user)
    for _ in range(6):
        user.page.keyboard.down("Enter")
        assert user.wait(700) == "nothing"
    user.page.keyboard.up("Enter")
    assert user.page.locator("dialog[open]").count() == 0
    assert user.saved_record(tmp_path).actions[0] == KEEP


def test_a_held_or_doubled_key_dismisses_one_lesson(seat, new_user):
    user = new_user(explain=True)
    seat(user, "stop_the_bus", "greedy")
    user.wait(600)
    user.page.keyboard.press("n")
    user.wait(100)
    user.page.keyboard.down("n")
    user.wait(700)
    user.page.keyboard.down("n")
    assert user.text("#lesson h3") == "The hands, best first"


@pytest.mark.parametrize("touch", [False, True], ids=["keys", "touch"])
def test_a_double_slap_costs_one_card_and_is_told_with_its_own_card(seat, new_user, touch):
    user = new_user(touch)
    room = seat(user, "banka_baver", "reflex", position=NO_MATCH)
    user.go()
    user.wait(400)
    user.slap()
    user.wait(120)
    user.slap()
    assert played(room) == ([SLAP], [400])
    assert user.cards("#middle .card") == ["7H"]
    assert user.text("#news") == "You slapped 7♥, which was no match: that costs a card."
    assert user.text("#nearest .holdings") == "24 cards"


def test_a_slap_just_after_a_card_lands_is_late_and_costs_nothing(seat, user):
    room = seat(user, "banka_baver", "reflex", position=NO_MATCH)
    user.go()
    user.wait(PACE)
    user.wait(60)
    user.slap()
    assert "Too late" in user.text("#prompt")
    user.wait(PACE - 60)
    assert played(room) == ([WAIT, WAIT], [])


def test_a_slap_on_a_pile_that_is_already_won_says_so(seat, user):
    room = seat(user, "banka_baver", "reflex", position=A_MATCH)
    until_the_match(user)
    user.wait(PACE)
    user.slap()
    assert "Too late" in user.text("#prompt")
    assert user.cards(".marked") == ["7H", "7S"]
    assert SLAP not in played(room)[0]


def test_a_held_pounce_is_one_pounce_and_its_failure_is_told(seat, user):
    room = seat(user, "banka_baver", "reflex", position=NO_MATCH, early_rate=0)
    user.go()
    user.page.keyboard.down("p")
    user.wait(PACE)
    assert "You pounced on no match, which costs a card." in user.text("#news")
    user.page.keyboard.down("p")
    user.wait(PACE)
    assert played(room)[0] == [POUNCE, WAIT]


@pytest.mark.parametrize("how", ["pause", "reload", "rules"])
def test_time_spent_on_a_card_outlasts_a_break(seat, user, how):
    room = seat(user, "banka_baver", "reflex", position=A_MATCH)
    until_the_match(user)
    user.wait(600)
    news = user.text("#news")
    if how == "reload":
        user.reload()
    else:
        user.page.keyboard.press("g" if how == "pause" else "r")
        user.page.keyboard.press("Escape")
    user.wait(5000)
    assert user.text("#news") == news == "You laid 7♠."
    user.go()
    user.wait(82)
    user.slap()
    assert played(room)[1] == [682]
    assert "ms too late" in user.text("#news")


@pytest.mark.parametrize("help_had", ["g", "h"], ids=["pause", "hint"])
def test_a_slap_with_help_is_no_faster_than_the_opponents_mean(seat, user, help_had):
    room = seat(user, "banka_baver", "reflex", position=A_MATCH, reaction_ms=500)
    until_the_match(user)
    user.wait(200)
    user.page.keyboard.press(help_had)
    if help_had == "h":
        expect(user.page.locator("#prompt")).to_contain_text("7♠\ufe0e matches")
    else:
        user.go()
    user.slap()
    assert played(room)[1] == [575]
    assert "your slap counted as 575 ms" in user.text("#news")


def test_a_card_is_not_shown_before_its_clock_runs(seat, user):
    seat(user, "banka_baver", "reflex", position=A_MATCH)
    assert "7" not in user.text("#middle") + user.text("#news") + user.text("#log")
    user.go()
    assert user.cards("#middle .card") == ["7H"]


def test_pause_holds_the_news_of_a_pile(seat, user):
    seat(user, "banka_baver", "reflex", position=A_MATCH)
    until_the_match(user)
    user.wait(PACE)
    user.page.keyboard.press("g")
    shown = user.text("#felt"), user.text("#news")
    assert shown[1].startswith("7♠ matched the bottom card, 7♥.")
    user.wait(10_000)
    assert (user.text("#felt"), user.text("#news")) == shown
    user.reload()
    assert (user.text("#felt"), user.text("#news")) == shown
