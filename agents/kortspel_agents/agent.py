"""What every agent is: something that chooses for a batch of views."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import DRAW_LIMIT
from kortspel.engine.game import Game, Setup
from kortspel.engine.memory import Origin
from kortspel.engine.options import RuleOptions
from kortspel.engine.view import View
from kortspel.engine.views import ViewBatch, Views
from kortspel.errors import KortspelError, checked_seed, is_list
from kortspel.facade import Facade
from kortspel.user_code import digest_of

Actions = NDArray[np.int64]
Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
NOT_SCRIPTED = -1
COPIES, ONE_RUN = "are copies of one agent", "come from one run, or from runs with one seed"


@dataclass(frozen=True)
class Turns:
    """Decisions that wait for one agent."""

    views: ViewBatch
    rng_keys: NDArray[np.int64]  # a stream of chance for each

    def take(self, rows: NDArray[np.intp]) -> "Turns":
        return Turns(self.views.take(rows), self.rng_keys[rows])


class ChoiceError(KortspelError):
    """An agent failed at one of its turns."""

    def __init__(self, message: str, turn: int = 0) -> None:
        super().__init__(message)
        self.turn = turn


def check_finite(name: str, what: str, numbers: NDArray[np.floating], views: ViewBatch) -> None:
    """Compiled code checks nothing, so each number from a network passes through here first."""
    if not (finite := np.isfinite(numbers)).all():
        turn = int(finite.reshape(len(views), -1).all(axis=1).argmin())
        raise ChoiceError(
            f"Agent {name} gave NaN or infinity as {what}, for {views[turn]!r}.", turn
        )


def check_logits(name: str, logits: NDArray[np.floating], views: ViewBatch) -> None:
    """An illegal action may have any, and minus infinity rules out a legal one."""
    if not np.isfinite(logits).all():
        check_finite(name, "logits", np.where(views.masks(), logits, -np.inf).max(axis=1), views)


def normalised(name: str, probabilities: Numbers, views: ViewBatch) -> Numbers:
    """A user's probabilities, without those of illegal actions and scaled to add up to 1."""
    legal = np.where(views.masks(), probabilities, 0.0)
    check_finite(name, "a probability", legal, views)
    totals = legal.sum(axis=1, keepdims=True)
    for problem, rows in (
        ("a negative probability", (legal < 0).any(axis=1)),
        ("probability 0 to every legal action", totals[:, 0] == 0),
    ):
        for turn in np.flatnonzero(rows)[:1]:
            raise ChoiceError(f"Agent {name} gave {problem}, for {views[turn]!r}.", turn)
    return np.asarray(legal / totals)


class AgentCore:
    """An agent as the envs and the arena use it. It is never handed an empty batch."""

    script = NOT_SCRIPTED  # else its number in the game's compiled loop
    tables_at_once = 2048
    asked_last = False  # whether a call costs so much that all its tables should wait for one
    remembers = False  # whether it must be shown a seat's decisions in order, and no others
    ignores_seat = False  # whether it is known to play alike whatever its seat's number
    is_users_code = False  # whether it could keep notes from one game for another
    hears_results = False  # whether it has a `game_over`
    deterministic = False  # whether it plays its likeliest move, if it has probabilities
    own_rules: RuleOptions | None = None  # those that it was trained under, if they are known
    own_sizes: tuple[int, ...] = ()  # likewise, its numbers of players

    def __init__(self, game: Game, name: str) -> None:
        self.game = game
        self.name = name
        self._rules_met: frozenset[RuleOptions] = frozenset()

    def choose(self, turns: Turns) -> Actions:
        """Legal actions, one per turn."""
        raise NotImplementedError

    def probabilities(self, turns: Turns) -> Numbers:
        return np.eye(self.game.num_actions)[self.choose(turns)]

    def logits(self, turns: Turns) -> NDArray[np.float32]:
        """The logarithms of the legal actions' odds."""
        return np.log(self.probabilities(turns) + 1e-300).astype(np.float32)

    def values(self, views: ViewBatch) -> Numbers:
        raise KortspelError(f"{self.name} has no critic, so it gives no values.")

    def action_values(self, turns: Turns) -> tuple[Numbers, Numbers]:
        raise KortspelError(
            f'{self.name} gives no action values. A checkpoint does with "+search" after its name.'
        )

    def game_over(self, last: Turns, payoffs: Numbers) -> None:
        """Take note of how some games ended for the seats that it played."""

    def members(self) -> dict["AgentCore", float]:
        """The agents that may take its seat for a game, with their chances."""
        return {self: 1.0}

    def check_setup(self, setup: Setup) -> None:
        """Refuse rules under which it cannot play."""

    def warn_of_other_rules(self, setup: Setup) -> None:
        """Outside a measurement there is no report to name other rules, so a warning does."""
        if setup.rules not in self._rules_met:
            self.check_setup(setup)
            self._rules_met |= {setup.rules}
            if own := self._rules_unlike(setup.rules):
                changes = (f"{key}={setup.rules[key]!r} (its own: {own[key]!r})" for key in own)
                message = f"{self.name} plays under other rules: {', '.join(changes)}."
                warnings.warn(message, stacklevel=5)

    def facts_at(self, setup: Setup) -> dict[str, object]:
        """The agent's provenance, and whatever it was trained with that this setup lacks."""
        own = self._rules_unlike(setup.rules)
        if self.own_sizes and setup.num_players not in self.own_sizes:
            own["num_players"] = self.own_sizes
        own = {
            key: list(value) if isinstance(value, tuple) else value for key, value in own.items()
        }
        return self.provenance() | ({"trained_with": own} if own else {})

    def _rules_unlike(self, rules: RuleOptions) -> dict[str, object]:
        return {key: own for key, own in (self.own_rules or {}).items() if own != rules[key]}

    def users_objects(self) -> list[object]:
        """The user's own objects and functions that it plays by, which outlive a measurement."""
        return []

    def provenance(self) -> dict[str, object]:
        """What, beside its name, is needed to repeat its results."""
        return {}

    def lineage(self) -> dict[str, object]:
        """The steps and the checkpoints that the agent has learnt from, where they are known."""
        return {}

    def method(self) -> dict[str, object]:
        """What the seeds of one method have in common."""
        return {"kind": self.name}

    def origins(self) -> dict[str, object]:
        """What no two seeds have in common, by the way to say that two agents do."""
        if own := self.users_objects():
            return {COPIES: tuple(map(digest_of, own)), "are one object": tuple(map(id, own))}
        return {COPIES: self.name}

    def fresh_copy(self) -> Self:
        """A copy that remembers no game."""
        twin = copy.copy(self)
        twin.forget()
        return twin

    def forget(self) -> None:
        """Take new, blank memories. A copy's original keeps the old ones."""


