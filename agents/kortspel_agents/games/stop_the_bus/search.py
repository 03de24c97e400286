"""A local best response (Lisý and Bowling, 2016) for Stop the Bus.

Every action is played out to the showdown, on hands that the opponents' moves make likely.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kortspel.cards import ALL_CARDS
from kortspel.engine.compiling import inlined
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Rows
from kortspel.stop_the_bus.state import BusView
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.games.stop_the_bus.beliefs import BusBeliefs, CardSets, evidence_of_last_rounds
from kortspel_agents.policies.scripted import Scripted
from kortspel_agents.search.determinizations import Determinizations, Seating
from kortspel_agents.search.playouts import Beliefs, Search, in_parts

_GUESSES_PER_DEAL, _FEWEST_GUESSES, _MOST_GUESSES = 4, 64, 4096
_GUESSES_AT_ONCE = 2**18
LAPS_AHEAD = 20  # after which a round that nobody stops counts as even


@inlined
def _far_enough(view: BusView, start: BusView) -> bool:
    drags_on = view.turns > start.turns + LAPS_AHEAD * view.num_players
    return view.round_start != start.round_start or drags_on


class StrongestLast(AgentCore):
    """An agent that makes the strongest swap before a showdown, and else plays as `earlier`."""

    def __init__(self, like: AgentCore, earlier: Callable[[Turns], Actions]) -> None:
        super().__init__(like.game, like.name)
        self._greedy, self._earlier = Scripted(like.game, "greedy"), earlier

    def choose(self, turns: Turns) -> Actions:
        records = turns.views.records
        playing, stopper = records["playing"], records["stopper"]
        to_the_left = playing & -(2 << turns.views.seats)
        later = np.where(to_the_left, to_the_left, playing)
        is_last = (stopper != NOBODY) & (later & -later == np.int64(1) << np.maximum(stopper, 0))
        if not is_last.any():
            return self._earlier(turns)
        actions = self._greedy.choose(turns)
        if len(rows := np.flatnonzero(~is_last)):
            actions[rows] = self._earlier(turns.take(rows))
        return actions


class BusSearch(Search):
    usual_budget, first_stage, growth = 256, 12, 2
    spread, margin, trust = 2.0, 1.3, 0.03

    def __init__(self, policy: AgentCore, target: AgentCore | None, budget: int) -> None:
        super().__init__(policy, target, budget)
        own = StrongestLast(policy, policy.choose)
        self._agents = [*self.models, own] if target else [own, *self.models[1:]]
        self._own_number = self._agents.index(own)
        self._guesses = min(max(_GUESSES_PER_DEAL * budget, _FEWEST_GUESSES), _MOST_GUESSES)

    def other_models(self) -> list[AgentCore]:
        return [Scripted(self.policy.game, name) for name in ("greedy", "random")]

    def choose(self, turns: Turns) -> Actions:
        return StrongestLast(self.policy, super().choose).choose(turns)

    def beliefs(self, turns: Turns) -> Iterator[tuple[Rows, Beliefs]]:
        guesses = self._guesses * turns.views.records["num_players"].astype(np.intp)
        for rows in in_parts(np.arange(len(guesses)), guesses, _GUESSES_AT_ONCE):
            yield rows, BusBeliefs(self, some := turns.take(rows), self._guesses, self.decks(some))

    def evidence(self, last: Turns) -> Numbers:
        return evidence_of_last_rounds(self, last)

    def decks(self, turns: Turns) -> CardSets | int:
        return ALL_CARDS

    def play_out(self, games: Determinizations, first_moves: Actions, seated: Seating) -> None:
        seated[np.arange(len(games)), games.viewers] = self._own_number
        games.play_on(first_moves, self._agents, seated, _far_enough)

    def play_true_deal(
        self,
        games: Determinizations,
        first_moves: Actions,
        agents: Sequence[AgentCore],
        seated: Seating,
    ) -> int:
        agents = [
            each if isinstance(each, Scripted) else StrongestLast(each, each.choose)
            for each in agents
        ]
        return games.play_on(first_moves, agents, seated, _far_enough)

    def outcomes(self, games: Determinizations) -> Numbers:
        """The tokens that an opponent loses on average, less the viewer's own."""
        lost = tokens_lost(games)
        own = lost[np.arange(len(games)), games.viewers]
        opponents = np.bitwise_count(games.real.records["playing"])[games.sources] - 1
        return np.asarray((lost.sum(axis=1) - own) / opponents - own)


def tokens_lost(games: Determinizations) -> Numbers:
    """The tokens lost since the playout began, by game and seat."""
    return np.asarray(games.real.records["tokens"][games.sources] - games.public("tokens"), float)
