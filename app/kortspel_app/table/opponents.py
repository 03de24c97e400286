"""The agents in the other seats, as a level has them play."""

from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kortspel import KortspelError, View
from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel_agents import load
from kortspel_agents.stored.checkpoint import FILE_NAME
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Level

_ANIMALS = (
    *("Otter", "Lynx", "Elk", "Fox", "Owl", "Hare", "Seal", "Wolf"),
    *("Bear", "Raven", "Stoat", "Crane", "Pike", "Heron", "Mole"),
)


class UsersCode(NamedTuple):
    """What the command line names for checkpoints that were trained with it."""

    encoder: str | None = None
    network: list[str] | None = None


class SeatedAgents:
    """Seats 1 and up."""

    def __init__(self, setup: Setup, level: Level, own: UsersCode | None = None) -> None:
        seats, named = setup.num_players - 1, len(level.agents)
        if named > seats:
            raise KortspelError(f"{named} opponents need --players {named + 1}.")
        seated = list(islice(cycle(level.agents), seats))
        self._agents = [
            load(name, setup.game.name, **(own or UsersCode())._asdict()) for name in seated
        ]
        self._guide = GUIDES[setup.game.name]
        self._lapses = level.lapses
        self.names = list(_ANIMALS[:seats])
        if level.is_users_own:
            self.names = [f"{_short(name)} {seat}" for seat, name in enumerate(seated, 1)]

    def reset(self, game_seed: int) -> None:
        for place, agent in enumerate(self._agents):
            agent.reset(int(chance.derive(game_seed, chance.AGENT, place)))
        self._rng = np.random.default_rng(game_seed)

    def act(self, view: View) -> int:
        meant = self._agents[view.seat - 1].act(view)
        if self._rng.random() < self._lapses:
            return self._guide.lapse(view, meant, self._rng)
        return meant


def _short(name: str) -> str:
    path = Path(name)
    return (path.parent.name if path.name == FILE_NAME else "") or path.stem or name