def members_of_all(agents: Iterable[AgentCore]) -> tuple[list[AgentCore], list[float]]:
    """The agents with each mixture replaced by its members, and each one's chance within it."""
    pairs = [pair for agent in agents for pair in agent.members().items()]
    return [member for member, _ in pairs], [chance for _, chance in pairs]


class Agent(Facade[AgentCore]):
    """Get one from `load`, `from_policy` or `mixture`. Each method takes a view or a batch."""

    def __init__(self, core: AgentCore, seed: int | None = None) -> None:
        super().__init__(core)
        self._origin = Origin()  # for views that no longer know their table
        self._restarts = 0
        self._latest_moves: dict[tuple[int, int, int], int] = {}  # by origin, table and seat
        self.reset(seed)

    @property
    def name(self) -> str:
        """The name that reports show."""
        return self._core.name

    @name.setter
    def name(self, name: str) -> None:
        self._core.name = name

    def reset(self, seed: int | None = None) -> None:
        """Seed the choices of `act`. An agent that is playing just one table forgets that game."""
        self._rng = np.random.default_rng(checked_seed(seed))
        if len({place[:2] for place in self._latest_moves}) == 1:
            self._restarts += 1
        self._latest_moves = {}

    @overload
    def act(self, view: View) -> int: ...
    @overload
    def act(self, view: Views[View]) -> Actions: ...
    def act(self, view: View | Views[View]) -> int | Actions:
        """A legal action, or an array of them. The view must be of the seat to act."""
        turns = self._turns(view)
        actions = self._core.choose(turns) if len(turns.views) else np.empty(0, np.int64)
        return actions if isinstance(view, Views) else int(actions[0])

    def probabilities(self, view: View | Views[View]) -> Numbers:
        """Each action's probability. An agent that cannot tell gives 1 to one that it chose."""
        turns = self._turns(view)
        if not len(turns.views):
            return np.empty((0, self._core.game.num_actions))
        found = self._core.probabilities(turns)
        return found if isinstance(view, Views) else found.reshape(-1)

    @overload
    def values(self, view: View) -> float: ...
    @overload
    def values(self, view: Views[View]) -> Numbers: ...
    def values(self, view: View | Views[View]) -> float | Numbers:
        """The return that the agent's critic expects for the viewer, as it was trained."""
        views = self._views(view)
        values = self._core.values(views) if len(views) else np.empty(0)
        return values if isinstance(view, Views) else float(values[0])

    def action_values(self, view: View | Views[View]) -> tuple[Numbers, Numbers]:
        """For an agent with "+search": each action's mean outcome, and its standard error.

        Every legal action is played out on the whole budget of deals, and higher is better for the
        viewer. Both arrays have a column for each action, with NaN for an illegal one.
        """
        turns = self._turns(view)
        none = np.empty((0, self._core.game.num_actions))
        means, errors = self._core.action_values(turns) if len(turns.views) else (none, none)
        return (means, errors) if isinstance(view, Views) else (means[0], errors[0])

    def _views(self, given: object) -> ViewBatch:
        views = ViewBatch.of(given, self._core.game)
        for setup in views.setups:
            self._core.warn_of_other_rules(setup)
        if isinstance(given, Views) or not self._core.remembers:
            return views if views.origin else replace(views, origin=self._origin)
        return self._placed(views)

    def _placed(self, view: ViewBatch) -> ViewBatch:
        """The view, marked with the table and the game whose memory the agent is to use."""
        seat, move = int(view.seats[0]), int(view.records["moves"][0])
        place = id(view.origin), int(view.tables[0]), seat
        if not view.origin and move < self._latest_moves.get(place, 0):
            raise KortspelError(
                f"{self.name} has a memory, and this view is earlier than the last one. A copied "
                "or pickled view does not tell its table, so load an agent for each env, and call "
                "its reset() before each game."
            )
        self._latest_moves[place] = move
        games = view.games + (self._restarts << 32)
        return replace(view, origin=view.origin or self._origin, games=games)

    def _turns(self, given: object) -> Turns:
        views = self._views(given)
        if not views.legal.all():
            seat = views.seats[views.legal.argmin()]
            raise KortspelError(f"player_{seat} is not to act, so there is nothing to choose.")
        return Turns(views, self._rng.integers(DRAW_LIMIT, size=len(views)))

    def __repr__(self) -> str:
        return f"<agent {self.name} for {self._core.game.title}>"


def held_out_behind(agents: Iterable[AgentCore]) -> tuple[str, ...]:
    """The held-out opponents that these agents are, or have learnt from."""
    marks = (agent.provenance().get("met_held_out") for agent in agents)
    return tuple(sorted({str(name) for mark in marks if is_list(mark) for name in mark}))
