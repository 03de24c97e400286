"""The suites. A released one never changes: a better one gets a new name."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from kortspel.engine import chance
from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, one_of
from kortspel_agents.agent import AgentCore
from kortspel_agents.loading import built_in
from kortspel_agents.population.catalogue import HELD_OUT
from kortspel_agents.trained import Trained


@dataclass(frozen=True)
class Scenario:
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


class Suite:
    """One game's part of a suite, with its opponents loaded."""

    def __init__(self, name: object, game: Game) -> None:
        self.name, self.game = one_of("suite", name, SUITES), game
        self._stream, by_game = SUITES[self.name]
        if game.name not in by_game:
            raise KortspelError(f"{self.name} has no scenarios of {game.title}.")
        self.scenarios = by_game[game.name]
        names = dict.fromkeys(name for each in self.scenarios for name in each.opponents)
        self.opponents = {name: built_in(name, game) for name in names}

    def setup(self, scenario: Scenario) -> Setup:
        return Setup.of(self.game, scenario.num_players, scenario.rules)

    def seated(self, scenario: Scenario) -> tuple[AgentCore, ...]:
        return tuple(self.opponents[name] for name in scenario.opponents)

    def seed(self, scenario: Scenario) -> int:
        """Each scenario has deals of its own, so that their luck averages out."""
        return int(chance.derive(self._stream, chance.SCORING, self.scenarios.index(scenario)))

    def digest(self) -> str:
        scenarios = [asdict(each) | {"seed": self.seed(each)} for each in self.scenarios]
        weights = {
            name: agent.checkpoint.digest()
            for name, agent in self.opponents.items()
            if isinstance(agent, Trained)
        }
        document = json.dumps([self.game.name, scenarios, weights], sort_keys=True)
        return hashlib.sha256(document.encode()).hexdigest()


def _duels(names: str, deals: int) -> list[Scenario]:
    return [Scenario(name, (name,), deals) for name in names.split()]


def _table(name: str, opponents: str, deals: int, **rules: object) -> Scenario:
    return Scenario(name, tuple(opponents.split()), deals, rules)


_BUS_V1 = (
    *_duels("greedy train-hasty train-patient train-careless train-novice pretrained", 4000),
    _table("train-three", "pretrained train-hasty", 1500),
    _table("train-four", "greedy pretrained train-patient", 1000),
    _table("train-six", "train-careless greedy train-novice train-hasty pretrained", 400),
    _table("train-stand-pat", "train-novice pretrained", 1500, stand_pat=True),
    _table("train-one-token", "pretrained greedy train-hasty", 1000, tokens=1, max_turns=2),
    *_duels("heldout-miser heldout-gambler heldout-collector heldout-reckoner", 4000),
    *_duels("heldout-amateur heldout-veteran", 4000),
    _table("heldout-three", "heldout-veteran heldout-gambler", 1500),
    _table("heldout-four", "heldout-reckoner heldout-veteran heldout-collector", 1000),
    _table(
        "heldout-six",
        "heldout-miser heldout-reckoner heldout-amateur heldout-gambler heldout-veteran",
        400,
    ),
    _table("heldout-stand-pat", "heldout-amateur heldout-veteran", 1500, stand_pat=True),
    _table(
        "heldout-one-token",
        "heldout-veteran heldout-miser heldout-gambler",
        1000,
        tokens=1,
        max_turns=2,
    ),
)

_BANKA_V1 = (
    *_duels("counter train-gambler train-fouler train-forgetful train-novice pretrained", 500),
    _table("train-three", "pretrained train-fouler", 200),
    _table("train-four", "counter pretrained train-novice", 100),
    _table("train-six", "train-gambler train-fouler train-forgetful counter pretrained", 50),
    _table("train-no-pounce", "train-novice pretrained", 200, pounce=False),
    _table("train-costly-pounce", "pretrained", 500, early_rate=0.25, early_penalty="card"),
    *_duels("heldout-raider heldout-sleepy heldout-planner heldout-trickster", 500),
    *_duels("heldout-amateur heldout-veteran", 500),
    _table("heldout-three", "heldout-veteran heldout-planner", 200),
    _table("heldout-four", "heldout-raider heldout-veteran heldout-amateur", 100),
    _table(
        "heldout-six",
        "heldout-sleepy heldout-planner heldout-trickster heldout-raider heldout-veteran",
        50,
    ),
    _table("heldout-no-pounce", "heldout-amateur heldout-veteran", 200, pounce=False),
    _table("heldout-costly-pounce", "heldout-veteran", 500, early_rate=0.25, early_penalty="card"),
)

# By name: the number of its stream of deals, and each game's scenarios.
SUITES: Mapping[str, tuple[int, Mapping[str, tuple[Scenario, ...]]]] = {
    "suite-v1": (1, {"stop_the_bus": _BUS_V1, "banka_baver": _BANKA_V1}),
}
