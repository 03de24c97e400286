"""The games, and their ids in PettingZoo's and Gymnasium's registries."""

import re
import unicodedata
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium
import pettingzoo

from kortspel.errors import unknown


class Entry(NamedTuple):
    package: str  # whose `game.py` has GAME
    agents: str | None = None  # the package that has AGENTS
    parallel: bool = False


GAMES = {
    "stop_the_bus": Entry("kortspel.stop_the_bus", "kortspel_agents.games.stop_the_bus"),
    "banka_baver": Entry(
        "kortspel.banka_baver", "kortspel_agents.games.banka_baver", parallel=True
    ),
    "minibus": Entry("kortspel.minibus", "kortspel_agents.games.minibus"),
}


def game_name(typed: object) -> str:
    """The registered name for a game as people type it, such as "Banka bäver"."""
    if isinstance(typed, str):
        letters = re.sub(r"[\s_\-\u0300-\u036f]", "", unicodedata.normalize("NFKD", typed))
        for name in GAMES:
            if letters.casefold() == name.replace("_", ""):
                return name
    raise unknown("game", typed, GAMES)


def load_game(typed: object) -> Any:
    """A game's description, by its name. The game's package is imported only now."""
    return import_module(GAMES[game_name(typed)].package + ".game").GAME


def register_ids() -> None:
    for name, entry in GAMES.items():
        gymnasium.register(
            f"kortspel/{name.title().replace('_', '')}-v0",
            entry_point="kortspel_agents.interfaces.single:SeatEnv",
            vector_entry_point="kortspel_agents.interfaces.vector:SeatVectorEnv",
            kwargs={"game": name},
            # The envs keep call order themselves, and a wrapper would hide action_masks().
            order_enforce=False,
            disable_env_checker=True,
        )
        if hasattr(pettingzoo, "register"):  # PettingZoo 1.26 has no registry
            zoo_id = f"kortspel/{name}-v0"
            pettingzoo.register("aec", zoo_id, entry_point=f"{entry.package}:env")
            if entry.parallel:
                pettingzoo.register("parallel", zoo_id, entry_point=f"{entry.package}:parallel_env")
