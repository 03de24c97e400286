"""Our speed beside the peers', in one run: `make bench`. Keep the machine otherwise idle.

    python benchmarks/speed.py

Every measurement has a process of its own, so that no library's threads disturb another's.
"""

import json
import platform
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

import ours
import peers
from manual import DOCS, markdown, rewrite
from ours import GAMES

SECONDS, ROUNDS = 1.0, 3
PEERS = {
    "pettingzoo_aec": "PettingZoo, AEC loop",
    "rlcard_loop": "RLCard",
    "open_spiel_loop": "OpenSpiel, from Python",
    "pgx_batch": "Pgx, 4,096 tables, jitted",
    "stock_maskable_ppo": "Stock MaskablePPO on PettingZoo",
    "pgx_ppo": "Jitted PPO on Pgx",
}
# What we measure, and the peer that it is held against.
OURS = {
    "aec": ("AEC loop", "pettingzoo_aec"),
    "compact_one_thread": ("`batch` with `compact`, one thread", "open_spiel_loop"),
    "compact_two_threads": ("`batch` with `compact`, two threads", "pgx_batch"),
    "batch_one_thread": ("`batch` with `features`, one thread", "open_spiel_loop"),
    "batch_two_threads": ("`batch` with `features`, two threads", "pgx_batch"),
    "scripted": ("Bots in `benchmark`", "open_spiel_loop"),
    "training": ("`train`, two players", "stock_maskable_ppo"),
    "training_two_workers": ("`train`, two players, two workers", "stock_maskable_ppo"),
}


def measure(name: str, *game: str) -> float:
    line = [sys.executable, __file__, "--one", name, *game]
    return json.loads(
        subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]
    )


def draw_chart(rates: dict[tuple[str, ...], float], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = Figure((9, 6), layout="constrained").add_subplot()
    ranked = sorted(rates, key=rates.__getitem__)
    labels = [
        f"{GAMES[key[1]]}: {OURS[key[0]][0]}".replace("`", "")
        if key[1:]
        else f"Leduc: {PEERS[key[0]]}"
        for key in ranked
    ]
    bars = axes.barh(
        labels, sorted(rates.values()), color=["#17654a" if k[1:] else "0.7" for k in ranked]
    )
    axes.bar_label(bars, fmt=lambda rate: f"{rate:,.0f}", padding=3, fontsize=8)
    axes.set(xscale="log", xlabel="decisions a second", xlim=(100, 20 * max(rates.values())))
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.savefig(path, dpi=110)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    return named[1] if named else platform.processor()


def main() -> None:
    wanted = [(name,) for name in PEERS] + [(name, game) for name in OURS for game in GAMES]
    # In rounds, so that changes in the machine's speed fall on all alike.
    rounds = [{key: measure(*key) for key in wanted} for _ in range(ROUNDS)]
    rates = {key: median(each[key] for each in rounds) for key in wanted}

    def cells(name: str, held_against: str) -> list[str]:
        peer = rates[held_against,]
        return [
            f"{rates[name, game]:,.0f} "
            f"({rates[name, game] / peer:.{1 + (rates[name, game] < peer)}f}×)"
            for game in GAMES
        ]

    rewrite("machine", f"Its processor is: {processor()}.")
    rows = [[label, f"{rates[name,]:,.0f}"] for name, label in PEERS.items()]
    rewrite("speed-peers", markdown(["Library, on Leduc poker", "Decisions a second"], rows))
    pairs = [(name, peer) for name, (_, peer) in OURS.items()]
    pairs += [(name, "pgx_ppo") for name in OURS if name.startswith("training")]
    rows = [[OURS[name][0], PEERS[peer].split(",")[0], *cells(name, peer)] for name, peer in pairs]
    rewrite("speed-ours", markdown(["Kortspel", "Compared with", *GAMES.values()], rows))
    millions = (f"{rates['compact_two_threads', game] / 1e6:.0f} million" for game in GAMES)
    rows = [["Decisions a second in `batch`, on two cores", *millions]]
    rewrite("speed-headline", markdown(["Speed", *GAMES.values()], rows))
    draw_chart(rates, DOCS / "pictures/speed.png")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        name, *game = sys.argv[2:]
        print(getattr(ours if game else peers, name)(*game, SECONDS))
    else:
        main()
