"""The agents in the other seats, as a level has them play."""

from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kortspel import KortspelError, View
from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel.facade import core_of
from kortspel_agents import load
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.loading import built_in
from kortspel_agents.networks.sampling import sample_actions
from kortspel_agents.policies.searching import fit_for_playouts
from kortspel_agents.stored.checkpoint import FILE_NAME
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Guide, Level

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
        wanted = [name if level.is_users_own else built_in(name, setup.game) for name in seated]
        self._agents = [
            load(each, setup.game.name, **(own or UsersCode())._asdict()) for each in wanted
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

    def model(self, stand_in: AgentCore) -> AgentCore:
        """All the opponents as one agent, for the coach to play games out against.

        `stand_in` takes the place of any that is slow, or that would remember those games.
        """
        shared: dict[str, AgentCore] = {}
        for core in map(core_of, self._agents):
            shared.setdefault(core.name, core if fit_for_playouts(core) else stand_in)
        by_seat = [stand_in, *(shared[agent.name] for agent in self._agents)]
        return _Model(by_seat, self._lapses, self._guide)


class _Model(AgentCore):
    def __init__(self, by_seat: list[AgentCore], lapses: float, guide: Guide) -> None:
        super().__init__(by_seat[0].game, "the opponents")
        self._agents, self._lapses, self._guide = list(dict.fromkeys(by_seat)), lapses, guide
        self._number_by_seat = np.array([self._agents.index(agent) for agent in by_seat])

    def probabilities(self, turns: Turns) -> Numbers:
        numbers = self._number_by_seat[turns.views.seats]
        meant = np.empty((len(numbers), self.game.num_actions))
        for number in np.unique(numbers).tolist():
            rows = np.flatnonzero(numbers == number)
            meant[rows] = self._agents[number].probabilities(turns.take(rows))
        return (1 - self._lapses) * meant + self._lapses * self._guide.lapse_chances(meant)

    def choose(self, turns: Turns) -> Actions:
        return sample_actions(self.logits(turns), turns.views.legal, turns.rng_keys)


def _short(name: str) -> str:
    path = Path(name)
    return (path.parent.name if path.name == FILE_NAME else "") or path.stem or name
