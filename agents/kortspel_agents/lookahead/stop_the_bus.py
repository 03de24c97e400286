"""A local best response (Lisý and Bowling, 2016) for Stop the Bus.

Every action is played out to the showdown, on hands that the rivals' moves make likely.
"""

from collections.abc import Callable

import numpy as np

from kortspel.engine.compiling import inlined
from kortspel.engine.state import NOBODY
from kortspel.stop_the_bus.state import BusView
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.baselines.scripted import Scripted
from kortspel_agents.lookahead.bus_beliefs import Beliefs
from kortspel_agents.lookahead.imagining import Imagined, Seating
from kortspel_agents.lookahead.planning import Planner, in_parts, some_turns

_GUESSES_PER_DEAL, _FEWEST_GUESSES, _MOST_GUESSES = 4, 64, 4096
_GUESSES_AT_ONCE = 2**18
_LAPS_AHEAD = 20  # after which a round that nobody stops counts as even


@inlined
def _far_enough(view: BusView, start: BusView) -> bool:
    drags_on = view.turns > start.turns + _LAPS_AHEAD * view.num_players
    return view.round_start != start.round_start or drags_on


class _StrongestLast(AgentCore):
    """With the showdown next, the strongest swap is best. `earlier` makes the other moves."""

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
            actions[rows] = self._earlier(some_turns(turns, rows))
        return actions


class Search(Planner):
    usual_budget, first_heat, growth = 256, 12, 2
    spread, margin, trust = 2.0, 1.3, 0.03

    def __init__(self, policy: AgentCore, target: AgentCore | None, budget: int) -> None:
        super().__init__(policy, target, budget)
        own = _StrongestLast(policy, policy.choose)
        self._agents = [target, own] if target else [own, *self.models[1:]]
        self._own_number = self._agents.index(own)
        self._guesses = min(max(_GUESSES_PER_DEAL * budget, _FEWEST_GUESSES), _MOST_GUESSES)

    def other_models(self) -> list[AgentCore]:
        return [Scripted(self.policy.game, name) for name in ("greedy", "random")]

    def choose(self, turns: Turns) -> Actions:
        return _StrongestLast(self.policy, self._search).choose(turns)

    def _search(self, turns: Turns) -> Actions:
        rows, actions = np.arange(len(turns.views)), []
        guesses = self._guesses * turns.views.records["num_players"].astype(np.intp)
        for part in in_parts(rows, guesses, _GUESSES_AT_ONCE):
            some = some_turns(turns, part)
            actions.append(self.race(some, Beliefs(self, some, self._guesses).deal))
        return np.concatenate(actions)

    def outcomes(self, games: Imagined, first_moves: Actions, seated: Seating) -> Numbers:
        """The tokens that a rival loses on average, less the viewer's own."""
        each, seats = np.arange(len(games)), seated.shape[1]
        seated[each, games.viewers] = self._own_number
        games.play_on(first_moves, self._agents, seated, _far_enough)
        before = games.real.records
        lost = before["tokens"][games.sources, :seats] - games.public("tokens")[:, :seats]
        own, rivals = lost[each, games.viewers], np.bitwise_count(before["playing"]) - 1
        return np.asarray((lost.sum(axis=1) - own) / rivals[games.sources] - own)
