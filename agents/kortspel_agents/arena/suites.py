"""A suite's scenarios, with their opponents and deals. A better suite gets a new name."""

import hashlib
import json
from dataclasses import asdict

from kortspel.engine import chance
from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, one_of
from kortspel_agents.agent import AgentCore
from kortspel_agents.description import Scenario, agents_of
from kortspel_agents.loading import built_in
from kortspel_agents.policies.trained import Trained

_DEAL_STREAMS = {"suite-v1": 1}  # each suite has deals of its own


class Suite:
    """One game's part of a suite, with its opponents loaded."""

    def __init__(self, name: object, game: Game) -> None:
        self.name, self.game = one_of("suite", name, _DEAL_STREAMS), game
        self._stream, suites = _DEAL_STREAMS[self.name], agents_of(game).suites
        if self.name not in suites:
            raise KortspelError(f"{self.name} has no scenarios of {game.title}.")
        self.scenarios = suites[self.name]
        names = dict.fromkeys(name for each in self.scenarios for name in each.opponents)
        self.opponents = {name: built_in(name, game) for name in names}

    def setup(self, scenario: Scenario) -> Setup:
        return Setup.of(self.game, scenario.num_players, scenario.rules)

    def seated(self, scenario: Scenario) -> tuple[AgentCore, ...]:
        return tuple(self.opponents[name] for name in scenario.opponents)

    def seed(self, scenario: Scenario, stream: int | None = None) -> int:
        """Each scenario has deals of its own, so that their luck averages out."""
        stream = self._stream if stream is None else stream
        return int(chance.derive(stream, chance.SCORING, self.scenarios.index(scenario)))

    def digest(self) -> str:
        scenarios = [asdict(each) | {"seed": self.seed(each)} for each in self.scenarios]
        weights = {
            name: agent.checkpoint.digest()
            for name, agent in self.opponents.items()
            if isinstance(agent, Trained)
        }
        document = json.dumps([self.game.name, scenarios, weights], sort_keys=True)
        return hashlib.sha256(document.encode()).hexdigest()
