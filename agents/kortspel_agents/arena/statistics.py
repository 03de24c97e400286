"""Intervals for win rates, paired tests and ratings."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel_agents.agent import Numbers

_QUADRATURE_POINTS = 64
_NEWTON_STEPS = 12
_TAIL_ENDS_AT = 12  # standard deviations


@lru_cache
def student_t95(degrees_of_freedom: int) -> float:
    """How many standard errors a two-sided 95% interval reaches to either side."""
    wanted_area, angle = 0.95 * _area_beyond(0, degrees_of_freedom), 0.0
    for _ in range(_NEWTON_STEPS):
        missing = wanted_area - _area(0, angle, degrees_of_freedom)
        angle += missing / float(_density(angle, degrees_of_freedom))
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


def student_p_value(t: float, degrees_of_freedom: int) -> float:
    """The chance of a value as far from 0 as `t`, to either side."""
    angle = math.atan(abs(t) / math.sqrt(degrees_of_freedom))
    return _area_beyond(angle, degrees_of_freedom) / _area_beyond(0, degrees_of_freedom)


def _density(angle: float | NDArray[np.float64], degrees_of_freedom: int) -> NDArray[np.float64]:
    """With t = sqrt(n) tan(angle), the density is proportional to cos(angle)^(n - 1)."""
    # The plain power of the cosine would lose digits when there are millions of degrees.
    return np.asarray(np.exp((1 - degrees_of_freedom) / 2 * np.log1p(np.tan(angle) ** 2)))


def _area(start: float, end: float, degrees_of_freedom: int) -> float:
    """The density is smooth and bounded, so Gauss-Legendre quadrature is exact to rounding."""
    nodes, weights = _quadrature()
    half = (end - start) / 2
    return half * float(weights @ _density(start + (nodes + 1) * half, degrees_of_freedom))


def _area_beyond(angle: float, degrees_of_freedom: int) -> float:
    end = min(math.pi / 2, angle + _TAIL_ENDS_AT / math.sqrt(degrees_of_freedom))
    return _area(angle, end, degrees_of_freedom)


@lru_cache
def _quadrature() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)


ELO_PER_LOGIT = 400 / math.log(10)
_RESAMPLES = 1000
_PRIOR_GAMES = 1.0


def win_interval(deals_by_wins: NDArray[np.int64]) -> tuple[float, float]:
    """Wilson's 95% interval, with the effective number of games that the deals' spread gives.

    `deals_by_wins[k]` deals were won from k seats. The games of one deal are not independent, so
    the deal is the unit.
    """
    deals, seats = int(deals_by_wins.sum()), len(deals_by_wins) - 1
    rate, squares = _spread(deals_by_wins)
    if deals < 2:
        return 0.0, 1.0
    # One imagined game that went otherwise keeps identical deals from claiming certainty.
    variance = (squares + 1 / seats**2) / (deals - 1) / deals
    games = rate * (1 - rate) / variance if 0 < rate < 1 else deals
    pull = student_t95(deals - 1) ** 2 / games
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return min(max(centre - reach, 0.0), rate), max(min(centre + reach, 1.0), rate)


def variance_saved(deals_by_wins: NDArray[np.int64]) -> float:
    """The share of the variance of independent games that sharing the deals took away."""
    deals, seats = int(deals_by_wins.sum()), len(deals_by_wins) - 1
    rate, squares = _spread(deals_by_wins)
    return 1 - squares / deals / (rate * (1 - rate) / seats) if 0 < rate < 1 else 0.0


def _spread(deals_by_wins: NDArray[np.int64]) -> tuple[float, float]:
    """The win rate, and the sum of the deals' squared distances from it."""
    wins, seats = np.arange(len(deals_by_wins)), len(deals_by_wins) - 1
    rate = int(wins @ deals_by_wins) / (seats * int(deals_by_wins.sum()))
    return rate, float((wins / seats - rate) ** 2 @ deals_by_wins)


class Difference(NamedTuple):
    difference: float
    ci95: tuple[float, float]
    p_value: float


