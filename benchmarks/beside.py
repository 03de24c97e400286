"""Each of our figures beside another checkout's, in one run. Keep the machine otherwise idle.

    python benchmarks/beside.py FOLDER [FIGURE...]

A cell is this checkout's cost over the other's, in time or in memory, so below 1 is better.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from checkouts import in_turns
from ours import GAMES

TRIAL = {"seconds": 0.05}


class Figure(NamedTuple):
    label: str
    function: str
    options: dict[str, object]
    rounds: int
    unit: str  # one that ends in "/s" is a rate


FIGURES = {
    "aec": Figure("AEC loop", "ours.aec", TRIAL, 31, "/s"),
    "batch": Figure("`batch`, one thread", "ours.batch_one_thread", TRIAL, 31, "/s"),
    "threads": Figure("`batch`, two threads", "ours.batch_two_threads", TRIAL, 31, "/s"),
    "large": Figure("`batch`, 40,960 tables", "ours.batch", TRIAL | {"size": 40_960}, 15, "/s"),
    "bare": Figure(
        "A step without observations", "costs.step_without_observations_ns", TRIAL, 31, " ns"
    ),
    "vec_env": Figure("The VecEnv, 512 tables", "ours.vec_env", TRIAL, 31, "/s"),
    "scripted": Figure("Scripted agents in `benchmark`", "ours.scripted", TRIAL, 3, "/s"),
    "training": Figure("`train`, two players", "ours.training", {"seconds": 0.5}, 3, "/s"),
    "table_memory": Figure("Peak memory per table", "costs.table_kib", {"size": 40_960}, 1, " KiB"),
    "match_memory": Figure(
        "Peak memory of 10,000 games", "costs.match_mib", {"games": 10_000}, 1, " MiB"
    ),
    "warm": Figure("Import and first move, warm", "costs.first_move_seconds", {}, 5, " s"),
    "cold": Figure(
        "Import and first move, cold", "costs.first_move_seconds", {"cold": True}, 1, " s"
    ),
    "cold_benchmark": Figure(
        "`kortspel benchmark GAME pretrained`, cold", "costs.cold_benchmark_seconds", {}, 1, " s"
    ),
}


def cell(other: Path, figure: Figure, game: str) -> str:
    here, there, ratio = in_turns(other, figure.rounds, figure.function, game, **figure.options)
    cost = 1 / ratio if figure.unit.endswith("/s") else ratio
    digits = 0 if there >= 100 else 2
    return f"{cost:.2f} ({here:,.{digits}f} against {there:,.{digits}f}{figure.unit})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the other checkout")
    parser.add_argument("figures", nargs="*", help=f"by default all: {', '.join(FIGURES)}")
    given = parser.parse_args()
    if unknown := set(given.figures) - set(FIGURES):
        parser.error(f"There is no figure {min(unknown)}. Choose from {', '.join(FIGURES)}.")
    print(f"| Cost over the other checkout's | {' | '.join(GAMES.values())} |\n|---|---|---|")
    for figure in map(FIGURES.__getitem__, given.figures or FIGURES):
        cells = [cell(given.folder, figure, game) for game in GAMES]
        print(f"| {figure.label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
