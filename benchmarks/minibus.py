"""Rebuilds the tables and the picture of docs/results/minibus.md.

    python benchmarks/minibus.py FOLDER [training] [width] [teacher] [exploiter] [costs]

Runs and their figures are kept in FOLDER, and only what is missing is trained or measured.
"""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

from manual import DOCS, markdown, rewrite
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kortspel_agents import exploitability, load_report
from kortspel_agents.arena.exploit import Exploitability, exploit

SEEDS, REPORTING_SEED = range(3), 2026
# By its number of cards: each deck, and the draws for its figures if they are not exact.
DECKS: dict[int, dict[str, Any]] = {
    10: {"ranks": 5, "suits": 2},
    12: {"ranks": 4, "suits": 3},
    20: {"ranks": 5, "suits": 4},
}
SAMPLES = {20: 200}
METHODS: dict[str, dict[str, object]] = {
    "plain PPO": {
        "optimizer": "adam",
        "all_seats": False,
        "network": {"kind": "mlp", "hidden": [64, 64]},
        "ppo": {"learning_rate": 1e-3, "ent_coef": 0.01, "n_epochs": 2, "gae_lambda": 0.95},
    },
    "configs/minibus.toml": {},
}
# Each gets one minute, whatever steps that comes to.
TEACHERS = {
    "PPO alone": {},
    "PPO with the teacher": {"share": 1, "weight": 4, "temperature": 0.015, "focus": 0.7},
}
# The hidden layers, the first learning rate and the steps
WIDTHS = (
    ([32, 32], 8e-3, 4_000_000),
    ([32, 32], 8e-3, 16_000_000),
    ([192, 96, 96], 4e-3, 4_000_000),
    ([192, 96, 96], 4e-3, 16_000_000),
)
EXPLOITER_GAMES = 10_000


def measured(agent: str, cards: int, kept: Path) -> Exploitability:
    if not kept.exists():
        options = {"samples": SAMPLES.get(cards), "seed": REPORTING_SEED, "workers": 1}
        exploitability("minibus", agent, **options, **DECKS[cards]).save(kept)
    found: Exploitability = load_report(kept)
    return found


def run_folder(folder: Path, cards: int, method: str, seed: int) -> Path:
    return folder / f"{cards}-cards" / Path(method).stem.replace(" ", "-") / str(seed)


def trained(folder: Path, cards: int, method: str, seed: int) -> Exploitability:
    from kortspel_train import train

    run = run_folder(folder, cards, method, seed)
    kept = run.with_suffix(".json")
    if not kept.exists():
        config = {"game": "minibus", "env": DECKS[cards], "evaluation": {"times": 5}}
        train(config | METHODS[method], run, seed=seed, resume=run.exists())
    return measured(str(run), cards, kept)


def cell(*figures: Exploitability) -> str:
    reach = max(found.ci95[1] - found.value for found in figures)
    return ", ".join(f"{found.value:.3f}" for found in figures) + f" ± {reach:.3f}" * (reach > 0)


def training(folder: Path) -> None:
    with ProcessPoolExecutor() as pool:
        runs = {key: pool.submit(trained, folder, *key) for key in product(DECKS, METHODS, SEEDS)}
    rows = [
        [f"`{bot}`", *(cell(measured(bot, n, folder / f"{n}-cards/{bot}.json")) for n in DECKS)]
        for bot in ("random", "greedy")
    ]
    rows += [
        [method, *(cell(*(runs[n, method, seed].result() for seed in SEEDS)) for n in DECKS)]
        for method in METHODS
    ]
    rewrite("minibus-training", markdown(["Agent", *(f"{n} cards" for n in DECKS)], rows))
    draw_curves(folder)


