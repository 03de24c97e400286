import csv
import json
import shlex
import socket
import subprocess

import pytest
from PIL import Image

from helpers import cli, command, play_out, python, quick_toml
from kortspel_agents import from_policy, tournament

NASTY = ['=HYPERLINK("x")', "<img src=x onerror=alert(1)>", "[red]å[/red]\x1b[31m"]


def test_benchmark_writes_json_that_repeats_it(here):
    arguments = ["Banka bäver", "counter", "--against", "reflex", "--players", 2, "--games", 50]
    result = cli(
        "benchmark",
        *arguments,
        "--rule",
        "reaction_ms=[300,400]",
        "--seed",
        7,
        "--json",
        "a/b.json",
    )
    stored = json.loads((here / "a/b.json").read_text())
    (found,) = stored["results"]
    assert {"opponent": "reflex", "games": 50, "truncated": 0}.items() <= found.items()
    assert found["ci95"][0] < found["win_rate"] <= found["ci95"][1]
    assert f"{found['win_rate']:.1%}" in result.stdout
    assert (stored["seed"], stored["rules"]["reaction_ms"]) == (7, [300, 400])

    cli(*shlex.split(stored["command"])[1:], "--json", "again.json")
    assert json.loads((here / "again.json").read_text()) == stored


def test_a_report_has_the_same_figures_everywhere_and_names_stay_text(here, page):
    agents = [
        from_policy(lambda _, masks: masks.argmax(1), "stop_the_bus", name=name) for name in NASTY
    ]
    report = tournament("stop_the_bus", ["greedy", *agents], 2, games=100)
    report.save("t.json")
    screen = cli("report", "t.json", "--html", "t.html", "--csv", "t.csv").stdout
    assert "[red]å[/red]" in screen
    assert "\x1b" not in screen

    with open("t.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["win_rate"]) for row in rows] == [
        result.win_rate for result in report.results
    ]
    assert {row["agent"] for row in rows} == {"greedy", "'" + NASTY[0], *NASTY[1:]}

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((here / "t.html").as_uri())
    assert len(requests) == 1
    assert page.locator("img").count() == 0
    assert NASTY[1] in page.locator(".matrix").inner_text()
    assert all(f"{r.win_rate:.1%}" in page.locator(".matrix").inner_text() for r in report.results)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("benchmark poker greedy", "Unknown game 'poker'"),
        ("benchmark stop_the_bus counter", "There is no agent 'counter'"),
        ("benchmark stop_the_bus greedy --games 0", "games must be"),
        ("benchmark stop_the_bus greedy --rule games=3", "rule option 'games'"),
        ("benchmark stop_the_bus greedy --rule tokens", "KEY=VALUE"),
        ("benchmark banka_baver counter --rule reaction_ms=1,2", "a list in [ ]"),
        ("benchmark banka_baver counter --rule reaction_ms=[1,2]", "for 4 players"),
        ("benchmark stop_the_bus mine.py:Agent", "Leave out the .py"),
        ("benchmark stop_the_bus greedy --seed -1", "seed must be"),
        ("benchmark stop_the_bus greedy --json .", "cannot be written"),
        ("benchmark stop_the_bus greedy --gmes 3", "--games"),
        ("benchmark stop_the_bus greedy --json a --csv a", "a file of their own"),
        ("tournament stop_the_bus greedy", "number of agents"),
        ("train stop_the_buss", "Did you mean 'stop_the_bus'"),
        ("train stop_the_bus --set ppo.gama=1", "Did you mean ppo.gamma"),
        ("sweep stop_the_bus", "either --seeds"),
        ("report .", "not the folder of a run"),
        ("replay gone.json", "no such file"),
        ("play stop_the_bus --against greedy --against random --players 2", "need --players 3"),
    ],
)
def test_a_mistake_gets_status_2_and_a_message(here, arguments, message):
    result = cli(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(here.iterdir())


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("play", "stop_the_bus", "--port", port, "--no-browser")
    assert result.exit_code == 2
    assert f"port {port}" in result.stderr


@pytest.mark.slow
def test_piped_output_has_no_colour_or_progress(here):
    (here / "c.toml").write_text(quick_toml())
    done = subprocess.run(command("train", "c.toml"), capture_output=True, check=True)
    assert b"greedy" in done.stdout
    assert b"\x1b" not in done.stdout + done.stderr
    assert b"Training" not in done.stdout + done.stderr


def test_help_imports_nothing_heavy():
    assert (
        python("import sys, kortspel_app.main; print({'numpy', 'kortspel'} & set(sys.modules))")
        == "set()"
    )


def test_replay_writes_a_gif(here, package):
    env = package.env(2)
    env.reset(seed=0)
    play_out(env, 0, 20)
    env.record().save("game.json")
    assert cli("replay", "game.json", "--gif", "game.gif", "--seat", 1, "--last", 5).exit_code == 0
    with Image.open("game.gif") as gif:
        assert gif.n_frames == 5
