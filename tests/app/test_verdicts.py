"""Each report opens with who is better, by how much, and how sure that is."""

from dataclasses import replace

import pytest

from helpers import cli
from kortspel_agents import benchmark, tournament
from kortspel_agents.stored.runs import RunGroups, SweepState, Trial
from kortspel_app.reports.runs import grouped
from kortspel_app.reports.sources import content_of
from report_helpers import BUS, exploit, ranking, report, result, run, scored

CLEAR = {"ab": (0.1, 0.0001), "ac": (0.2, 0.0001), "bc": (0.1, 0.0001)}
NO_SCORE = dict.fromkeys(["score", "ci95", "worst", "worst_scenario", "training", "held_out"])


def runs(*each, sweep=None):
    return RunGroups(grouped(each), sweep)


def search(*scores):
    return SweepState(True, {}, [Trial(f"trial_{i:03}", {}, {}, s) for i, s in enumerate(scores)])


def seeds(name, *rates):
    return [run(f"{name}{i}", {2: rate}, i, f"{name} = 1") for i, rate in enumerate(rates)]


VERDICTS = {
    "mine is better than greedy. It wins 61.0% ± 2.0.": report(result("greedy", 0.61)),
    "mine is better than greedy. It wins 30.0%": report(result("greedy", 0.3, players=4)),
    "mine is worse than greedy. It wins 30.0%": report(result("greedy", 0.3)),
    "mine is too close to call against greedy. It wins 51.0%": report(result("greedy", 0.51)),
    "mine is better than a, worse than b, and too close to call against c. Its hardest opponent "
    "is b, against which it wins 40.0%": report(
        result("a", 0.9), result("b", 0.4), result("c", 0.5)
    ),
    "mine is better than a, b and 3 more.": report(*(result(name, 0.7) for name in "abcde")),
    "mine is better than the line-up (a, b). It wins 40.0%": report(
        result("a, b", 0.4, players=3, lineup=("a", "b"))
    ),
    "mine is better than a. It wins 40.0%": report(result("a", 0.4, truncated=1000)),
    "Unfinished. So far: mine is better": report(result("a", 0.6), interrupted=True),
    "target can be exploited. The exploiter wins 56.0% ± 2.0, a lower bound (budget_steps=2000": (
        exploit(0.56, budget_steps=2000, budget_seconds=90.0)
    ),
    "No way to exploit target was shown. The exploiter wins 51.0%": exploit(0.51, budget_search=64),
    "Too few games to tell whether target can be exploited": replace(
        exploit(0.9, budget_search=64), results=[replace(result("target", 0.9), ci95=(0.4, 1.0))]
    ),
    "mine is better than target": exploit(0.56, budget=64),  # a search that is only benchmarked
    "a is rated first, and is better than b and c.": ranking(CLEAR),
    "a is rated first, and is better than b, and too close to call against c.": ranking(
        CLEAR | {"ac": (0.021, 0.08)}
    ),
    "a is rated first, and is better than c, and worse than b.": ranking(
        CLEAR | {"ab": (-0.05, 0.001)}
    ),
    "a is rated first, and is better than b and c": ranking({}),
    "Unfinished. So far: a is better than b and c": replace(
        ranking({}), ratings=(), interrupted=True
    ),
    "mine scores 0.400 ± 0.010, and is better than the suite's opponents.": scored(0.4),
    "mine scores -0.200 ± 0.010, and is worse": scored(-0.2),
    "The method of 2 seeds scores 0.005 ± 0.010, and is too close": scored(0.005, ("a", "b")),
    "mine has no score after 2 scenarios. Unfinished": scored(
        0.4, seeds=(), interrupted=True, **NO_SCORE
    ),
    "a is better than greedy (4 players), and worse than greedy (2 players). Its hardest opponent "
    "is greedy (2 players), against which it wins 45.0%": runs(run("a", {2: 0.45, 4: 0.3})),
    "a0 (mean of 3 seeds) is too close to call against greedy. It wins 55.0%": runs(
        *seeds("a", 0.5, 0.55, 0.6)
    ),
    "b0 (mean of 2 seeds) is better than a0. It wins 70.0% ± 1.0 against greedy, 2 players.": runs(
        *seeds("a", 0.6, 0.6), *seeds("b", 0.7, 0.7)
    ),
    "b0 (mean of 2 seeds) is too close to call against a0": runs(
        *seeds("a", 0.6, 0.6), *seeds("b", 0.65, 0.75)
    ),
    "b is better than a. It wins 60.0% ± 1.0 against greedy, 2 players. With a single seed": runs(
        run("a", {2: 0.55}), run("b", {2: 0.6, 6: 0.2}, config="b = 1")
    ),
    "These runs cannot be compared, since no opponent": runs(
        run("a", {2: 0.5}), run("b", {3: 0.5}, config="b = 1")
    ),
    "These runs cannot be compared, since their games or rules differ": runs(
        run("a", {2: 0.5}), run("b", {2: 0.6}, config="[env]\ntokens = 9")
    ),
    "trial_000 did best on the selection deals, and on new deals is worse than trial_001": runs(
        run("trial_000", {2: 0.5}),
        run("trial_001", {2: 0.6}, config="b = 1"),
        sweep=search(0.7, 0.6),
    ),
    "Unfinished. So far: a is worse than greedy": runs(run("a", {2: 0.3}, finished=False)),
    "No trial has finished.": runs(sweep=search(None, None)),
    "trial_001 won 60.0% on the selection deals.": runs(sweep=search(None, 0.6)),
}


@pytest.mark.parametrize("start", VERDICTS, ids=lambda start: start[:50])
def test_the_verdict_is_the_first_thing_on_the_screen_and_on_the_page(here, start):
    verdict = content_of(VERDICTS[start]).verdict
    assert verdict.startswith(start)
    VERDICTS[start].save("r.json")
    page = [] if isinstance(VERDICTS[start], RunGroups) else ["--html", "r.html"]  # slow to draw
    assert cli("report", "r.json", "--csv", "r.csv", *page).stdout.splitlines()[0] == verdict
    if page:
        text = (here / "r.html").read_text().replace("&#39;", "'")
        assert f'</h1>\n<p class="verdict">{verdict}</p>' in text
        assert "variance" not in text.lower()


def test_a_winner_that_loses_a_pairing_is_said_to():
    assert "Head to head" not in content_of(ranking(CLEAR)).verdict
    assert "Head to head, it loses to b and c" in content_of(ranking(CLEAR, rate=0.4)).verdict


def test_a_score_carries_what_would_make_it_unfit_to_quote():
    assert content_of(scored(0.4)).verdict.endswith("Its worst scenario is hard, at 0.300.")
    verdict = content_of(scored(0.4, fraction=0.1, met_held_out=("heldout-x",))).verdict
    assert "Only 10% of the suite's deals" in verdict
    assert "trained against heldout-x" in verdict


def test_one_deal_or_games_without_a_winner_prove_nothing():
    for found in (
        benchmark(BUS, "greedy", "random", games=1),
        tournament(BUS, ["greedy", "random"], games=1),
    ):
        assert content_of(found).verdict.startswith("Too few games")
    for found in (
        benchmark("banka_baver", "counter", "random", games=40, max_cards=2),
        tournament("banka_baver", ["counter", "random"], games=40, max_cards=2),
    ):
        assert content_of(found).verdict.startswith("No verdict: every game reached the limit")
        assert content_of(found).setting.endswith("House rules: max_cards=2.")
