"""The score of a search that is told which opponent sits at each seat.

    python benchmarks/headroom.py [--game GAME] [--workers N]

It models the held-out opponents, so it breaks the protocol. It shows how much can still be won.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from manual import markdown, rewrite, with_reach

from kortspel.engine.game import get_game
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import AgentCore, Numbers, Turns
from kortspel_agents.arena.pairing import Pairing, play_pairings
from kortspel_agents.arena.score.comparison import published_baselines
from kortspel_agents.arena.score.scoring import mean_score
from kortspel_agents.arena.score.suite import Suite
from kortspel_agents.games.banka_baver.search import BankaSearch
from kortspel_agents.games.stop_the_bus.search import BusSearch
from kortspel_agents.loading import built_in
from kortspel_agents.policies.searching import Searching

POLICY = "pretrained-v1"
FRACTIONS = {"stop_the_bus": 0.03, "banka_baver": 0.08}


class Told:
    """Model 0 is the search's own policy, and the opponents follow."""

    def __init__(self, policy: AgentCore, opponents: Sequence[AgentCore]) -> None:
        self._others = list(dict.fromkeys(opponents))
        self._to_the_left = np.array([0, *(1 + self._others.index(each) for each in opponents)])
        super().__init__(policy, None, self.usual_budget)
        self.remembers = False

    def other_models(self) -> list[AgentCore]:
        return self._others

    def certainties(self, views: ViewBatch) -> Numbers:
        """Log weights by view, seat and model."""
        seats = len(self._to_the_left)
        seated = self._to_the_left[(np.arange(seats) - views.seats[:, None]) % seats]
        return np.where(seated[..., None] == np.arange(len(self.models)), 0, -np.inf)


class ToldBus(Told, BusSearch):
    def log_priors(self, views: ViewBatch, seats: int) -> Numbers:
        return self.certainties(views)


class ToldBanka(Told, BankaSearch):
    def _weigh_models(self, turns: Turns) -> Numbers:
        return self.certainties(turns.views)


class ToldAgent(Searching):
    def __init__(self, policy: AgentCore, opponents: Sequence[AgentCore]) -> None:
        kind = ToldBus if policy.game.name == "stop_the_bus" else ToldBanka
        self._told = kind(policy, opponents)
        super().__init__(policy, None, "told")

    def forget(self) -> None:
        self.search = self._told


def told_score(game: str, workers: int) -> object:
    suite = Suite("suite-v1", get_game(game))
    policy, matches = built_in(POLICY, suite.game), []
    for each in suite.scenarios:
        seated, games = suite.seated(each), each.games(FRACTIONS[game])
        agent = ToldAgent(policy, seated)
        matches.append(Pairing(suite.setup(each), agent, seated, suite.seed(each), games))
    won = [[] for _ in matches]
    for index, _, outcomes in play_pairings(matches, workers, None, None):
        won[index].append(outcomes.won)
    return mean_score([np.concatenate(batches)[None] for batches in won])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=FRACTIONS, help="by default both")
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    for game in [given.game] if given.game else FRACTIONS:
        told = told_score(game, given.workers)
        lead = told.score - published_baselines(game)[POLICY].score
        head = ["Share of the suite's deals", "Score", f"Lead over `{POLICY}`"]
        row = [f"{FRACTIONS[game]:.0%}", with_reach(told), f"{lead:.3f}"]
        rewrite(f"headroom {game}", markdown(head, [row]))


if __name__ == "__main__":
    main()
