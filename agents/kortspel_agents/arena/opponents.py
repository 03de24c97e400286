"""Reads a benchmark's `against`: single opponents, and line-ups of different ones."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from kortspel.engine.game import Game
from kortspel.engine.state import MAX_PLAYERS
from kortspel.errors import KortspelError, is_list
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.results import unused_name
from kortspel_agents.loading import resolve
from kortspel_agents.policies.scripted import Scripted, scripted_names


@dataclass(frozen=True)
class OtherSeats:
    """Those in the other seats for one result, in the order of play after the agent."""

    name: str
    seated: tuple[AgentCore, ...]
    lineup: tuple[str, ...]  # their names, or none if they are copies of a single opponent


class Against:
    def __init__(self, against: object, game: Game) -> None:
        bots = [Scripted(game, name) for name in scripted_names(game)]
        wanted = bots if against is None else against
        entries = wanted if is_list(wanted) else [wanted]
        # Held as lists, since `_identity` needs the objects in them to stay alive.
        self._entries = [list(entry) if is_list(entry) else entry for entry in entries]
        if not self._entries:
            raise KortspelError("The list of agents is empty.")
        self._game = game
        self._names: dict[object, str] = {}  # by `_identity`
        self.agents: dict[str, AgentCore] = {}
        self.table_size = self._table_size()
        # Single opponents come first, so that a line-up never takes their names.
        self._singles = {
            place: self._add(entry)
            for place, entry in enumerate(self._entries)
            if not is_list(entry)
        }
        self._lineups = [self._lineup(entry) if is_list(entry) else () for entry in self._entries]

    def _table_size(self) -> int | None:
        """The number of players that the line-ups need, if there are any."""
        sizes = sorted({len(entry) for entry in self._entries if is_list(entry)})
        if len(sizes) > 1:
            raise KortspelError(
                f"One line-up has {sizes[0]} opponents and another {sizes[-1]}. "
                "A benchmark has one number of players, so give each size a benchmark of its own."
            )
        if sizes and not 0 < sizes[0] < MAX_PLAYERS:
            raise KortspelError(f"A line-up has 1 to {MAX_PLAYERS - 1} opponents, not {sizes[0]}.")
        return sizes[0] + 1 if sizes else None

    def seated(self, num_players: int) -> list[OtherSeats]:
        """One for each entry, in order."""
        if (needed := self.table_size) not in (None, num_players):
            raise KortspelError(
                f"The line-up and the agent make {needed} players, not {num_players}. "
                "Name one opponent for each other seat, or leave out the number of players."
            )
        found: dict[str, OtherSeats] = {}
        for place, lineup in enumerate(self._lineups):
            name = unused_name(", ".join(lineup) or self._singles[place], found)
            names = lineup or (self._singles[place],) * (num_players - 1)
            found[name] = OtherSeats(name, tuple(self.agents[each] for each in names), lineup)
        return list(found.values())

    def _lineup(self, wanted: Sequence[object]) -> tuple[str, ...]:
        return tuple(self._names.get(_identity(each)) or self._add(each) for each in wanted)

    def _add(self, wanted: object) -> str:
        agent = resolve(wanted, self._game)
        name = unused_name(agent.name, self.agents)
        self.agents[name] = agent
        self._names.setdefault(_identity(wanted), name)
        return name


def _identity(wanted: object) -> object:
    """Equal for two mentions of one agent, which is then loaded once and asked once a turn."""
    return os.fspath(wanted) if isinstance(wanted, str | os.PathLike) else id(wanted)