def paired_test(leads: Numbers, games: Numbers) -> Difference:
    """Student's two-sided test of the difference between two win rates on the same deals.

    In block b of the deals each agent played `games[b]` games, and the first won `leads[b]` more.
    """
    blocks, difference = len(leads), float(leads.sum() / games.sum())
    if blocks < 2:
        return Difference(difference, (-1.0, 1.0), 1.0)
    # One imagined game that went otherwise keeps identical deals from claiming certainty.
    squares = float(((leads - difference * games) ** 2).sum()) + 1
    error = math.sqrt(squares * blocks / (blocks - 1)) / float(games.sum())
    reach = student_t95(blocks - 1) * error
    p_value = student_p_value(difference / error, blocks - 1)
    # Student's test is too sure where few deals went differently: no exact test could give less
    # than the chance that all of those fell the same way.
    least = 2.0 ** (1 - int(np.count_nonzero(leads)))
    ci95 = max(difference - reach, -1.0), min(difference + reach, 1.0)
    return Difference(difference, ci95, min(max(p_value, least), 1.0))


class Estimate(NamedTuple):
    """A mean, and the parts of its variance, each with its degrees of freedom."""

    mean: float
    variances: Sequence[tuple[float, int]]


MANY_DEALS = 10_000  # as degrees of freedom


def variance_behind(ci95: tuple[float, float]) -> float:
    return ((ci95[1] - ci95[0]) / 2 / student_t95(MANY_DEALS)) ** 2


def welch_test(first: Estimate, second: Estimate) -> Difference:
    parts, lead = [*first.variances, *second.variances], first.mean - second.mean
    if not (total := sum(part for part, _ in parts)):
        return Difference(lead, (lead, lead), float(lead == 0))
    degrees = max(math.floor(total**2 / sum(part**2 / its for part, its in parts)), 1)
    reach = student_t95(degrees) * math.sqrt(total)
    p_value = student_p_value(lead / math.sqrt(total), degrees)
    return Difference(lead, (lead - reach, lead + reach), p_value)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """Holm's method: acting on all those below a level risks that chance of any false finding."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(each) for each in adjusted]


def fit_ratings(wins: Numbers, losses: Numbers, seats: int) -> Numbers:
    """Bradley-Terry ratings on the Elo scale, with a mean of 0, by Newton's method.

    `wins[..., i, j]` and `losses[..., i, j]` count the games of one i against copies of j, in
    which i wins with chance s_i / (s_i + (seats - 1) s_j). Each pairing also gets one imagined
    even game, so that an agent that always wins has a finite rating.
    """
    imagined_wins, imagined_losses = _imagined_games(wins.shape[-1], seats)
    return _fit(wins + imagined_wins, losses + imagined_losses, seats)


def _imagined_games(agents: int, seats: int) -> tuple[Numbers, Numbers]:
    games = _PRIOR_GAMES / 2 * (1 - np.eye(agents))
    return games / seats, games - games / seats


def _fit(wins: Numbers, losses: Numbers, seats: int) -> Numbers:
    agents, games = wins.shape[-1], wins + losses
    strengths = np.zeros(wins.shape[:-1])
    for _ in range(200):
        chances = 1 / (1 + (seats - 1) * np.exp(strengths[..., None, :] - strengths[..., None]))
        surprise, weight = wins - games * chances, games * chances * (1 - chances)
        weight = weight + weight.swapaxes(-1, -2)
        # Adding a constant to the singular Hessian pins the mean.
        curvature = np.eye(agents) * weight.sum(axis=-1, keepdims=True) - weight + 1
        slope = surprise.sum(axis=-1) - surprise.sum(axis=-2)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        strengths += step / np.maximum(1, np.abs(step).max(axis=-1, keepdims=True))
        if np.abs(step).max() < 1e-9:
            break
    return ELO_PER_LOGIT * strengths


def resampled_ratings(wins: Numbers, losses: Numbers, seats: int, seed: int) -> Numbers:
    """Ratings by bootstrap. The first axis is blocks of deals, which all pairings share.

    The imagined games are drawn anew too, as Jeffreys' prior has it. Resampling alone would leave
    no doubt at all about an agent that won every game.
    """
    rng, (blocks, agents, _) = np.random.default_rng(seed), wins.shape
    batches = []
    for _ in range(10):  # in batches, to bound the memory
        times = rng.multinomial(blocks, np.full(blocks, 1 / blocks), _RESAMPLES // 10)
        won, lost = (
            np.tensordot(times, real, 1)
            + np.maximum(rng.gamma(imagined, size=(len(times), agents, agents)), 1e-5 * imagined)
            for real, imagined in zip((wins, losses), _imagined_games(agents, seats), strict=True)
        )
        batches.append(_fit(won, lost, seats))
    return np.concatenate(batches)
