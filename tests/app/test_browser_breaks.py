"""Reloads, second tabs, and a server that stops."""

import pytest
from playwright.sync_api import expect

from helpers import play_out
from kortspel import stop_the_bus
from kortspel_app.table.replay import Replay
from kortspel_app.table.server import live_routes, replay_routes
from table_helpers import DOOMED, played, room_for

pytestmark = pytest.mark.slow


def replay_of(seed):
    env = stop_the_bus.env(2)
    env.reset(seed=seed)
    play_out(env, 0)
    return replay_routes(Replay(env.record(), None))


def test_a_reload_returns_to_every_frame_that_was_on_screen(seat, user):
    seat(user, "stop_the_bus", "greedy", players=3, seed=1)
    seen = set()
    for _ in range(6):
        awaits, screen = user.awaits(), user.page.inner_text("main")
        assert (user.reload(), user.page.inner_text("main")) == (awaits, screen)
        seen.add(awaits)
        if awaits == "move":
            user.page.keyboard.type("14")
            picked = user.cards("[aria-pressed=true]")
            user.reload()
            assert user.cards("[aria-pressed=true]") == picked != []
            user.press("#swap", "s")
        elif awaits == "reader":
            user.press("#onward", "n")
        else:
            user.wait(1100)
    assert seen == {"move", "clock", "reader"}


def test_a_second_tab_plays_no_move_twice(seat, user):
    room = seat(user, "stop_the_bus", "greedy", position=DOOMED)
    other = user.page.context.new_page()
    other.goto(user.page.url)
    expect(other.locator("#keep")).to_be_enabled()
    user.press("#keep", "k")
    user.until("reader")
    other.click("#keep")
    expect(other.locator("#error")).to_contain_text("another tab")
    expect(other.locator("#caption")).to_have_text("Showdown")
    assert len(played(room)[0]) == 1


@pytest.mark.parametrize("touch", [False, True], ids=["laptop", "phone"])
def test_a_stopped_server_is_told_in_view_and_the_page_comes_back(start_server, new_user, touch):
    user, error = new_user(touch), "#error"
    server = start_server(live_routes(room_for("stop_the_bus", "greedy", position=DOOMED)))
    user.open(server.address)
    server.stop()
    user.press("#keep", "k")
    expect(user.page.locator(error)).to_contain_text("The server has stopped")
    assert str(server.port) in user.text(error)
    assert user.in_view(error)

    start_server(live_routes(room_for("banka_baver", "reflex")), server.port)
    user.page.clock.run_for(500)
    expect(user.page.locator(error)).to_contain_text("restarted")
    expect(user.page.locator("#pause")).to_be_visible()
    assert user.in_view(error)


def test_a_move_is_not_played_in_the_game_of_a_restarted_server(start_server, user):
    old, new = (room_for("stop_the_bus", "greedy", seed=s, position={"dealer": 1}) for s in (0, 1))
    server = start_server(live_routes(old))
    user.open(server.address)
    server.stop()
    start_server(live_routes(new), server.port)
    assert old.turn == new.turn
    user.press("#keep", "k")
    expect(user.page.locator("#error")).to_contain_text("restarted")
    assert user.awaits() == "move"
    assert played(new)[0] == []
    assert tuple(user.cards("#nearest .card")) == new.table._view().hand


def test_a_replay_outlasts_a_reload_and_recovers_from_a_restart(start_server, user):
    page, server = user.page, start_server(replay_of(0))
    user.open(server.address)
    page.select_option("#viewpoint", "1")
    page.click("#forward")
    expect(page.locator("#prompt")).to_contain_text("Frame 2 of")
    screen = page.inner_text("main")
    user.reload()
    assert page.inner_text("main") == screen

    server.stop()
    page.click("#forward")
    expect(page.locator("#error")).to_contain_text("The server has stopped")
    start_server(replay_of(1), server.port)
    page.clock.run_for(500)
    expect(page.locator("#error")).to_contain_text("restarted")
    expect(page.locator("#prompt")).to_contain_text("Frame 1 of")


def test_an_agent_that_fails_is_named_and_another_game_can_be_had(seat, user, here):
    code = "class Agent:\n    def act(self, view): return 0 // (view.stopper is None)\n"
    (here / "broken.py").write_text(code)
    seat(user, "stop_the_bus", "broken:Agent", position=DOOMED)
    user.press("#keep", "k")
    expect(user.page.locator("#error")).to_contain_text("ZeroDivisionError")
    user.page.click("#error")
    user.page.click("#new")
    user.page.check("[value=Steady]")
    user.wait(600)
    user.page.click("#deal")
    expect(user.page.locator("#level")).to_have_text("Steady")


@pytest.mark.parametrize("slow", ["api/opening", "stop_the_bus.js"])
def test_no_control_shows_before_it_works(start_server, user, slow):
    page, held = user.page, []
    address = start_server(live_routes(room_for("stop_the_bus", "greedy"))).address
    page.route(address + slow, lambda route: held.append(route))
    page.goto(address, wait_until="commit")
    while not held:
        page.wait_for_timeout(20)
    assert page.locator("button:visible, input:visible, select:visible").count() == 0
    held[0].continue_()
    expect(page.locator("#new")).to_be_visible()
    assert page.locator("#nearest .card").count() == 3
