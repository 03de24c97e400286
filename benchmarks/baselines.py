"""Trains and scores the published baselines, which `kortspel report --baselines` shows.

    python benchmarks/baselines.py FOLDER [NAME]... [--game GAME] [--workers N] [--matches]

Runs are kept in FOLDER/CONFIG/SEED, and a run that is already there is not trained again. The
scores go into the package, and `make docs` makes the manual's tables from them.
"""

import argparse
import contextlib
import warnings
from pathlib import Path

from ours import GAMES

from kortspel.engine.game import get_game
from kortspel_agents import load, score
from kortspel_agents.arena.score.comparison import published_folder
from kortspel_agents.loading import pretrained_names
from kortspel_agents.policies.scripted import scripted_names
from kortspel_train import make_vec_env, train

SEEDS = range(3)
STOCK = "stock-MaskablePPO"
# A search is thousands of times as slow as a network, so it plays a part of the suite.
FRACTIONS = {
    "stop_the_bus": {"search": 0.25, "pretrained-v1+search": 0.3},
    "banka_baver": {"search": 1.0, "pretrained-v1+search": 0.15},
}
MATCH_GAMES, MATCH_BASELINES = 10, ("pretrained-v1", "pretrained-v1+search")
STOCK_STEPS, STOCK_TABLES = 4_000_000, 512
STOCK_SETTINGS = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "ent_coef": 0.01}
STOCK_GAMMAS, STOCK_LEARNING_RATE = {"stop_the_bus": 0.98, "banka_baver": 0.99}, 4e-3


def stock_ppo(game: str, seed: int) -> object:
    """sb3-contrib's class and its default network, against the best bot."""
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(game, STOCK_TABLES, num_players=[2, 2, 3, 4], reward="shaped"),
        learning_rate=lambda left: STOCK_LEARNING_RATE * max(left, 0),
        gamma=STOCK_GAMMAS[game],
        gae_lambda=0.5,
        seed=seed,
        device="cpu",
        **STOCK_SETTINGS,
    )
    return load(model.learn(STOCK_STEPS), game, encoder="features")


def configs_of(game: str) -> list[str]:
    """One for each track."""
    return [game, f"{game}_bare_cards", f"{game}_memory"]


def names_of(game: str) -> list[str]:
    built_in = [*scripted_names(get_game(game)), *pretrained_names(get_game(game))]
    built_in.remove("pretrained-v0")  # another name for `pretrained`
    return [*built_in, *configs_of(game), STOCK, *FRACTIONS[game]]


def seeds_of(name: str, game: str) -> list[object]:
    if name == STOCK:
        return [stock_ppo(game, seed) for seed in SEEDS]
    if name in configs_of(game):
        return [train(name, Path(name, str(seed)), seed=seed, resume=True) for seed in SEEDS]
    return [name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default all")
    parser.add_argument("--game", choices=list(GAMES), help="by default both")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--matches", action="store_true", help="score the baselines over matches")
    given = parser.parse_args()
    games = [given.game] if given.game else GAMES
    wanted = [(game, name) for game in games for name in names_of(game)]
    length = MATCH_GAMES if given.matches else 1
    wanted = [(game, name) for game, name in wanted if length == 1 or name in MATCH_BASELINES]
    if unknown := set(given.names) - {name for _, name in wanted}:
        parser.error(f"no such baseline: {', '.join(unknown)}")
    given.folder.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(given.folder):  # so that no path of one machine gets into a score
        for game, name in wanted:
            if name in given.names or not given.names:
                fraction = FRACTIONS[game].get(name, 1.0)
                how = {"fraction": fraction, "match_games": length, "workers": given.workers}
                report = score(game, seeds_of(name, game), **how)
                report.save(published_folder(game, length) / f"{name}.json")
                print(f"{game}: {name} scores {report.score:.3f}", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*no run to resume")
    main()
