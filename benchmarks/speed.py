"""Our speed beside the peers', in one run: `make bench`. Keep the machine otherwise idle.

    python benchmarks/speed.py [CHART]

Every measurement has a process of its own, so that no library's threads disturb another's.
"""

import json
import subprocess
import sys
from statistics import median

import ours
import peers
from ours import GAMES

SECONDS, ROUNDS = 1.0, 3
PEERS = {
    "pettingzoo_aec": "PettingZoo, AEC loop",
    "rlcard_loop": "RLCard",
    "open_spiel_loop": "OpenSpiel, from Python",
    "pgx_batch": "Pgx, 4,096 tables, jitted",
    "stock_maskable_ppo": "Stock MaskablePPO on PettingZoo",
}
# What we measure, the peer that it is held against, and the ratio aimed for.
OURS = {
    "aec": ("AEC loop", "pettingzoo_aec", 20),
    "batch_one_thread": ("`batch`, one thread", "open_spiel_loop", 10),
    "batch_two_threads": ("`batch`, two threads", "pgx_batch", 6),
    "scripted": ("Scripted agents in `benchmark`", "open_spiel_loop", 30),
    "training": ("`train`, two players", "stock_maskable_ppo", 50),
}


def measure(name: str, *game: str) -> float:
    line = [sys.executable, __file__, "--one", name, *game]
    return json.loads(
        subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]
    )


def draw_chart(rates: dict[tuple[str, ...], float], path: str) -> None:
    from matplotlib.figure import Figure

    axes = Figure((8, 5), layout="constrained").add_subplot()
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


def main(chart: str = "speed.png") -> None:
    wanted = [(name,) for name in PEERS] + [(name, game) for name in OURS for game in GAMES]
    # In rounds, so that changes in the machine's speed fall on all alike.
    rounds = [{key: measure(*key) for key in wanted} for _ in range(ROUNDS)]
    rates = {key: median(each[key] for each in rounds) for key in wanted}

    print("| Peer, on Leduc poker | Decisions a second |\n|---|---|")
    for name, label in PEERS.items():
        print(f"| {label} | {rates[name,]:,.0f} |")
    print(f"\n| Ours | Against | Aim | {' | '.join(GAMES.values())} |\n|---|---|---|---|---|")
    for name, (label, peer, aim) in OURS.items():
        cells = [f"{rates[name, g]:,.0f} ({rates[name, g] / rates[peer,]:.1f}×)" for g in GAMES]
        print(f"| {label} | {PEERS[peer].split(',')[0]} | {aim}× | {' | '.join(cells)} |")
    draw_chart(rates, chart)
    print(f"\nThe chart is {chart}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        name, *game = sys.argv[2:]
        print(getattr(ours if game else peers, name)(*game, SECONDS))
    else:
        main(*sys.argv[1:])
