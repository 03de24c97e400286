"""Cross-play of the population, to show that no two of its opponents are the same.

    python benchmarks/population.py

It rewrites those tables of docs/reference/suite.md, and fails if two opponents are too alike.
"""

import sys
import warnings
from itertools import combinations

import numpy as np
from manual import markdown, rewrite

import kortspel
from kortspel.engine.game import get_game
from kortspel_agents import load, tournament
from kortspel_agents.arena.score.suite import Suite

GAMES = {"stop_the_bus": 40_000, "banka_baver": 2000}  # for each pair
SEED = 2026
TABLES, MOVES = 256, 200
# In standard errors. By chance, one of the 1,600 or so comparisons would pass it once in 1,000.
APART = 5


def cross_play(game: str, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The row's win rate against the column, and its standard error."""
    rates, errors = np.full((len(names),) * 2, 0.5), np.zeros((len(names),) * 2)
    for result in tournament(game, names, 2, games=GAMES[game], seed=SEED).results:
        cell = names.index(result.agent), names.index(result.opponent)
        rates[cell], errors[cell] = result.win_rate, (result.ci95[1] - result.ci95[0]) / 3.92
    return rates, errors


def disagreement(game: str, names: list[str]) -> np.ndarray:
    """How much two agents' chances differ, in positions that all of them helped to reach.

    Each is asked several times, since a style that draws lots does not tell its chances.
    """
    agents = [load(name, game, seed=SEED + place) for place, name in enumerate(names)]
    tables, rng = getattr(kortspel, game).batch(TABLES, num_players=2), np.random.default_rng(SEED)
    tables.reset(seed=SEED)
    differ = np.zeros((len(names),) * 2)
    for _ in range(MOVES):
        views = tables.views()
        first, second = (np.array([agent.act(views) for agent in agents]) for _ in range(2))
        differ += (first[:, None] != second).mean(axis=2) / MOVES
        tables.step(first[rng.integers(len(names), size=TABLES), np.arange(TABLES)])
    # An agent that draws lots differs from itself too, which says nothing.
    own = differ.diagonal()
    return (differ + differ.T - own - own[:, None]) / 2


def report(game: str) -> tuple[str, bool]:
    names = list(Suite("suite-v1", get_game(game)).opponents)
    rates, errors = cross_play(game, names)
    differ = disagreement(game, names)
    gaps = {
        (i, j): float((abs(rates[i] - rates[j]) / np.hypot(errors[i], errors[j])).max())
        for i, j in combinations(range(len(names)), 2)
    }
    rows = [
        [
            f"{i + 1}. `{name}`",
            *("" if i == j else f"{100 * r:.0f}" for j, r in enumerate(rates[i])),
        ]
        for i, name in enumerate(names)
    ]
    by_results, by_moves = min(gaps, key=gaps.get), min(gaps, key=differ.__getitem__)

    def pair(places: tuple[int, int]) -> str:
        return " and ".join(f"`{names[place]}`" for place in places)

    text = (
        f"{markdown(['Wins % against', *range(1, len(names) + 1)], rows)}\n\n"
        f"Each pair played {GAMES[game]:,} games. The two most alike in results are "
        f"{pair(by_results)},\nwhose rows differ by {gaps[by_results]:.1f} standard errors in one "
        f"column. The two most alike in play are\n{pair(by_moves)}, who choose differently at "
        f"{differ[by_moves]:.1%} of decisions or more."
    )
    return text, gaps[by_results] > APART


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)
    all_apart = True
    for game in sys.argv[1:] or GAMES:
        text, apart = report(game)
        rewrite(f"cross-play {game}", text)
        all_apart &= apart
    sys.exit(None if all_apart else "Two opponents cannot be told apart.")
