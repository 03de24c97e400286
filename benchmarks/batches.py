"""What batches of views gain, and what history costs, as ratios. Keep the machine otherwise idle.

    python benchmarks/batches.py FOLDER

FOLDER is a checkout whose views have no history, so history's cost is net of whatever else has
changed since. The two sides of a ratio are measured in turns, with four players on one core, and
the median over the rounds is given.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from checkouts import in_turns
from ours import GAMES, SCRIPTED, WARM_UP_STEPS
from peers import TABLES
from threadpoolctl import threadpool_limits

import kortspel
from kortspel_agents import benchmark, load

ROUNDS, SECONDS = 15, 0.05
SINGLE_VIEWS = 64

Work = Callable[[], int]  # returns how much it did


def rate(work: Work) -> float:
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        done += work()
    return done / elapsed


def times_faster(first: Work, second: Work, rounds: int = ROUNDS) -> str:
    first(), second()  # these compile
    ratio = median(rate(first) / rate(second) for _ in range(rounds))
    return f"{ratio:,.{0 if ratio >= 10 else 2}f}×"


def tables_in_play(game: str) -> kortspel.Batch:
    tables, agent = getattr(kortspel, game).batch(TABLES), load(SCRIPTED[game], game, seed=0)
    tables.reset(seed=0)
    for _ in range(WARM_UP_STEPS):
        tables.step(agent.act(tables.views()))
    return tables


def acting(game: str) -> str:
    agent, views = load("pretrained", game, seed=0), tables_in_play(game).views()
    singles = list(views[:SINGLE_VIEWS])
    return times_faster(
        lambda: len(agent.act(views)), lambda: len([agent.act(view) for view in singles])
    )


def imagining(game: str) -> str:
    package, view = getattr(kortspel, game), tables_in_play(game).views()[0]
    return times_faster(
        lambda: package.batch_from_view(view, TABLES, seed=0).num_tables,
        lambda: len([package.from_view(view, seed) for seed in range(8)]),
    )


def looping(game: str) -> str:
    agent, tables = load("pretrained", game, seed=0), tables_in_play(game)

    def loop() -> int:
        return len(tables.step(agent.act(tables.views())).seat)

    def match() -> int:
        (result,) = benchmark(game, agent, agent, games=2048).results
        return round(result.games * result.lengths.mean)

    return times_faster(loop, match, rounds=3)


def history(other: Path, function: str, encoder: str, game: str) -> str:
    pair = in_turns(other, 2 * ROUNDS, function, game, SECONDS, encoder=encoder)
    return f"{1 / pair.ratio - 1:+.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a checkout without history")
    other = parser.parse_args().folder
    rows = [
        ("`pretrained` on 4,096 views, against one view at a time", "25×", acting),
        ("Tables from `batch_from_view`, against `from_view` in a loop", "500×", imagining),
        ("A loop of `views`, `act` and `step`, against `benchmark`", "0.5×", looping),
    ]
    for loop, function in (("`batch`", "ours.batch"), ("the AEC loop", "ours.aec")):
        for encoder in ("features", "table"):
            label = f"What history costs {loop} with `{encoder}`"
            rows.append((label, "+10%", partial(history, other, function, encoder)))
    print(f"| | Aim | {' | '.join(GAMES.values())} |\n|---|---|---|---|")
    for label, aim, measure in rows:
        print(f"| {label} | {aim} | {' | '.join(map(measure, GAMES))} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
