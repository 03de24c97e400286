"""Whole games in Chromium, against the real command."""

import json

import pytest
from playwright.sync_api import expect

from helpers import play_out
from kortspel import Record, stop_the_bus

expect.set_options(timeout=30_000)
PHONE = {"width": 360, "height": 740}


def set_pace(page, ms):
    page.evaluate(
        "ms => Object.assign(document.getElementById('pace'), {min: 0, step: 1, value: ms})", ms
    )


def saved_record(page, tmp_path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "game.json")
    return Record.load(tmp_path / "game.json")


def test_a_whole_game_of_stop_the_bus_by_keyboard_alone(serve, page, tmp_path):
    page.goto(serve("play", "stop_the_bus", "--players", 2, "--seed", 1))
    expect(page.locator("#hint")).to_be_enabled()
    set_pace(page, 0)
    page.keyboard.press("h")
    expect(page.locator("#advice")).to_contain_text("%")
    showdowns = 0
    while True:
        page.wait_for_selector("#hint:enabled, #onward:visible, #save:visible")
        if page.is_visible("#save"):
            break
        if page.is_visible("#onward"):
            expect(page.locator("#caption")).to_have_text("Showdown")
            assert page.locator("#others [data-card]").count() == 3
            showdowns += 1
            page.keyboard.press("Enter")
        else:
            page.keyboard.type("14")
            page.keyboard.press("b" if page.is_enabled("#swap-stop") else "s")
    *_, end = saved_record(page, tmp_path).replay()
    assert showdowns >= 2
    expect(page.locator("#caption")).to_have_text(
        ["You won", "pretrained 1 won"][end.result.winner]
    )


def test_a_double_click_a_reload_and_a_second_tab_keep_one_game(serve, page):
    address = serve("play", "stop_the_bus", "--against", "greedy", "--players", 8, "--seed", 2)
    page.set_viewport_size(PHONE)
    other = page.context.new_page()
    for tab in (other, page):
        tab.goto(address)
        tab.click("#nearest .card >> nth=0")
        tab.click("#middle .card >> nth=2")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.dblclick("#swap")
    expect(page.locator("#log")).to_contain_text("You took")
    other.click("#swap")
    expect(other.locator("#error")).to_contain_text("another tab")
    page.reload()
    expect(page.locator("#hint")).to_be_enabled()
    assert page.inner_text("#felt") == other.inner_text("#felt")
    assert page.inner_text("#log").count("You took") == 1


@pytest.mark.parametrize("slow", ["api/status", "stop_the_bus.js"])
def test_no_control_shows_before_it_works(serve, page, slow):
    address, held = serve("play", "stop_the_bus", "--against", "greedy", "--players", 2), []
    page.route(address + slow, lambda route: held.append(route))
    page.goto(address, wait_until="commit")
    while not held:
        page.wait_for_timeout(20)
    assert page.locator("button:visible, input:visible, select:visible").count() == 0
    held[0].continue_()
    expect(page.locator("#new")).to_be_visible()
    assert page.locator("#nearest .card").count() == 3


def test_a_whole_game_of_banka_baver_with_a_timed_slap_and_a_held_pounce(serve, page, tmp_path):
    page.goto(serve("play", "banka_baver", "--against", "counter", "--players", 2, "--seed", 3))
    expect(page.locator("#prompt")).to_contain_text("Press Go")
    set_pace(page, 3000)
    page.keyboard.press("g")
    page.wait_for_timeout(400)
    page.keyboard.press("Space")
    expect(page.locator("#log")).to_contain_text("You paid a penalty card")
    set_pace(page, 0)
    page.keyboard.down("p")
    expect(page.locator("#save")).to_be_visible(timeout=120_000)

    record = saved_record(page, tmp_path)
    ((step, ms),) = record.slap_ms.items()
    assert record.actions[step] == 1
    assert 100 < ms < 3000
    assert "You pounced" in page.inner_text("#log")
    *_, end = record.replay()
    assert end.result.reason == "won"


def test_stepping_through_a_replay_from_a_seat_or_with_all_cards_open(serve, page, tmp_path):
    env = stop_the_bus.env(2)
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
    page.press("#position", "End")
    expect(page.locator("#caption")).to_contain_text("won")
