"""Rebuilds the tables of baselines in docs/score.md.

    python benchmarks/baselines.py FOLDER [--game GAME] [--workers N]

Runs are kept in FOLDER/CONFIG/SEED, and results in FOLDER/results. What is missing is trained or
played, and a result is played again if its agents' weights have changed.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from manual import markdown, rewrite
from ours import GAMES, SCRIPTED

from kortspel.engine.game import get_game
from kortspel.facade import core_of
from kortspel_agents import benchmark, load, load_report, score
from kortspel_agents.arena.score_results import MeanScore, ScoreReport
from kortspel_agents.policies.scripted import scripted_names
from kortspel_train import Run, make_vec_env, train

SEEDS = range(3)
# By game: each shipped config, with its track.
CONFIGS = {
    "stop_the_bus": {"stop_the_bus": "features", "stop_the_bus_cards": "bare cards"},
    "banka_baver": {
        "banka_baver": "features",
        "banka_baver_cards": "bare cards",
        "banka_baver_recurrent": "memory",
    },
}
SEARCHING = "pretrained-v1+search"
# A search is thousands of times as slow as a network, so it plays a part of the suite.
FRACTIONS = {
    "stop_the_bus": {"search": 0.02, SEARCHING: 0.02},
    "banka_baver": {"search": 0.05, SEARCHING: 0.05},
}
MATCH_GAMES = {"stop_the_bus": 40_000, "banka_baver": 2000}
MATCH_GAMES_WITH_SEARCH = {"stop_the_bus": 1000, "banka_baver": 200}
MATCH_SEED = 2026

STOCK_STEPS, STOCK_TABLES = 4_000_000, 512
STOCK = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "learning_rate": 4e-3, "ent_coef": 0.01}
STOCK_BY_GAME = {
    "stop_the_bus": {"gamma": 0.98, "gae_lambda": 0.5},
    "banka_baver": {"gamma": 0.99, "gae_lambda": 0.5},
}


def stock_ppo(game: str, seed: int) -> object:
    """sb3-contrib's class and its default network, against the best bot."""
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    tables = make_vec_env(game, STOCK_TABLES, num_players=[2, 2, 3, 4], reward="shaped")
    settings = STOCK | STOCK_BY_GAME[game]
    settings["learning_rate"] = lambda left: STOCK["learning_rate"] * max(left, 0)
    model = MaskablePPO("MlpPolicy", tables, seed=seed, device="cpu", **settings)
    return load(model.learn(STOCK_STEPS), game, encoder="features")


@dataclass(frozen=True)
class Baselines:
    game: str
    folder: Path
    workers: int

    def runs(self, config: str) -> list[Run]:
        """A finished run is resumed only to find that nothing is left to do."""
        folder = self.folder / config
        return [train(config, folder / str(seed), seed=seed, resume=True) for seed in SEEDS]

    def kept(self, name: str, agents: Sequence[object], play: Callable[[], Any]) -> Any:
        """The stored result, if it is of these very agents."""
        path = self.folder / "results" / self.game / f"{name}.json"
        if path.exists():
            report = load_report(path)
            now = (core_of(load(agent, self.game)).provenance() for agent in agents)
            if all(each in report.agents.values() for each in now):
                return report
        print(f"{self.game}: {name}", flush=True)
        (report := play()).save(path)
        return report

    def scored(self, name: str, agents: Sequence[object], fraction: float = 1.0) -> ScoreReport:
        def play() -> ScoreReport:
            return score(self.game, agents, fraction=fraction, workers=self.workers)

        return self.kept(name if fraction == 1 else f"{name}-{fraction}", agents, play)

    def scored_stock_ppo(self) -> ScoreReport:
        """Only its score is kept, since a stored model is a pickle."""

        def play() -> ScoreReport:
            models = [stock_ppo(self.game, seed) for seed in SEEDS]
            return score(self.game, models, workers=self.workers)

        return self.kept(f"MaskablePPO-{STOCK_STEPS}", [], play)

    def rows(self) -> Iterator[list[object]]:
        fractions = FRACTIONS[self.game]

        def built_in(name: str, fraction: float = 1.0) -> list[object]:
            report = self.scored(name, [name], fractions.get(name, fraction))
            steps = report.agents[name].get("steps")
            return row(f"`{name}`", "", millions(steps) if steps else "", report)

        yield from map(built_in, (*scripted_names(get_game(self.game)), "search"))
        yield row("Stock MaskablePPO", "features", millions(STOCK_STEPS), self.scored_stock_ppo())
        for config, track in CONFIGS[self.game].items():
            runs = self.runs(config)
            label = f"[{config}](../configs/{config}.toml)" + "²" * (config != self.game)
            yield row(label, track, millions(runs[0].steps), self.scored(config, runs))
        yield from map(built_in, ("pretrained", "pretrained-v1"))
        yield built_in("pretrained-v1", fractions[SEARCHING])  # on the same deals as its search
        yield built_in(SEARCHING)

    def matches(self) -> Iterator[list[object]]:
        """Each of five agents against those that score lower, and the search against the next."""
        default = self.runs(self.game)[0]
        ladder = {name: name for name in ("random", SCRIPTED[self.game])}
        ladder |= {self.game: default, "pretrained-v1": "pretrained-v1"}
        pairs = [(higher, lower) for lower, higher in combinations(ladder, 2)]
        for higher, lower in (*pairs, (SEARCHING, "pretrained-v1")):
            agents = [ladder.get(higher, higher), ladder[lower]]
            games = (MATCH_GAMES_WITH_SEARCH if higher == SEARCHING else MATCH_GAMES)[self.game]

            def play(agents: list[Any] = agents, games: int = games) -> object:
                options = {"games": games, "seed": MATCH_SEED, "workers": self.workers}
                return benchmark(self.game, *agents, 2, **options)

            (result,) = self.kept(f"{higher}-against-{lower}-{games}", agents, play).results
            interval = "{:.1%} to {:.1%}".format(*result.ci95)
            yield [f"`{higher}`", f"`{lower}`", f"{games:,}", f"{result.win_rate:.1%}", interval]


def millions(steps: Any) -> str:
    return f"{steps / 1e6:.{0 if steps > 2e6 else 1}f}M"


def with_reach(mean: MeanScore | ScoreReport) -> str:
    return f"{mean.score:.3f} ± {(mean.ci95[1] - mean.ci95[0]) / 2:.3f}".replace("-", "−")


def row(label: str, track: str, steps: str, report: ScoreReport) -> list[object]:
    label += f", {report.fraction:.0%} of the deals" * (report.fraction < 1)
    label += " †" * bool(report.met_held_out)
    worst = f"{report.worst:.2f}".replace("-", "−") + f" `{report.worst_scenario}`"
    means = map(with_reach, (report, report.training, report.held_out))
    return [label, track, steps, len(report.seeds), *means, worst]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--game", choices=list(GAMES), help="by default both")
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    for game in [given.game] if given.game else GAMES:
        baselines = Baselines(game, given.folder, given.workers)
        head = ["Agent", "Track", "Steps", "Seeds", "Score", "Training", "Held out", "Worst"]
        rewrite(f"baselines {game}", markdown(head, baselines.rows()))
        head = ["Agent", "Against", "Games", "Won", "95% interval"]
        rewrite(f"matches {game}", markdown(head, baselines.matches()))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*no run to resume")
    main()
