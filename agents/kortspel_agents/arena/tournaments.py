"""Every agent against every other, with ratings."""

import os
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

import numpy as np

from kortspel import files
from kortspel.engine.game import Setup
from kortspel.errors import checked_seed, listed, whole_number
from kortspel.registry import get_game
from kortspel_agents.arena.match import Match, Tally
from kortspel_agents.arena.playing import Progress, play_matches
from kortspel_agents.arena.results import (
    MAX_GAMES,
    Rating,
    Report,
    make_report,
    named_apart,
    summarise,
)
from kortspel_agents.arena.statistics import Floats, fit_ratings, resampled_ratings
from kortspel_agents.loading import resolve

MAX_AGENTS = 128
_MAX_BLOCKS = 500


def tournament(
    game: str,
    agents: Any,
    num_players: int = 4,
    *,
    games: int = 2000,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **rules: Any,
) -> Report:
    """Seat each agent against copies of each other one, all on the same deals.

    Each result rests on `games` games. A run's `snapshots` folder enters every snapshot.
    The other arguments are those of `benchmark`.
    """
    setup = Setup.of(get_game(game), num_players, rules)
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    agents = with_snapshots(listed("agents", agents))
    whole_number("The number of agents", len(agents), 2, MAX_AGENTS)
    named = named_apart(resolve(agent, setup.game) for agent in agents)
    names, players, seats = list(named), list(named.values()), setup.num_players

    cells = list(permutations(range(len(names)), 2))
    # With two players, one match fills both of a pair's cells.
    pairings = [(i, j) for i, j in cells if i < j or seats > 2]
    matches = [Match(setup, players[i], players[j], seed, games) for i, j in pairings]
    tallies = {cell: Tally(seats) for cell in cells}
    blocks = min(-(-games // seats), _MAX_BLOCKS)
    wins, losses = np.zeros((2, blocks, len(names), len(names)))
    for index, deals, outcomes in play_matches(matches, workers, scheduler, progress):
        i, j = pairings[index]
        tallies[i, j].add(outcomes)
        if seats == 2:
            tallies[j, i].add(outcomes.from_the_other_side())
        block = np.array(deals) % blocks
        wins[:, i, j] += np.bincount(block, outcomes.won.sum(axis=1), blocks)
        losses[:, i, j] += np.bincount(block, outcomes.lost.sum(axis=1), blocks)

    results = (summarise(names[i], names[j], tallies[i, j]) for i, j in cells)
    ratings, too_close = rate(names, wins, losses, seats, seed)
    report = make_report("tournament", setup, seed, named, results)
    return replace(report, ratings=ratings, too_close=too_close)


def with_snapshots(agents: list[Any]) -> list[Any]:
    """The agents, with each run's folder of snapshots replaced by those in it."""
    entrants: list[Any] = []
    for agent in agents:
        path = files.as_path(agent) if isinstance(agent, str | os.PathLike) else None
        in_it = sorted(path.glob("step_*.safetensors")) if path and path.name == "snapshots" else []
        entrants += in_it or [agent]
    return entrants


def rate(
    names: list[str], wins: Floats, losses: Floats, seats: int, seed: int
) -> tuple[tuple[Rating, ...], tuple[tuple[str, str], ...]]:
    """Ratings, best first, and the pairs whose difference may be nothing."""
    elo = fit_ratings(wins.sum(axis=0), losses.sum(axis=0), seats)
    resampled = resampled_ratings(wins, losses, seats, seed)
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    order = np.argsort(-elo.round(6), kind="stable")
    ratings = tuple(
        Rating(names[i], _tidy(elo[i]), (_tidy(min(low[i], elo[i])), _tidy(max(high[i], elo[i]))))
        for i in order
    )
    # A bootstrap over a handful of deals is sure of anything: six is the least that a sign test
    # could call a difference.
    too_close = tuple(
        (names[i], names[j])
        for i, j in combinations(order, 2)
        if len(wins) < 6 or np.percentile(resampled[:, i] - resampled[:, j], 2.5) < 1e-6
    )
    return ratings, too_close


def _tidy(elo: float) -> float:
    return round(float(elo), 2) + 0.0
