"""The description of a game, against which every interface is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from kortspel.engine.layout import Encoding
from kortspel.engine.state import MAX_PLAYERS, MIN_PLAYERS, Event, State, ViewRecord
from kortspel.errors import KortspelError, shown, whole_number
from kortspel.hints import check_options
from kortspel.registry import get_game

if TYPE_CHECKING:
    from kortspel.drawing.scene import Scene
    from kortspel.engine.view import View


def option(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, eq=False)
class Rules(Mapping[str, Any]):
    """A game's rule options, read by key or as attributes."""

    def checked(self, num_players: int) -> "Rules":
        """The same options in their plain types, or an error that names the bad one."""
        return self

    def write(self, view: np.void) -> None:
        """Put the options where compiled code reads them."""
        for name, value in self.items():
            view[name] = value

    def __getitem__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return (each.name for each in fields(self))

    def __len__(self) -> int:
        return len(fields(self))

    def __hash__(self) -> int:
        return hash(tuple(self.values()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Game:
    name: str
    title: str
    version: int = 0
    actions: tuple[str, ...]  # what each action means
    rules: type[Rules]
    state: np.dtype[np.void]
    view: type["View"]

    # Compiled functions
    deal: Callable[[State], None]  # lay out a new game from `state.seed`
    begin: Callable[[State], None]  # go from there to the first decision
    play: Callable[[State, int], bool]  # make a legal move; False if no share can have changed
    look: Callable[[State, int], ViewRecord]  # what a seat knows
    legal: Callable[[ViewRecord], int]  # the actions of the seat to act, as a bit set
    share: Callable[[ViewRecord, int], float]  # a seat's part of what is played for
    fill_in: Callable[[State], None]  # make up the secrets around a view, from `state.seed`

    encoders: Mapping[str, Encoding]
    whole_state: Encoding  # for centralised critics; it is handed the state, not a view

    position_keys: tuple[str, ...] = ()
    set_up: Callable[[np.void, Mapping[str, Any]], None] | None = None  # between deal and begin
    # Where seats choose at once: those who are yet to choose, in the order asked.
    choosing: Callable[[np.void], list[int]] | None = None
    # Where seats race: give the seat to act a measured time in place of a drawn one.
    time_move: Callable[[np.void, float], None] | None = None

    # The table as a view shows it, or with all cards open if the state is given too.
    scene: Callable[[Any, np.void | None], "Scene"] | None = None
    # If a move's events ended a round: how it ended, and how many of the events that covers.
    recap: Callable[["Scene", Sequence[Event]], tuple["Scene", int] | None] | None = None
    narrate: Callable[[Sequence[Event], Sequence[str]], list[str]] | None = None

    @property
    def num_actions(self) -> int:
        return len(self.actions)

    def check_version(self, stored: Any) -> None:
        if type(stored) is not int or stored != self.version:
            raise KortspelError(
                f"made for version {shown(stored)} of {self.title}, but this Kortspel has "
                f"version {self.version}."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return get_game, (self.name,)

    def __repr__(self) -> str:
        return f"<game {self.name}>"


@dataclass(frozen=True)
class Setup:
    """A game, a number of players and rule options, all checked."""

    game: Game
    num_players: int
    rules: Rules

    @classmethod
    def of(cls, game: Game, num_players: Any, options: Mapping[str, Any]) -> "Setup":
        num_players = whole_number("num_players", num_players, MIN_PLAYERS, MAX_PLAYERS)
        check_options(f"{game.title} rule option", options, list(game.rules()))
        return cls(game, num_players, game.rules(**options).checked(num_players))

    def blank_state(self) -> np.ndarray:
        """One table that knows its rules and awaits its deal."""
        states = np.zeros(1, self.game.state)
        view = states[0]["seen"]
        view["num_players"] = self.num_players
        self.rules.write(view)
        return states
