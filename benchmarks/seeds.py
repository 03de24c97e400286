"""The five-minute configs on three seeds: what they reach, and how soon.

python benchmarks/seeds.py GAME FOLDER
"""

import sys
import warnings
from pathlib import Path
from statistics import median

from ours import SCRIPTED

from kortspel_agents import benchmark
from kortspel_train import train
from kortspel_train.history import History

GAMES_AND_AIM = {"stop_the_bus": (20_000, 0.55), "banka_baver": (2000, 0.85)}


def main(game: str, folder: str) -> None:
    games, aim = GAMES_AND_AIM[game]
    print("| Seed | Seconds | To the aim | Two players | Four players |\n|---|---|---|---|---|")
    times = []
    for seed in range(3):
        run = train(game, Path(folder, str(seed)), seed=seed, resume=True)
        points = History.load(run.folder / "history.json").points
        times.append(next((p.seconds for p in points if p.scores[0].win_rate >= aim), float("inf")))
        results = (benchmark(game, run, SCRIPTED[game], n, games=games).results[0] for n in (2, 4))
        cells = (f"{r.win_rate:.1%} ± {50 * (r.ci95[1] - r.ci95[0]):.1f}" for r in results)
        print(
            f"| {seed} | {run.seconds:.0f} | {times[-1]:.0f} s | {' | '.join(cells)} |", flush=True
        )
    print(f"\nMedian time to {aim:.0%}: {median(times):.0f} s")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*no run to resume")
    main(*sys.argv[1:])
