"""The description of a game's agents. Each game's package under `games/` fills one in."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Generic

from kortspel.engine.compiling import inlined
from kortspel.engine.game import Game, Seen, Setup, State
from kortspel.engine.layout import Encoding
from kortspel.engine.state import ViewRecord
from kortspel.registry import GAMES
from kortspel_agents.agent import AgentCore
from kortspel_agents.networks.architecture import Layered
from kortspel_agents.search.playouts import Search

HELD_OUT = "heldout-"  # how a name starts if no method may train, select or tune against it


@inlined
def _no_bot(number: int, view: ViewRecord, rng_key: int) -> int:
    return 0


@dataclass(frozen=True)
class Bots(Generic[Seen]):
    """Scripted agents. `choose` is compiled, and takes an index into `names` and a random key."""

    names: tuple[str, ...] = ()
    choose: Callable[[int, Seen, int], int] = _no_bot


@dataclass(frozen=True)
class FlatPlayouts(Generic[State, Seen]):
    """How the `search` baseline plays a game out. All but the budget are compiled functions."""

    budget: int  # deals per decision, unless the user says otherwise
    determinize: Callable[[State], None]  # deal the hidden cards around a view
    policy: Callable[[Seen], int]
    far_enough: Callable[[Seen, Seen], bool]  # given the views now and at the start
    value: Callable[[Seen, int], float]  # to a seat


@dataclass(frozen=True)
class Scenario:
    """One table of a suite."""

    name: str
    opponents: tuple[str, ...]  # one for each other seat, in the order of play after the agent
    deals: int  # each is played from every seat
    rules: dict[str, object] = field(default_factory=dict)  # those that are not the default

    @property
    def num_players(self) -> int:
        return len(self.opponents) + 1

    @property
    def held_out(self) -> bool:
        return any(name.startswith(HELD_OUT) for name in self.opponents)

    def games(self, fraction: float, match_games: int = 1) -> int:
        """The games to play. They are at least two deals, so that there is a spread."""
        deals = max(math.ceil(round(self.deals * fraction / match_games, 6)), 2)
        return deals * match_games * self.num_players


@dataclass(frozen=True)
class BestResponse:
    """A small game's way to find what a best response wins beyond the agent's own payoff.

    The mean of that gain over all tables is exact, and its mean over draws is unbiased.
    """

    num_tables: Callable[[Setup], int]
    positions_at_a_table: Callable[[Setup], int]  # about which the agent may be asked
    positions_on_a_draw: Callable[[Setup], int]
    at_table: Callable[[Setup, AgentCore, int, int], float]  # given its number, and a seed
    on_a_draw: Callable[[Setup, AgentCore, int, int], float]

    def positions(self, setup: Setup) -> int:
        return self.num_tables(setup) * self.positions_at_a_table(setup)


def duels(names: str, deals: int) -> list[Scenario]:
    return [Scenario(name, (name,), deals) for name in names.split()]


def table(name: str, opponents: str, deals: int, **rules: object) -> Scenario:
    return Scenario(name, tuple(opponents.split()), deals, rules)


@dataclass(frozen=True, kw_only=True)
class GameAgents(Generic[State, Seen]):
    """A game's agents. Without any, it still has `random` and the general networks."""

    baselines: Bots[Seen] = field(default_factory=Bots)  # the weakest first
    others: Mapping[str, Callable[[Game], AgentCore]] = field(default_factory=dict)  # by name
    flat_playouts: FlatPlayouts[State, Seen] | None = None  # for `search`
    search: type[Search] | None = None  # for `AGENT+search`, the exploiter and the coach
    best_response: BestResponse | None = None  # for `exploitability`
    networks: tuple[type[Layered], ...] = ()  # its own kinds
    critic_inputs: Encoding[State] | None = None  # for `all_seeing_critic`

    # The opponents of the suites. Published scores depend on their every move, so none may change.
    styles: Bots[Seen] = field(default_factory=Bots)
    trained_opponents: Mapping[str, Path] = field(default_factory=dict)
    suites: Mapping[str, tuple[Scenario, ...]] = field(default_factory=dict)
    track_steps: Mapping[str, int] = field(default_factory=dict)  # each track's budget
    published_scores: Path | None = None  # a folder with each baseline's score, or else its curve

    @property
    def population(self) -> list[str]:
        return [*self.styles.names, *self.trained_opponents]


def weights_beside(module: str) -> dict[str, Path]:
    """The checkpoints in the folder `weights` of a game's package, by name."""
    found = Path(module).with_name("weights").glob("*.safetensors")
    by_half = sorted(found, key=lambda path: (path.stem.startswith(HELD_OUT), path.stem))
    return {path.stem: path for path in by_half}


@cache
def agents_of(game: Game) -> GameAgents:
    """The game's package is imported only now."""
    package = GAMES[game.name].agents
    return import_module(package).AGENTS if package else GameAgents()
