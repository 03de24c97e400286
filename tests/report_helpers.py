"""Results with figures of our choosing, for the tests of reports."""

from dataclasses import replace

from kortspel_agents.arena.results import Comparison, Lengths, PairingResult, Rating, Report
from kortspel_agents.arena.score.report import MeanScore, ScenarioScore, ScoreReport, SeedScore
from kortspel_agents.stored.runs import Evaluation, History, Score
from kortspel_app.reports.runs import StoredRun

BUS = "stop_the_bus"


def result(opponent, rate, reach=0.02, players=2, agent="mine", **changes):
    ci95, lengths = (max(rate - reach, 0), min(rate + reach, 1)), Lengths(50, *range(20, 90, 10))
    figures = 2000, round(2000 * rate), rate, ci95, 0, (rate,) * players, 0.4, lengths
    return replace(PairingResult(agent, opponent, *figures), **changes)


def report(*results, kind="benchmark", **changes):
    agents = {name: {} for each in results for name in (each.agent, each.opponent)}
    players = len(results[0].by_seat)
    return replace(Report(kind, BUS, 0, players, {}, 0, agents, {}, results), **changes)


def exploit(rate, **budget):
    method = "search" if "budget_search" in budget else "ppo" if "budget_steps" in budget else None
    return report(
        result("target", rate), agents={"mine": budget, "target": {}}, exploit_method=method
    )


def ranking(leads, names="abc", rate=0.6):
    """`leads` has the difference and the p-value of each pair. The earlier name wins `rate`."""
    results = [
        result(other, rate if one < other else 1 - rate, agent=one)
        for one in names
        for other in names
        if one != other
    ]
    ratings = [Rating(n, -50.0 * i, (-50.0 * i - 9, -50.0 * i + 9)) for i, n in enumerate(names)]
    pairs = [
        Comparison(*pair, lead, (lead - 0.02, lead + 0.02), p_value, p_value < 0.05)
        for pair, (lead, p_value) in leads.items()
    ]
    level = tuple((pair.first, pair.second) for pair in pairs if not pair.differ)
    return report(
        *results,
        kind="tournament",
        ratings=tuple(ratings),
        comparisons=tuple(pairs),
        too_close=level,
    )


def scored(score, /, agents=("mine",), **changes):
    """On a suite that does not exist, since a real one's scenarios are checked."""

    def around(value):
        return value - 0.01, value + 0.01

    scenarios = tuple(
        ScenarioScore(
            *(name, held_out, 3, ("greedy", "random"), {"tokens": 1}, 900, (1 + 2 * value) / 3),
            *(value, around(value), (value,) * len(agents), 0),
        )
        for name, held_out, value in [("easy", False, score + 0.1), ("hard", True, score - 0.1)]
    )
    means = [MeanScore(each.score, each.ci95) for each in scenarios]
    seeds = tuple(
        SeedScore(name, score, around(score), score + 0.1, score - 0.1) for name in agents
    )
    found = ScoreReport(
        *(score, around(score), score - 0.1, "hard", *means, scenarios, seeds, ()),
        *("suite-v9", "0" * 64, 1.0, BUS, 0, {name: {} for name in agents}, {}, {}),
    )
    return replace(found, **changes)


def run(name, rates, seed=0, config="", finished=True, game=BUS):
    """`rates` are against greedy, by the size of the table."""
    scores = tuple(
        Score("greedy", n, rate, (rate - 0.01, rate + 0.01)) for n, rate in rates.items()
    )
    points = [Evaluation(steps, steps / 100, scores) for steps in (0, 5000)]
    history = History(game, seed, points, scores if finished else ())
    return StoredRun(name, f"seed = {seed}\n{config}", history)
