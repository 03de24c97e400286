"""What each part of the league is worth: short runs with one part taken out at a time.

    python benchmarks/league.py GAME FOLDER [STEPS] [SEEDS]

Finished runs in FOLDER are reused.
"""

import sys
import warnings
from pathlib import Path
from statistics import fmean

from ours import SCRIPTED

from kortspel_agents import benchmark
from kortspel_train import train

GAMES = {"stop_the_bus": 20_000, "banka_baver": 1000}
WHOLE = {
    "env.num_players": [2, 2, 3, 4],
    "opponents.fixed_share": 0.5,
    "opponents.current_share": 0.25,
    "opponents.past_share": 0.25,
    "opponents.prioritised": True,
    "evaluation.times": 8,
    "evaluation.num_players": 2,
    "ppo.learning_rate": [6e-3, 0],
    "ppo.ent_coef": [0.02, 0],
}
VARIANTS = {
    "whole": {},
    "scripted-only": {"opponents.current_share": 0, "opponents.past_share": 0},
    "no-past-selves": {"opponents.current_share": 0.5, "opponents.past_share": 0},
    "uniform-past-selves": {"opponents.prioritised": False},
    "two-players-only": {"env.num_players": 2},
    "constant-learning-rate": {"ppo.learning_rate": 3e-3},
    "constant-entropy": {"ppo.ent_coef": 0.01},
}


def main(game: str, folder: str, steps: str = "2e6", seeds: str = "2") -> None:
    runs = {
        name: [
            train(
                game,
                Path(folder, f"{name}-{seed}"),
                seed=seed,
                overrides={**WHOLE, **changes, "steps": float(steps)},
                resume=True,
            ).folder
            for seed in range(int(seeds))
        ]
        for name, changes in VARIANTS.items()
    }
    runs["last-snapshot"] = [max((run / "snapshots").iterdir()) for run in runs["whole"]]

    def cell(agents: list[Path], opponents: list, players: int) -> str:
        rates = [
            benchmark(game, agent, opponent, players, games=GAMES[game]).results[0].win_rate
            for agent, opponent in zip(agents, opponents, strict=True)
        ]
        return f"{fmean(rates):.1%} ± {50 * (max(rates) - min(rates)):.1f}"

    bots, other_seeds = [SCRIPTED[game]] * int(seeds), runs["whole"][1:] + runs["whole"][:1]
    print(f"| Variant | One `{bots[0]}` | Three | The whole league's agent |\n|---|---|---|---|")
    for name, agents in runs.items():
        cells = cell(agents, bots, 2), cell(agents, bots, 4), cell(agents, other_seeds, 2)
        print(f"| {name.replace('-', ' ')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*no run to resume")
    main(*sys.argv[1:])
