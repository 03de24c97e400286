"""Scores and their intervals, from the games won on each deal."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kortspel_agents.agent import Numbers
from kortspel_agents.arena.score_results import MeanScore, as_score
from kortspel_agents.arena.statistics import win_interval
from kortspel_agents.arena.student import student_t95

# Of one scenario: whether the game was won, by agent, by deal and by the agent's seat.
Won = NDArray[np.bool_]


def scenario_score(won: Won) -> MeanScore:
    """For one agent this is the benchmark's interval, on the scale of scores."""
    agents, _, seats = won.shape
    if agents > 1:
        return mean_score([won])
    low, high = win_interval(np.bincount(won[0].sum(axis=1), minlength=seats + 1))
    return MeanScore(
        as_score(float(won.mean()), seats), (as_score(low, seats), as_score(high, seats))
    )


def mean_score(scenarios: Sequence[Won]) -> MeanScore:
    """The mean over scenarios and agents. Scenarios have their own deals, which agents share."""
    by_deal = [(won.sum(axis=2) - 1) / (won.shape[2] - 1) for won in scenarios]
    by_agent = np.mean([scores.mean(axis=1) for scores in by_deal], axis=0)
    mean, agents = float(by_agent.mean()), len(by_agent)
    # One imagined game that went otherwise keeps identical deals from claiming certainty.
    imagined = max(1 / (won.shape[1] * (won.shape[2] - 1) * len(scenarios)) for won in scenarios)
    t_of_deals = student_t95(max(sum(won.shape[1] - 1 for won in scenarios), 1))
    of_deals = _variance([scores.mean(axis=0, keepdims=True) for scores in by_deal])
    reach = t_of_deals * math.sqrt(of_deals + imagined**2)
    if agents > 1:
        # The agents' spread holds their own luck, but not the luck that they share.
        shared = max((agents * of_deals - _variance(by_deal)) / (agents - 1), 0.0)
        of_seeds = float(by_agent.var(ddof=1)) / agents
        # Cochran and Cox's weighting of the two quantiles.
        weighted = student_t95(agents - 1) * of_seeds + t_of_deals * shared
        reach = max(reach, weighted / math.sqrt(of_seeds + shared) if weighted else 0.0)
    lowest = float(np.mean([as_score(0.0, won.shape[2]) for won in scenarios]))
    return MeanScore(mean, (min(max(mean - reach, lowest), mean), min(mean + reach, 1.0)))


def _variance(by_deal: Sequence[Numbers]) -> float:
    """What the deals give to the variance of a row's mean over the scenarios, in the mean row."""
    each = (scores.var(axis=1, ddof=1).mean() / scores.shape[1] for scores in by_deal)
    return float(sum(each)) / len(by_deal) ** 2
