"""One press is one act, and the time that a card has been seen counts."""

import pytest
from playwright.sync_api import expect

from helpers import stacks_starting
from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT
from kortspel.cards import NAMES
from kortspel.stop_the_bus.state import KEEP
from table_helpers import DOOMED, PACE, played

pytestmark = pytest.mark.slow

# The user lays first. The third card matches the bottom one, and no other does.
A_MATCH = stacks_starting("7H 7S 9C 3C 5S", "2D 4H 8S 6D")
NO_MATCH = stacks_starting("7H 5S 9C 3C 8C", "2D 4H 8S 6D")
# The user's last card makes a match, so a slow slap puts them out.
LAST_CARD = {"stacks": [NAMES[:1], NAMES[2:27], NAMES[27:]], "pile": NAMES[1:2], "first": 0}
MOVE_LAST_PRESS = """([x, y]) => {
  sessionStorage.press = JSON.stringify({ ...JSON.parse(sessionStorage.press), x, y });
}"""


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
        expect(user.page.locator("#advice")).to_contain_text("7♠\ufe0e matches")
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


def test_a_pounce_is_offered_only_while_it_will_land_on_the_next_card(seat, user):
    room = seat(user, "banka_baver", "reflex", position=NO_MATCH, early_rate=0)
    assert user.page.is_disabled("#pounce")
    user.go()
    user.wait(400)
    assert user.page.is_enabled("#pounce")
    assert user.slap() == "clock"  # the foul is showing
    user.page.keyboard.press("p")
    assert user.page.is_disabled("#pounce") and "will pounce" not in user.text("#prompt")
    user.until("move")
    user.wait(PACE)
    assert played(room)[0] == [SLAP, WAIT]


def test_a_pounce_is_not_offered_on_the_last_card_of_a_debt(seat, user):
    seat(user, "banka_baver", "reflex", position=stacks_starting("JH 5S", "2D 4H"))
    user.go()
    assert user.page.is_enabled("#pounce")
    user.wait(PACE)
    assert user.cards("#middle .card") == ["JH", "2D"]
    assert user.page.is_disabled("#pounce")


def test_a_pounce_outlasts_a_reload(seat, user):
    room = seat(user, "banka_baver", "reflex", position=NO_MATCH, early_rate=0)
    user.go()
    user.page.keyboard.press("p")
    user.reload()
    assert user.page.get_attribute("#pounce", "aria-pressed") == "true"
    user.go()
    user.wait(PACE)
    assert played(room)[0] == [POUNCE]


def test_a_held_tap_does_not_press_the_button_that_replaces_its_own(seat, new_user):
    user = new_user(touch=True)
    room = seat(user, "banka_baver", "reflex", players=3, position=LAST_CARD)
    user.go()
    user.wait(900)
    box, touches = (
        user.page.locator("#slap").bounding_box(),
        user.page.context.new_cdp_session(user.page),
    )
    finger = {"x": box["x"] + 20, "y": box["y"] + 20}
    touches.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    while user.page.is_hidden("#skip"):
        user.wait(100)
    user.wait(600)
    under = "({x, y}) => document.elementFromPoint(x, y).closest('button').id"
    assert user.page.evaluate(under, finger) == "skip"
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    user.page.wait_for_timeout(100)
    assert user.page.is_enabled("#skip") and not room.table.is_over
    with user.page.expect_navigation():
        user.press("#skip", "e")
    assert room.table.is_over


def test_a_double_tap_on_log_does_not_change_the_pace(seat, new_user):
    user = new_user(touch=True)
    seat(user, "stop_the_bus", "greedy", position=DOOMED)
    user.page.tap("#show-side")
    slider = user.page.locator("#pace").bounding_box()
    point = slider["x"] + 0.9 * slider["width"], slider["y"] + slider["height"] / 2
    # Wherever the layout puts the slider, the first tap was at this point.
    user.page.evaluate(MOVE_LAST_PRESS, point)
    user.page.touchscreen.tap(*point)
    assert user.page.input_value("#pace") == str(PACE)
    user.wait(600)
    user.page.touchscreen.tap(*point)
    assert int(user.page.input_value("#pace")) > PACE


