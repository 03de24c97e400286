"""The description of a game, against which every interface is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from kortspel.drawing.scene import Frame, Lesson, Scene
from kortspel.engine.events import Event, EventKind
from kortspel.engine.layout import Encoding
from kortspel.engine.options import RuleOptions
from kortspel.engine.sets import ActionSet
from kortspel.engine.state import MAX_PLAYERS, MIN_PLAYERS, USUAL_PLAYERS, StateRecord, ViewRecord
from kortspel.engine.structs import Structs
from kortspel.engine.view import View
from kortspel.errors import KortspelError, check_options, short_repr, whole_number
from kortspel.registry import load_game

# A game's own types are checked where it is described. Code for all games leaves them out.
State = TypeVar("State", bound=StateRecord, default=Any)
Seen = TypeVar("Seen", bound=ViewRecord, default=Any)
Options = TypeVar("Options", bound=RuleOptions, default=Any)
PublicView = TypeVar("PublicView", bound=View, default=Any)

# What there is to see: a seat's view, and the state too if all cards are to lie open.
Sight = tuple[PublicView, State | None]
Teller = Callable[
    [Sight[PublicView, State] | None, Sight[PublicView, State], Sequence[Event], Sequence[str]],
    list[Frame],
]


@dataclass(frozen=True, eq=False, kw_only=True)
class Game(Generic[State, Seen, Options, PublicView]):
    name: str
    title: str
    version: int = 0
    max_players: int = MAX_PLAYERS
    actions: tuple[str, ...]  # what each action means
    event_kinds: tuple[EventKind, ...] = ()
    rules: type[Options]
    state: type[State]
    view: type[PublicView]

    # Compiled functions
    deal: Callable[[State], None]  # lay out a new game from `state.seed`
    begin: Callable[[State], None]  # go from there to the first decision
    step: Callable[[State, int], bool]  # make a legal move; False if no share can have changed
    observe: Callable[[State, int], Seen]  # what a seat knows
    legal_action_mask: Callable[[Seen], ActionSet]  # of the seat to act
    pot_share: Callable[[Seen, int], float]  # a seat's part of what is played for
    resample: Callable[[State], None]  # deal the hidden cards around a view, from `state.seed`

    encoders: Mapping[str, Encoding[Seen]]
    whole_state: Encoding[State]  # for centralised critics

    write_rules: Callable[[Options, Seen], None] | None = None  # for compiled code to read
    position_keys: tuple[str, ...] = ()
    set_up: Callable[[State, Mapping[str, object]], None] | None = None  # between deal and begin
    # Where seats choose at once: those who are yet to choose, in the order asked.
    choosing: Callable[[Seen], list[int]] | None = None
    # Where seats race: give the seat to act a measured time in place of a drawn one.
    time_move: Callable[[State, float], None] | None = None

    # The table as a view shows it, or with all cards open if the state is given too.
    scene: Callable[[PublicView, State | None], Scene] | None = None
    # A move as frames, from the table before it (None at the start) and after it, its events
    # and the players' names. The last frame is of the table as it now stands.
    tell: Teller[PublicView, State] | None = None
    # For readers of plain text: a legal move, all that a view knows, and the rules.
    name_move: Callable[[PublicView, int], str] | None = None
    describe: Callable[[PublicView], list[str]] | None = None  # line by line
    rules_text: Callable[[Options], list[str]] | None = None  # paragraph by paragraph
    # The rules in pieces, for the browser table to teach.
    lessons: Callable[["Setup"], list[Lesson]] | None = None

    @property
    def num_actions(self) -> int:
        return len(self.actions)

    @property
    def usual_players(self) -> int:
        return min(USUAL_PLAYERS, self.max_players)

    @property
    def view_dtype(self) -> np.dtype[np.void]:
        return self.state.dtype["seen"]

    def check_rule_names(self, options: Mapping[str, object]) -> None:
        check_options(f"{self.title} rule option", options, list(self.rules()))

    def check_version(self, stored: object) -> None:
        if type(stored) is not int or stored != self.version:
            raise KortspelError(
                f"made for version {short_repr(stored)} of {self.title}, but this Kortspel has "
                f"version {self.version}."
            )

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return get_game, (self.name,)

    def __repr__(self) -> str:
        return f"<game {self.name}>"


def get_game(typed: object) -> Game:
    """The game with that name, as people type it."""
    game: Game = load_game(typed)
    return game


@dataclass(frozen=True)
class Setup:
    """A game, a number of players and rule options, all checked."""

    game: Game
    num_players: int
    rules: RuleOptions

    @classmethod
    def of(cls, game: Game, num_players: object, options: Mapping[str, object]) -> "Setup":
        players = whole_number("num_players", num_players, MIN_PLAYERS, MAX_PLAYERS)
        if players > game.max_players:
            raise KortspelError(f"{game.title} seats {game.max_players} players, not {players}.")
        game.check_rule_names(options)
        return cls(game, players, game.rules(**options).checked(players))

    def blank_state(self) -> NDArray[np.void]:
        """One table that knows its rules and awaits its deal."""
        states = np.zeros(1, self.game.state.dtype)
        view = Structs(self.game.state, states)[0].seen
        view.num_players = self.num_players
        if self.game.write_rules:
            self.game.write_rules(self.rules, view)
        return states
