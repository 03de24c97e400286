"""Every agent against every other, with ratings."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from kortspel import files
from kortspel.engine.game import get_game
from kortspel.errors import listed, whole_number
from kortspel_agents.agent import Numbers
from kortspel_agents.arena.defaults import seed_for, setup_for
from kortspel_agents.arena.pairing import GamesCallback, Pairing, Tally, play_pairings
from kortspel_agents.arena.results import (
    MAX_GAMES,
    Comparison,
    Rating,
    Report,
    keeping_results,
    make_report,
    named_apart,
    summarise,
)
from kortspel_agents.arena.statistics import (
    fit_ratings,
    holm_adjusted,
    paired_test,
    resampled_ratings,
)
from kortspel_agents.loading import resolve

MAX_AGENTS = 128
_MAX_BLOCKS = 500  # deals are summed in blocks, so that memory does not grow with the games
_SIGNIFICANT = 0.05


def tournament(
    game: str,
    agents: Sequence[object],
    num_players: int | None = None,
    *,
    games: int = 2000,
    seed: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: GamesCallback | None = None,
    **rules: object,
) -> Report:
    """Seat each agent against copies of each other one, and rate them.

    Args:
        game: "stop_the_bus", "banka_baver" or "minibus".
        agents: 2 to 128 of anything that `load` takes. A run's `snapshots` folder enters every
            snapshot in it.
        num_players: The players at a table, 2 to 16. By default as for `benchmark`.
        games: The games for each result, rounded up to whole deals.
        seed: As for `benchmark`.
        workers: The local processes that share the work, or 0 for one per core.
        scheduler: The address of a Dask scheduler to work on instead.
        progress: Called after each batch with the games played and the games in all.
        **rules: The game's rule options. By default they are those that the agents were trained
            with. Name any on which the agents differ.

    Returns:
        A report with a result for each ordered pair, the ratings, and a comparison of each pair.

    Raises:
        KortspelError: As `benchmark` does. A `partial_report` has results, but no ratings or
            comparisons.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    entrants = with_snapshots(listed("agents", agents))
    whole_number("The number of agents", len(entrants), 2, MAX_AGENTS)
    named = named_apart(resolve(agent, get_game(game)) for agent in entrants)
    setup = setup_for(get_game(game), list(named.values()), num_players, rules)
    names, players, seats = list(named), list(named.values()), setup.num_players
    seed = seed_for(players, seed)

    cells = list(permutations(range(len(names)), 2))
    # With two players, one pairing fills both of a pair's cells.
    pairs_played = [(i, j) for i, j in cells if i < j or seats > 2]
    pairings = [
        Pairing(setup, players[i], (players[j],) * (seats - 1), seed, games, series)
        for series, (i, j) in enumerate(pairs_played)
    ]
    fresh = {
        frozenset(p)
        for p, pairing in zip(pairs_played, pairings, strict=True)
        if pairing.fresh_deals
    }
    tallies = dict.fromkeys(cells, Tally.empty(seats))
    num_deals = -(-games // seats)
    blocks = min(num_deals, _MAX_BLOCKS)
    wins, losses = np.zeros((2, blocks, len(names), len(names)))

    def unrated() -> Report:
        results = (
            summarise(names[i], names[j], tally, frozenset((i, j)) in fresh)
            for (i, j), tally in tallies.items()
            if tally.deals
        )
        return make_report("tournament", pairings, named, results)

    with keeping_results(unrated):
        for index, deals, outcomes in play_pairings(pairings, workers, scheduler, progress):
            i, j = pairs_played[index]
            tallies[i, j] = tallies[i, j].plus(outcomes)
            if seats == 2:
                tallies[j, i] = tallies[j, i].plus(outcomes.from_the_other_side())
            block = np.array(deals) % blocks
            wins[:, i, j] += np.bincount(block, outcomes.won.sum(axis=(1, 2)), blocks)
            losses[:, i, j] += np.bincount(block, outcomes.lost.sum(axis=(1, 2)), blocks)

        ratings = rate(names, wins, losses, seats, seed)
        won = wins.sum(axis=2) + (losses.sum(axis=1) if seats == 2 else 0)
        deals_per_block = num_deals // blocks + (np.arange(blocks) < num_deals % blocks)
        comparisons = compare(
            {rating.agent: won[:, names.index(rating.agent)] for rating in ratings},
            games=deals_per_block * float(seats * (len(names) - 1)),
        )
        too_close = tuple((pair.first, pair.second) for pair in comparisons if not pair.differ)
        return replace(unrated(), ratings=ratings, too_close=too_close, comparisons=comparisons)


def with_snapshots(agents: Sequence[object]) -> list[object]:
    """The agents, with each run's folder of snapshots replaced by those in it."""
    entrants: list[object] = []
    for agent in agents:
        path = files.as_path(agent) if isinstance(agent, str | os.PathLike) else None
        in_it = sorted(path.glob("step_*.safetensors")) if path and path.name == "snapshots" else []
        entrants += in_it or [agent]
    return entrants


def rate(
    names: list[str], wins: Numbers, losses: Numbers, seats: int, seed: int
) -> tuple[Rating, ...]:
    """The agents' ratings, the best first."""
    elo = fit_ratings(wins.sum(axis=0), losses.sum(axis=0), seats)
    low, high = np.percentile(resampled_ratings(wins, losses, seats, seed), [2.5, 97.5], axis=0)
    return tuple(
        Rating(names[i], _tidy(elo[i]), (_tidy(min(low[i], elo[i])), _tidy(max(high[i], elo[i]))))
        for i in np.argsort(-elo.round(6), kind="stable")
    )


def compare(won: dict[str, Numbers], games: Numbers) -> tuple[Comparison, ...]:
    """Tests every pair of agents, by what each won of its `games` in each block of deals."""
    pairs = list(combinations(won, 2))
    tests = [paired_test(won[first] - won[second], games) for first, second in pairs]
    p_values = holm_adjusted([test.p_value for test in tests])
    return tuple(
        Comparison(*pair, test.difference, test.ci95, p_value, differ=p_value < _SIGNIFICANT)
        for pair, test, p_value in zip(pairs, tests, p_values, strict=True)
    )


def _tidy(elo: float) -> float:
    return round(float(elo), 2) + 0.0
