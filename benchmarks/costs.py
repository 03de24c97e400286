"""Where a batch's time goes, how it scales, memory and start-up. Needs an idle Linux machine."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from statistics import median

import ours
from manual import markdown, rewrite

import kortspel
from kortspel.engine.game import get_game
from kortspel.engine.kernels import kernels_for

SECONDS = 1.5
SIZES = 4096, 40_960
FIRST_MOVE = "import kortspel; e = kortspel.{}.env(); e.reset(); e.last(); e.step(0)"
PEAK = "; import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)"


def step_ns(game: str, seconds: float, size: int = SIZES[0]) -> float:
    return 1e9 / ours.batch(game, seconds, size)


def step_without_observations_ns(game: str, seconds: float) -> float:
    kernels = kernels_for(get_game(game), "features")
    with_encoder, kernels.step_many = kernels.step_many, kernels_for(get_game(game), None).step_many
    ours.batch(game, 0)  # which compiles
    taken = step_ns(game, seconds)
    kernels.step_many = with_encoder
    return taken


def copying_ns(game: str) -> float:
    step = getattr(kortspel, game).batch(SIZES[0]).reset(seed=0)
    arrays = [array for array in vars(step).values() if array.flags.writeable]
    taken = min(timeit.repeat(lambda: [a.copy().nbytes for a in arrays], number=100, repeat=3))
    return taken / 100 / SIZES[0] * 1e9


def _peak_mib(code: str) -> float:
    """The lesser of two runs, since the first may compile."""
    # Through a shell, or the child would start with this process's peak.
    line = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, code + PEAK]
    return min(
        float(subprocess.run(line, capture_output=True, check=True).stdout) for _ in range(2)
    )


def table_kib(game: str, size: int) -> float:
    steps = "import kortspel; t = kortspel.{}.batch({}); s = t.reset()\n"
    steps += "for _ in range(20): s = t.step(s.seat * 0)\npass"
    base, peak = (_peak_mib(steps.format(game, tables)) for tables in (1, size))
    return (peak - base) * 1024 / size


def match_mib(game: str, games: int) -> float:
    bot = ours.SCRIPTED[game]
    match = f"benchmark({game!r}, {bot!r}, {bot!r}, 2, games={games})"
    return _peak_mib(f"import kortspel_agents; kortspel_agents.{match}")


def _seconds_for(*arguments: str, cold: bool = False) -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        start = time.perf_counter()
        line = [sys.executable, *arguments]
        subprocess.run(line, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start


def first_move_seconds(game: str, cold: bool = False) -> float:
    return _seconds_for("-c", FIRST_MOVE.format(game), cold=cold)


def cold_benchmark_seconds(game: str) -> float:
    benchmark = ("-m", "kortspel_app", "benchmark", game, "pretrained", "--games", "4")
    return _seconds_for(*benchmark, cold=True)


def help_seconds() -> float:
    return _seconds_for("-m", "kortspel_app", "--help")


def costs(game: str) -> Iterator[tuple[str, str]]:
    yield "A step, per table, at 4,096 tables", f"{step_ns(game, SECONDS):.0f} ns"
    yield "Merely copying its output arrays", f"{copying_ns(game):.0f} ns"
    bare = step_without_observations_ns(game, SECONDS)
    yield "The step without its observations", f"{bare:.0f} ns"
    yield "A step, per table, at 40,960 tables", f"{step_ns(game, SECONDS, SIZES[1]):.0f} ns"
    peaks = [table_kib(game, size) for size in SIZES]
    yield "Peak memory per table, at 4,096 and 40,960", "{:.1f} and {:.1f} KiB".format(*peaks)
    peaks = [match_mib(game, games) for games in (10**4, 10**6)]
    yield "Peak memory of 10,000 and 1,000,000 games", "{:.0f} and {:.0f} MiB".format(*peaks)
    warm = median(first_move_seconds(game) for _ in range(5))
    yield "Import and first move, warm", f"{warm:.2f} s"
    yield "Import and first move, cold", f"{first_move_seconds(game, cold=True):.1f} s"
    yield "`kortspel benchmark GAME pretrained`, cold", f"{cold_benchmark_seconds(game):.1f} s"
    for threads in (1, 2):
        rate = ours.training(game, 2, threads=threads)
        yield f"Training with `threads = {threads}`", f"{rate:,.0f} steps/s"


if __name__ == "__main__":
    columns = [dict(costs(game)) for game in ours.GAMES]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    rows.append(["`kortspel --help`", *[f"{median(help_seconds() for _ in range(5)):.2f} s"] * 2])
    rewrite("costs", markdown(["", *ours.GAMES.values()], rows))
