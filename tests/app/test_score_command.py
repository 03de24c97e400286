import csv
import json
import shlex

import pytest

from helpers import cli, quick_toml
from kortspel_agents import load_report, score

BUS, FEW = "stop_the_bus", ("--fraction", 0.002)
STOPS = """
class Agent:
    def act(self, view):
        if view.num_players > 2:
            raise KeyboardInterrupt
        return view.legal_actions[0]
"""


def test_the_screen_and_every_file_have_the_score_that_python_gives(here):
    outputs = "--json", "s.json", "--csv", "s.csv", "--html", "s.html"
    shown = cli("score", BUS, "greedy", *FEW, *outputs).stdout
    report = score(BUS, "greedy", fraction=FEW[1])
    assert load_report("s.json") == report
    assert shown.startswith(f"greedy scores {report.score:z.3f} ± ")
    assert cli("report", "s.json").stdout == shown
    for text in (shown, (here / "s.html").read_text("utf-8")):
        training, held_out = text.split("Training scenarios")[1].split("Held-out scenarios")
        for each in report.scenarios:
            assert each.name in (held_out if each.held_out else training)
    with open("s.csv", newline="") as file:
        rows = {(row["row"], row["name"]): float(row["score"]) for row in csv.DictReader(file)}
    assert rows == {("scenario", each.name): each.score for each in report.scenarios} | {
        ("mean", "all"): report.score,
        ("mean", "training"): report.training.score,
        ("mean", "held_out"): report.held_out.score,
        ("agent", "greedy"): report.score,
    }


def test_a_sweep_counts_as_its_seeds_and_the_report_repeats_it(here):
    (here / "my.toml").write_text(quick_toml())
    cli("sweep", "my.toml", "--seeds", 2, "--out", "sweep")
    words = "score", BUS, "sweep", *FEW, "--deterministic"
    for taken in ("sweep/sweep.json", "sweep/trial_000/history.json"):
        assert "is not replaced" in cli(*words, "--json", taken).stderr
    assert cli(*words, "--json", "a.json").stdout.startswith("The method of 2 seeds scores")
    report = load_report("a.json")
    assert [facts["deterministic"] for facts in report.agents.values()] == [True, True]
    cli(*shlex.split(report.command)[1:], "--json", "b.json")
    assert json.loads((here / "b.json").read_text()) == json.loads((here / "a.json").read_text())


def test_what_was_finished_is_kept_but_is_no_score(here):
    (here / "stops_at_three.py").write_text(STOPS)
    result = cli("score", BUS, "stops_at_three:Agent", *FEW, "--json", "s.json", "--html", "s.html")
    assert result.exit_code == 130
    assert "has no score after" in result.stdout
    assert load_report("s.partial.json").score is None
    assert not (here / "s.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("greedy --suite suite-v9", "suite-v1"),
        ("greedy --fraction 10", "fraction must be"),
        ("greedy counter", "There is no agent 'counter'"),
        ("greedy --json a --html a", "a file of their own"),
    ],
)
def test_a_mistake_gets_status_2_and_a_message(here, arguments, message):
    result = cli("score", BUS, *arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(here.iterdir())
