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

import kortspel
from kortspel.engine.game import get_game
from kortspel.engine.kernels import kernels_for

GAMES = ("stop_the_bus", "banka_baver")
FIRST_MOVE = "import kortspel; e = kortspel.{}.env(); e.reset(); e.last(); e.step(0)"
PEAK = "; import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)"


def seconds_for(*arguments: str, repeats: int = 5, **environment: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        line = [sys.executable, *arguments]
        subprocess.run(line, env=os.environ | environment, check=True, capture_output=True)
        return time.perf_counter() - start

    return median(once() for _ in range(repeats))


def peak_mib(code: str) -> float:
    # Through a shell, or the child would start with this process's peak.
    line = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, code + PEAK]
    return min(
        float(subprocess.run(line, capture_output=True, check=True).stdout) for _ in range(2)
    )


def costs(game: str) -> Iterator[tuple[str, str]]:
    package = getattr(kortspel, game)

    def per_table(tables: int) -> float:
        return 1e9 * ours.step_seconds(package.batch(tables), 1.5) / tables

    whole = per_table(4096)
    tables = package.batch(4096)
    step = tables.reset(seed=0)
    arrays = [array for array in vars(step).values() if array.flags.writeable]
    writing = min(timeit.repeat(lambda: [a.copy().nbytes for a in arrays], number=100, repeat=3))
    yield "A step, per table, at 4,096 tables", f"{whole:.0f} ns"
    yield "Merely copying its output arrays", f"{writing / 100 / 4096 * 1e9:.0f} ns"
    kernels = kernels_for(get_game(game), "features")
    with_encoder, kernels.step_many = kernels.step_many, kernels_for(get_game(game), None).step_many
    yield "The step without its observations", f"{per_table(4096):.0f} ns"
    kernels.step_many = with_encoder
    yield "A step, per table, at 40,960 tables", f"{per_table(40_960):.0f} ns"

    steps = "import kortspel; t = kortspel.{}.batch({}); s = t.reset()\n"
    steps += "for _ in range(20): s = t.step(s.seat * 0)\npass"
    base, *peaks = (peak_mib(steps.format(game, tables)) for tables in (1, 4096, 40_960))
    per = (f"{(peak - base) * 1024 / n:.1f}" for peak, n in zip(peaks, (4096, 40_960), strict=True))
    yield "Peak memory per table, at 4,096 and 40,960", " and ".join(per) + " KiB"
    bot = ours.SCRIPTED[game]
    match = f"import kortspel_agents as k; k.benchmark({game!r}, {bot!r}, {bot!r}, 2, games=%d)"
    peaks = [peak_mib(match % games) for games in (10**4, 10**6)]
    yield "Peak memory of 10,000 and 1,000,000 games", "{:.0f} and {:.0f} MiB".format(*peaks)

    yield "Import and first move, warm", f"{seconds_for('-c', FIRST_MOVE.format(game)):.2f} s"
    benchmark = ("-m", "kortspel_app", "benchmark", game, "pretrained", "--games", "4")
    for label, arguments in (
        ("Import and first move, cold", ("-c", FIRST_MOVE.format(game))),
        ("`kortspel benchmark GAME pretrained`, cold", benchmark),
    ):
        with tempfile.TemporaryDirectory() as empty:
            yield label, f"{seconds_for(*arguments, repeats=1, NUMBA_CACHE_DIR=empty):.1f} s"
    for threads in (1, 2):
        yield (
            f"Training with `threads = {threads}`",
            f"{ours.training(game, 2, threads=threads):,.0f} steps/s",
        )


if __name__ == "__main__":
    print("| | Stop the Bus | Banka bäver |\n|---|---|---|")
    for (label, first), (_, second) in zip(*(list(costs(game)) for game in GAMES), strict=True):
        print(f"| {label} | {first} | {second} |")
    print(f"\nkortspel --help: {seconds_for('-m', 'kortspel_app', '--help'):.2f} s")
