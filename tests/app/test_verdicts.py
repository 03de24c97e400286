"""Each report opens with who is better, by how much, and how sure that is."""

from dataclasses import replace

import pytest

from helpers import cli
from kortspel_agents import benchmark, tournament
from kortspel_agents.run_files.groups import RunGroups
from kortspel_agents.run_files.sweep_state import SweepState, Trial
from kortspel_app.reports.contents.choosing import content_of
from kortspel_app.reports.runs import grouped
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
    "mine is better than greedy: it wins 61.0% of 2,000 games (95% interval 59.0% to 63.0%), "
    "11.0 points over an equal's 50.0%.": report(result("greedy", 0.61)),
    "mine is better than greedy: it wins 30.0%": report(result("greedy", 0.3, players=4)),
    "mine is worse than greedy: it wins 30.0%": report(result("greedy", 0.3)),
    "mine is too close to call against greedy: it wins 51.0%": report(result("greedy", 0.51)),
    "mine is better than a, worse than b, and too close to call against c: at its worst, against "
    "b, it wins 40.0%": report(result("a", 0.9), result("b", 0.4), result("c", 0.5)),
    "mine is better than a, b and 3 more:": report(*(result(name, 0.7) for name in "abcde")),
    "mine is better than the line-up (a, b): it wins 40.0%": report(
        result("a, b", 0.4, players=3, lineup=("a", "b"))
    ),
    "mine is better than a: it wins 40.0% of 2,000 games (95% interval 38.0% to 42.0%), 15.0 "
    "points over an equal's 25.0%": report(result("a", 0.4, truncated=1000)),
    "Unfinished, so from the games so far: mine is better": report(
        result("a", 0.6), interrupted=True
    ),
    "target can be exploited: an exploiter trained for 2,000 steps in 1.5 minutes wins 56.0%": (
        exploit(0.56, budget_steps=2000, budget_seconds=90.0)
    ),
    "No way to exploit target was shown: an exploiter that searches with a budget of 64 wins "
    "51.0% of 2,000 games (95% interval 49.0% to 53.0%), 1.0 points over an equal's 50.0%. This "
    "is a lower bound": exploit(0.51, budget_search=64),
    "Too few games to tell whether target can be exploited": replace(
        exploit(0.9, budget_search=64), results=[replace(result("target", 0.9), ci95=(0.4, 1.0))]
    ),
    "mine is better than target": exploit(0.56, budget=64),  # a search that is only benchmarked
    "a is the best of 3 agents, at 95% confidence: over all games its win rate is 10.0 points "
    "over that of b (95% interval +8.0 to +12.0).": ranking(CLEAR),
    "a is better than b: over all games": ranking({"ab": (0.2, 0.001)}, "ab"),
    "Too close to call: a is rated first, but these games cannot tell it from c; over all games "
    "its win rate is 2.1 points over that of c (95% interval +0.1 to +4.1), which may be luck "
    "(adjusted p 0.080).": ranking(CLEAR | {"ac": (0.021, 0.08)}),
    "No agent is best by every measure: a is rated first, but over all games its win rate is 5.0 "
    "points under that of b": ranking(CLEAR | {"ab": (-0.05, 0.001)}),
    "a is the best of 3 agents, at 95% confidence: its rating is 50 Elo points over that of b": (
        ranking({})
    ),
    "Unfinished, so there is no ranking: 6 of 6 pairings had begun. So far: a is better than b "
    "and c": replace(ranking({}), ratings=(), interrupted=True),
    "mine scores 0.400 on suite-v9 (95% interval 0.390 to 0.410), and so is better": scored(0.4),
    "mine scores -0.200 on suite-v9 (95% interval -0.210 to -0.190), and so is worse": scored(-0.2),
    "The method of 2 seeds scores 0.005 on suite-v9 (95% interval -0.005 to 0.015), and so is too "
    "close": scored(0.005, ("a", "b")),
    "Unfinished, so there is no score: mine was stopped after 2 scenarios": scored(
        0.4, seeds=(), interrupted=True, **NO_SCORE
    ),
    "a is better than greedy (4 players), and worse than greedy (2 players): at its worst, against "
    "greedy (2 players), it wins 45.0%": runs(run("a", {2: 0.45, 4: 0.3})),
    "a is better than greedy: at its worst, against greedy (4 players), it wins 30.0%": runs(
        run("a", {2: 0.6, 4: 0.3})
    ),
    "a0 (mean of 3 seeds) is too close to call against greedy: it wins 55.0%": runs(
        *seeds("a", 0.5, 0.55, 0.6)
    ),
    "b0 (mean of 2 seeds) is better than a0: it wins 70.0% against greedy, 2 players, 10.0 points "
    "over a0 (95% interval +8.6 to +11.4).": runs(*seeds("a", 0.6, 0.6), *seeds("b", 0.7, 0.7)),
    "b0 (mean of 2 seeds) is too close to call against a0": runs(
        *seeds("a", 0.6, 0.6), *seeds("b", 0.65, 0.75)
    ),
    "b is better than a: it wins 60.0% against greedy, 2 players, 5.0 points over a (95% interval "
    "+3.6 to +6.4). With a single seed, this compares the agents": runs(
        run("a", {2: 0.55}), run("b", {2: 0.6, 6: 0.2}, config="b = 1")
    ),
    "These runs cannot be compared, since no opponent": runs(
        run("a", {2: 0.5}), run("b", {3: 0.5}, config="b = 1")
    ),
    "These runs cannot be compared, since their games or rules differ": runs(
        run("a", {2: 0.5}), run("b", {2: 0.6}, config="[env]\ntokens = 9")
    ),
    "trial_000 is the best of 2 trials on the selection deals, and on new deals it is worse than "
    "trial_001": runs(
        run("trial_000", {2: 0.5}),
        run("trial_001", {2: 0.6}, config="b = 1"),
        sweep=search(0.7, 0.6),
    ),
    "Unfinished, so from the selection deals after 5,000 steps: a is worse than greedy": runs(
        run("a", {2: 0.3}, finished=False)
    ),
    "No trial has finished: 2 began": runs(sweep=search(None, None)),
    "trial_001 did best of 2 trials, and won 60.0%": runs(sweep=search(None, 0.6)),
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
    assert "less than an equal" not in content_of(ranking(CLEAR)).verdict
    assert "Against b and c it wins less than" in content_of(ranking(CLEAR, rate=0.4)).verdict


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