def draw_curves(folder: Path) -> None:
    figure = Figure((10, 3.4), layout="constrained")
    for axes, cards in zip(figure.subplots(1, len(DECKS), sharey=True), DECKS, strict=True):
        for (colour, method), seed in product(enumerate(METHODS), SEEDS):
            points = load_report(run_folder(folder, cards, method, seed)).points
            curve = [each.steps for each in points], [p.scores[0].exploitability for p in points]
            axes.plot(*curve, color=f"C{colour}", marker=".", label=None if seed else method)
        for bot, style in (("random", ":"), ("greedy", "--")):
            value = load_report(folder / f"{cards}-cards/{bot}.json").value
            axes.axhline(value, color="0.5", linestyle=style, linewidth=1, label=bot)
        axes.set(title=f"{cards} cards", xlabel="steps", ylim=(0, 1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set(ylabel="exploitability")
    labelled = figure.axes[0].get_legend_handles_labels()
    figure.legend(*labelled, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(DOCS / "pictures/minibus.png", dpi=110)


def last_snapshot(run: Path, config: dict[str, object], seed: int) -> Exploitability:
    from kortspel_train import train

    if not run.with_suffix(".json").exists():
        evaluation = {"times": 1, "games": 2, "exploitability": False}
        config = {"game": "minibus", "evaluation": evaluation} | config
        started = time.process_time()
        train(config, run, seed=seed, resume=run.exists())
        run.with_suffix(".seconds").write_text(str(time.process_time() - started))
    return measured(str(max((run / "snapshots").iterdir())), 12, run.with_suffix(".json"))


def width(folder: Path) -> None:
    def row(hidden: list[int], learning_rate: float, steps: int) -> list[object]:
        run = run_folder(folder, 12, f"{hidden[0]} wide for {steps}", 0)
        config = {"network": {"hidden": hidden}, "ppo": {"learning_rate": [learning_rate, 0]}}
        found = last_snapshot(run, config | {"steps": steps}, 0)
        minutes = float(run.with_suffix(".seconds").read_text()) / 60
        return [f"`{hidden}`", steps // 10**6, f"{minutes:.1f}", cell(found)]

    heads = ["`network.hidden`", "Million steps", "Minutes of one core", "Exploitability"]
    rewrite("minibus-width", markdown(heads, [row(*each) for each in WIDTHS]))


def teacher(folder: Path) -> None:
    def figure(method: str, seed: int) -> Exploitability:
        config = {"minutes": 1, "steps": 1e9, "teacher": TEACHERS[method]}
        return last_snapshot(run_folder(folder, 12, method, seed), config, seed)

    rows = [[method, cell(*(figure(method, seed) for seed in SEEDS))] for method in TEACHERS]
    rewrite("minibus-teacher", markdown(["Method", "Exploitability"], rows))


def exploiter(folder: Path) -> None:
    def rows() -> Iterator[list[str]]:
        plain = str(run_folder(folder, 12, "plain PPO", 0))
        targets = {"`random`": "random", "`greedy`": "greedy", "plain PPO": plain}
        for label, name in (targets | {"`pretrained`": "pretrained"}).items():
            truth = exploitability("minibus", name).value
            (won,) = exploit("minibus", name, games=EXPLOITER_GAMES, seed=REPORTING_SEED).results
            found, reach = 2 * won.win_rate - 1, won.ci95[1] - won.ci95[0]
            share = f"{found / truth:.0%} ± {100 * reach / truth:.0f}"
            yield [label, f"{truth:.3f}", f"{found:.3f} ± {reach:.3f}", share]

    rewrite("minibus-exploiter", markdown(["Target", "True", "Found", "Share"], list(rows())))


def costs(_: Path) -> None:
    def row(agent: str, ranks: int, suits: int, samples: int | None = None) -> list[object]:
        started = time.monotonic()
        found = exploitability("minibus", agent, samples=samples, ranks=ranks, suits=suits)
        seconds = f"{time.monotonic() - started:.0f}"
        figure = cell(found) if samples else f"{found.value:.4f}"
        return [f"`{agent}`", ranks * suits, samples or "exact", figure, seconds]

    rows = [row("pretrained", 4, 3), row("nash", 4, 3)]
    rows += [row("greedy", 13, 4, 200), row("pretrained", 13, 4, 60)]
    rewrite("minibus-costs", markdown(["Agent", "Cards", "Draws", "Figure", "Seconds"], rows))
    for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN):
        print(f"The most memory of one process: {resource.getrusage(whose).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (training, width, teacher, exploiter, costs)}
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]))