def test_keys_do_nothing_under_a_lesson(seat, new_user):
    user = new_user(explain=True)
    room = seat(user, "stop_the_bus", "greedy", position=DOOMED)
    user.wait(600)
    user.page.keyboard.type("14skh")
    assert (user.awaits(), played(room)[0]) == ("reader", [])
    assert not user.cards("[aria-pressed=true]") and user.page.is_hidden("#advice")


def test_the_quicker_slap_wins_at_the_quickest_pace(seat, user):
    room = seat(user, "banka_baver", "reflex", position=A_MATCH, reaction_ms=700)
    user.page.fill("#pace", "300")
    user.go()
    user.wait(300)
    user.wait(300)
    assert user.cards("#middle .card") == ["7H", "2D", "7S"]
    user.wait(564)
    user.slap()
    assert played(room)[1] == [564]
    assert [len(stack) for stack in room.table._view().stacks] == [26, 25]  # and one is laid


def test_a_drumming_finger_reaches_nothing_that_appears_under_it(seat, new_user):
    user = new_user(touch=True)
    room = seat(user, "stop_the_bus", "greedy", position=DOOMED | {"dealer": 0})
    user.until("move")
    keep = user.page.locator("#keep").bounding_box()
    user.page.keyboard.type("14s")
    user.wait(600)
    point = over_each_other(keep, user.page.locator("#onward").bounding_box())
    for _ in range(8):
        user.page.touchscreen.tap(*point)
        user.wait(200)
    assert (user.awaits(), played(room)[0]) == ("move", [0])
    user.wait(600)
    user.page.touchscreen.tap(*point)
    user.awaits()
    assert played(room)[0] == [0, KEEP]


def test_drumming_on_slap_does_not_skip_to_the_end(seat, new_user):
    user = new_user(touch=True)
    room = seat(user, "banka_baver", "reflex", 3, position=LAST_CARD)
    user.go()
    box = user.page.locator("#slap").bounding_box()
    user.wait(900)
    for _ in range(40):
        user.page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
        user.wait(200)
    assert (
        user.page.is_enabled("#skip") and user.page.is_visible("#skip") and not room.table.is_over
    )


def test_a_pounce_that_a_slap_calls_off_is_said_to_be_dropped(seat, user):
    seat(user, "banka_baver", "reflex", position=NO_MATCH)
    user.go()
    user.press("#pounce", "p")
    user.slap()
    assert "called the pounce off" in user.text("#prompt")


def test_an_armed_pounce_stays_shown_and_a_slow_server_is_told_of(seat, user):
    seat(user, "banka_baver", "reflex", position=NO_MATCH)
    user.go()
    user.press("#pounce", "p")
    held = []
    user.page.route("**/api/move", lambda route: held.append(route))
    user.page.clock.run_for(4000)
    expect(user.page.locator("#slow")).to_be_visible()
    assert user.page.get_attribute("#pounce", "aria-pressed") == "true"
    held[0].continue_()
    user.awaits()
    assert user.page.get_attribute("#pounce", "aria-pressed") == "false"
    assert "pounced" in user.text("#news") and user.page.is_hidden("#slow")


def test_a_hint_is_asked_for_once_and_then_unfolds(seat, user):
    seat(user, "stop_the_bus", "greedy", position=DOOMED)
    held = []
    user.page.route("**/api/hint", lambda route: held.append(route))
    user.press("#hint", "h")
    user.page.keyboard.type("14")
    user.press("#hint", "h")
    assert user.page.is_disabled("#hint") and len(held) == 1
    held[0].continue_()
    expect(user.page.locator("#hint")).to_contain_text("Show me")
    user.press("#hint", "h")
    expect(user.page.locator("#review .line")).to_have_count(2)
    assert user.page.locator("#review .card.guess").count() and len(held) == 1
