"""A suite's scenarios with their opponents and deals, and the tracks of its protocol."""

import hashlib
import json
from dataclasses import asdict

from kortspel.engine import chance
from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, one_of
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.pairing import checked_match_games
from kortspel_agents.description import Scenario, agents_of
from kortspel_agents.loading import built_in
from kortspel_agents.policies.trained import Trained

_DEAL_STREAMS = {"suite-v1": 1}  # each suite has deals of its own


class Suite:
    """One game's part of a suite, with its opponents loaded."""

    def __init__(self, name: object, game: Game, match_games: int = 1) -> None:
        self.match_games = checked_match_games(match_games)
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
        """The seed of a scenario. Each has deals of its own, so that their luck averages out."""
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


_BY_ENCODER = {
    "features": "features",
    "features-v1": "features",
    "features-v2": "features",
    "cards-v1": "bare cards",
    "compact": "bare cards",
    "events": "memory",
}


def track_of(agent: AgentCore) -> str | None:
    """The track of a checkpoint that is known to keep a track's rules and budget, or None."""
    if not isinstance(agent, Trained):
        return None
    checkpoint = agent.checkpoint
    track, steps = _BY_ENCODER.get(checkpoint.encoder.name), checkpoint.total_steps
    if track is None or steps is None or checkpoint.met_held_out:
        return None
    overrun = max(checkpoint.training.last_rollout - 1, 0)
    return track if steps - overrun <= agents_of(agent.game).track_steps[track] else None
