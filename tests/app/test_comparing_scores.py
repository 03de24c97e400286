"""Scores side by side, the published baselines, and a score over steps."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind

from helpers import QUICK, cli, quick_toml
from kortspel.engine.game import get_game
from kortspel_agents import load_report, score
from kortspel_agents.arena.score.comparison import ScoreComparison, published_baselines
from kortspel_agents.arena.score.report import SeedScore
from kortspel_agents.arena.score.suite import Suite
from kortspel_train import train

BUS, FEW = "stop_the_bus", 0.005


def said(result):
    return " ".join((result.stdout + result.stderr).split())


@pytest.fixture
def scores(here):
    for name in ("random", "greedy"):
        score(BUS, name, fraction=FEW).save(f"{name}.json")


def test_two_scores_are_tested_and_every_file_says_the_same(scores, here):
    outputs = "--json", "c.json", "--csv", "c.csv", "--html", "c.html"
    shown = cli("report", "greedy.json", "random.json", *outputs)
    (found,) = load_report("c.json").comparisons()
    lead = load_report("greedy.json").score - load_report("random.json").score
    assert (found.difference, found.differ) == (pytest.approx(lead), True)
    assert f"{lead:.3f}" in shown.stdout and f"{lead:.3f}" in (here / "c.html").read_text("utf-8")
    assert cli("report", "c.json").stdout == shown.stdout
    with open("c.csv", newline="") as file:
        assert len(list(csv.DictReader(file))) >= 2


def test_the_test_over_seeds_is_welchs(scores):
    def of_seeds(values):
        seeds = tuple(SeedScore(str(n), x, (x, x), x, x) for n, x in enumerate(values))
        return replace(load_report("greedy.json"), score=np.mean(values), seeds=seeds)

    first, second = [0.1, 0.14, 0.12, 0.17, 0.11], [0.1, 0.02, 0.06, 0.09]
    (found,) = ScoreComparison({"a": of_seeds(first), "b": of_seeds(second)}, {}).comparisons()
    welch = ttest_ind(first, second, equal_var=False).pvalue
    assert welch <= found.p_value < 1.15 * welch  # the degrees of freedom are rounded down


def test_scores_of_two_games_are_not_compared(scores):
    score("banka_baver", "random", fraction=0.001).save("other.json")
    assert "one suite of one game" in said(cli("report", "greedy.json", "other.json"))


def test_a_score_is_set_beside_the_baselines(scores):
    cli("report", "greedy.json", "--baselines", "--json", "c.json")
    found = load_report("c.json").comparisons()
    assert len(found) == len(published_baselines(BUS))
    assert sum(not each.differ for each in found) >= 1  # `greedy` itself is among them


def test_every_track_has_a_baseline_of_three_seeds_on_todays_suite(game):
    baselines, suite = published_baselines(game).values(), Suite("suite-v1", get_game(game))
    assert {each.suite_sha256 for each in baselines} == {suite.digest()}
    assert {each.track for each in baselines if len(each.seeds) == 3} >= {
        "features",
        "bare cards",
        "memory",
    }
    assert not any(each.met_held_out for each in baselines)


@pytest.mark.slow
def test_a_published_score_can_be_repeated(game):
    found, published = score(game, "pretrained"), published_baselines(game)["pretrained"]
    for now, was in zip(found.scenarios, published.scenarios, strict=True):
        assert now.ci95 == pytest.approx(was.ci95, abs=1e-12)  # last digits depend on the platform
        assert replace(now, ci95=was.ci95) == was


@pytest.mark.slow
def test_a_curve_has_each_snapshots_own_score(here):
    (here / "c.toml").write_text(quick_toml())
    cli("sweep", "c.toml", "--seeds", 2, "--out", "sweep")
    assert (
        cli("score", BUS, "sweep", "--curve", "--fraction", FEW, "--json", "c.json").exit_code == 0
    )
    runs = json.loads((here / "c.json").read_text("utf-8"))["runs"]
    last = sorted((here / "sweep/trial_001/snapshots").iterdir())[-1]
    assert [run[-1]["steps"] for run in runs.values()] == [QUICK["steps"]] * 2
    assert [*runs.values()][1][-1]["score"] == score(BUS, last, fraction=FEW).score
    assert (here / "sweep/score_curve.png").read_bytes().startswith(b"\x89PNG")
    cli("report", "c.json", "--figure", "c.pdf", "--csv", "c.csv", "--html", "c.html")
    assert (here / "c.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["score", BUS, "greedy", "--curve"], "no snapshots"),
        (["score", BUS, "greedy", "--figure", "a.pdf"], "--curve"),
        (["report", "greedy.json", "--figure", "a.pdf"], "curve"),
    ],
)
def test_a_curve_needs_snapshots(scores, words, named):
    assert named in said(cli(*words))


def test_a_curve_counts_a_run_once_and_refuses_unlike_runs(here):
    train(QUICK | {"game": BUS}, "a")
    train(QUICK | {"game": BUS}, "b", overrides={"ppo.ent_coef": 0.2})
    cli("score", BUS, "a", "./a/", "--curve", "--fraction", 0.001, "--json", "c.json")
    assert len(load_report("c.json").runs) == 1
    assert "not the seeds of one method" in cli("score", BUS, "a", "b", "--curve").stderr


def test_a_run_that_was_resumed_with_more_steps_is_still_one_method(here):
    train(QUICK | {"game": BUS}, "a")
    train("a", resume=True, overrides={"steps": 2 * QUICK["steps"]})
    assert "differ" not in said(cli("score", BUS, "a", "--curve", "--fraction", 0.001))


def test_a_score_is_not_compared_with_itself(scores):
    assert "named twice" in said(cli("report", "greedy.json", "./greedy.json"))
