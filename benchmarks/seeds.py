"""A config on several seeds: what it reaches, how soon, and in how much memory.

    python benchmarks/seeds.py CONFIG FOLDER [--set KEY=VALUE]... [--against AGENT]...

Finished runs in FOLDER are reused.
"""

import argparse
import resource
import warnings
from pathlib import Path
from statistics import fmean, median

from ours import SCRIPTED

from kortspel_agents import benchmark
from kortspel_agents.run_files.history import History
from kortspel_train import train
from kortspel_train.config.syntax import parse_assignment

GAMES_AND_AIM = {"stop_the_bus": (20_000, 0.55), "banka_baver": (4000, 0.85)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", action="append", default=[], type=parse_assignment)
    parser.add_argument("--against", action="append", help="by default the best scripted agent")
    parser.add_argument("--players", nargs="+", type=int, default=[2])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()

    times, rates = [], {}
    for seed in given.seeds:
        folder = given.folder / str(seed)
        run = train(given.config, folder, seed=seed, overrides=dict(given.set), resume=True)
        history = History.load(folder / "history.json")
        games, aim = GAMES_AND_AIM[history.game]
        reached = (point.seconds for point in history.points if point.scores[0].win_rate >= aim)
        times.append(next(reached, float("inf")))
        print(f"Seed {seed}: {run.seconds:.0f} s in all, {times[-1]:.1f} s to {aim:.0%}")
        for players in given.players:
            against = given.against or SCRIPTED[history.game]
            for result in benchmark(history.game, run.agent, against, players, games=games).results:
                label = f"{result.opponent}, {players} players"
                rates.setdefault(label, []).append(result.win_rate)
                half = 50 * (result.ci95[1] - result.ci95[0])
                print(f"  {label}: {result.win_rate:.1%} ± {half:.1f}", flush=True)

    print(f"\nMedian time to the aim: {median(times):.1f} s")
    for label, found in rates.items():
        print(f"Mean against {label}: {fmean(found):.1%} ({min(found):.1%} to {max(found):.1%})")
    used = resource.getrusage(resource.RUSAGE_SELF)
    print(f"Peak memory: {used.ru_maxrss / 1024:.0f} MiB. Processor time: {used.ru_utime:.0f} s")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*no run to resume")
    main()
