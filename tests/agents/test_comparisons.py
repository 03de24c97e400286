"""Whether two of a tournament's agents differ."""

import csv
import json
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import ttest_rel

from helpers import cli
from kortspel_agents import load_report, tournament
from kortspel_agents.arena.statistics import holm_adjusted, paired_test
from kortspel_agents.arena.tournament import compare


def test_the_paired_test_is_students():
    rng = np.random.default_rng(0)
    first, second = rng.binomial(100, 0.51, 300), rng.binomial(100, 0.5, 300)
    ours, scipys = paired_test(first - second, np.full(300, 100.0)), ttest_rel(first, second)
    assert ours.p_value == pytest.approx(scipys.pvalue, rel=0.01)
    assert ours.ci95 == pytest.approx(np.array(scipys.confidence_interval()) / 100, rel=0.01)


def test_holms_adjustment_on_a_worked_example():
    assert holm_adjusted([0.04, 0.01, 0.6, 0.03]) == pytest.approx([0.09, 0.04, 0.6, 0.09])
    assert holm_adjusted([0.7, 0.6]) == [1, 1]


@pytest.mark.parametrize(("deals", "differ"), [(1, False), (5, False), (6, True)])
def test_it_takes_six_deals_that_all_go_one_way(deals, differ):
    (pair,) = compare({"a": np.full(deals, 2.0), "b": np.zeros(deals)}, np.full(deals, 2.0))
    assert (pair.difference, pair.differ) == (1, differ)


def test_among_eight_equals_a_difference_is_seldom_claimed():
    rng, claims = np.random.default_rng(0), []
    for _ in range(200):
        won = {name: rng.binomial(14, 0.5, 100) for name in "abcdefgh"}
        pairs = compare(won, np.full(100, 14.0))
        claims.append([any(p.differ for p in pairs), any(p.ci95[0] > 0 for p in pairs)])
    adjusted, each_alone = np.mean(claims, axis=0)
    assert adjusted <= 0.07 < 0.25 < each_alone


def test_pairing_finds_a_lead_that_the_luck_of_the_deals_would_hide():
    rng = np.random.default_rng(0)
    luck, games = rng.integers(0, 20, 200), np.full(200, 20.0)
    better = luck + (rng.random(200) < 0.2)
    assert compare({"a": better, "b": luck}, games)[0].differ
    assert not compare({"a": rng.permutation(better), "b": luck}, games)[0].differ


@pytest.mark.parametrize("players", [2, 3])
def test_every_pair_is_compared_by_its_win_rates_over_the_tournament(players):
    report = tournament("stop_the_bus", ["random", "greedy", "greedy"], players, games=1600)
    ranking = [rating.agent for rating in report.ratings]
    won = {
        name: np.mean([r.win_rate for r in report.results if r.agent == name]) for name in ranking
    }
    assert [(p.first, p.second) for p in report.comparisons] == list(combinations(ranking, 2))
    for pair in report.comparisons:
        assert pair.difference == pytest.approx(won[pair.first] - won[pair.second])
        assert pair.differ == (pair.second == "random") == (pair.ci95[0] > 0)
    assert report.too_close == (("greedy", "greedy (2)"),)


def test_the_comparisons_are_on_the_screen_and_in_every_file(here):
    line = "tournament stop_the_bus random greedy greedy --players 2 --games 200"
    shown = cli(*line.split(), "--json", "t.json", "--csv", "t.csv", "--html", "t.html").stdout
    report = load_report(here / "t.json")
    assert report == tournament("stop_the_bus", ["random", "greedy", "greedy"], 2, games=200)
    stored = json.loads((here / "t.json").read_text())["comparisons"]
    assert [pair["differ"] for pair in stored] == [False, True, True]
    lead = report.comparisons[1].difference
    for text in (shown, (here / "t.html").read_text()):
        assert (text.count(f"{100 * lead:+.1f}"), text.count("0.001")) == (2, 2)
    with open("t.csv", newline="") as file:
        rows = {(row["agent"], row["opponent"]): row for row in csv.DictReader(file)}
    assert float(rows["random", "greedy"]["difference"]) == -lead
    assert rows["greedy", "greedy (2)"]["differ"] == "False"


def test_the_screen_of_a_large_tournament_compares_neighbours():
    shown = cli("tournament", "stop_the_bus", *["greedy"] * 11, "--players", 2, "--games", 2).stdout
    assert shown.count("1.000") == 10


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"agent": "Random"}, "not those of the agents that played"),
        ({"win_rate": np.nan}, "finite"),
    ],
)
def test_a_results_file_that_contradicts_itself_is_refused(here, edit, message):
    stored = tournament("stop_the_bus", ["random", "greedy"], games=4).to_dict()
    stored["results"][0].update(edit)
    (here / "t.json").write_text(json.dumps(stored))
    assert message in cli("report", "t.json").stderr
