"""How soon each game's default config gives a good agent, and what it reaches in the end.

    python benchmarks/seeds.py FOLDER

Finished runs in FOLDER are reused, such as those of `baselines.py`.
"""

import sys
import warnings
from pathlib import Path

from manual import markdown, rewrite
from ours import GAMES, SCRIPTED

from kortspel_agents import benchmark, load_report
from kortspel_train import train

GAMES_AND_GOOD_WIN_RATE = {"stop_the_bus": (20_000, 0.55), "banka_baver": (4000, 0.85)}


def row(folder: Path, game: str, seed: int) -> list[object]:
    run = train(game, folder / game / str(seed), seed=seed, resume=True)
    games, good = GAMES_AND_GOOD_WIN_RATE[game]
    times = (each.seconds for each in load_report(run).points if each.scores[0].win_rate >= good)
    cells = [GAMES[game], seed, f"{next(times, float('inf')):.0f} s", f"{run.seconds:.0f} s"]
    for players in (2, 4):
        (won,) = benchmark(game, run.agent, SCRIPTED[game], players, games=games).results
        cells.append(f"{won.win_rate:.1%} ± {50 * (won.ci95[1] - won.ci95[0]):.1f}")
    return cells


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*no run to resume")
    head = ["Game", "Seed", "Time to a good agent", "The whole run", "Two players", "Four players"]
    rows = [row(Path(sys.argv[1]), game, seed) for game in GAMES for seed in range(3)]
    rewrite("seeds", markdown(head, rows))
