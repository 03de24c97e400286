"""Banka bäver a few windows ahead, closed by the critic.

Nothing is private, so dealing the unshown cards anew is exact. The models are weighed as the game
goes, by the choices that each rival is seen to make.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kortspel.banka_baver import events
from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT, open_window
from kortspel.banka_baver.state import BankaState, BankaView
from kortspel.engine import chance
from kortspel.engine.compiling import kernel
from kortspel.engine.events import kind_of, logged, oldest_logged, seat_of, since_last_decision
from kortspel.engine.memory import Memories
from kortspel.engine.state import MAX_PLAYERS, NOBODY
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.lookahead.imagining import Flags, Imagined, as_if_to_act, seeds_for
from kortspel_agents.lookahead.planning import (
    Planner,
    drawn_by_weight,
    each_action,
    in_parts,
    means,
)
from kortspel_agents.states import States

_WINDOWS_AHEAD = 8
_WORTH = 300  # of a whole game, against the logarithm of the policy's chance
_LEAST_CHANCE = 1e-5  # of an action that is tried
_DOUBT = 0.02
_FADING = 0.99  # of the evidence at each window, so that a rival may change its ways
_WAITED_OR_POUNCED = 3
_SLAPS, _POUNCES = (
    (events.SLAPS, events.SLAPS_WRONGLY),
    (events.POUNCES_ON_TIME, events.POUNCES_EARLY),
)
_LAYS, _TAKES = events.LAYS, events.TAKES


@cache
def _kernels() -> tuple[Callable[..., None], Callable[..., None]]:
    def reopen_windows(states: Array[BankaState]) -> None:
        """Those who chose before the viewer did so in secret, so they choose again."""
        for row in range(len(states)):
            open_window(states[row].seen)

    def read_choices(views: Array[BankaView], choices: NDArray[np.int64]) -> None:
        """In the viewer's last window. A pounce never shows if the pile is taken first."""
        for i in range(len(views)):
            view, cards = views[i], 0
            for index in range(
                max(since_last_decision(view), oldest_logged(view)), view.num_events
            ):
                event = logged(view, index)
                kind, seat = kind_of(event), seat_of(event)
                cards += kind == _LAYS
                if kind in _SLAPS and cards == 0:
                    choices[i, seat] = SLAP
                elif kind in _POUNCES and cards == 1:
                    choices[i, seat] = POUNCE
                elif kind == _TAKES and cards == 0:
                    for other in range(view.num_players):
                        if choices[i, other] == WAIT:
                            choices[i, other] = _WAITED_OR_POUNCED

    return kernel(reopen_windows), kernel(read_choices)


class Search(Planner):
    usual_budget = 24

    def __init__(
        self, policy: AgentCore, models: Sequence[AgentCore], log_priors: Numbers, budget: int
    ) -> None:
        super().__init__(policy, models, log_priors, budget)
        self.remembers = len(models) > 1
        self._evidence: Memories[States] = Memories()

    def choose(self, turns: Turns) -> Actions:
        chances, weights = self.policy.probabilities(turns), self._weigh_models(turns)
        actions, tried = chances.argmax(axis=1), chances >= _LEAST_CHANCE
        for rows, part in in_parts(turns, np.flatnonzero(tried.sum(axis=1) > 1), 3 * self.budget):
            values = self._play_ahead(part, tried[rows], weights[rows])
            actions[rows] = (np.log(chances[rows] + 1e-300) + _WORTH * values).argmax(axis=1)
        return np.asarray(actions)

    def _weigh_models(self, turns: Turns) -> Numbers:
        """Log weights by view, seat and model. What is remembered of a window is what they will
        be after each choice that a seat may be seen to have made in it."""
        views, shape = turns.views, (MAX_PLAYERS, len(self.models), _WAITED_OR_POUNCED + 1)
        if not self.remembers:
            return np.zeros((len(views), *shape[:2]))
        assert views.origin
        states = self._evidence.at(views.origin, lambda: States(np.zeros(shape, np.float32)))
        before = states.before(views)
        choices = np.full((len(views), MAX_PLAYERS), WAIT)
        _kernels()[1](views.records, choices)
        evidence = np.take_along_axis(before, choices[..., None, None], axis=3).astype(float)

        after = np.repeat(_FADING * evidence, shape[2], axis=3)
        choosing = views.records["playing"] & ~views.records["barred"] & ~(1 << views.seats)
        rows, seats = np.nonzero(choosing[:, None] >> np.arange(MAX_PLAYERS) & 1)
        if len(rows):
            theirs = views.take(rows)
            theirs.records["seat"] = theirs.records["to_act"] = seats
            chances = self.foreseen(Turns(theirs, turns.rng_keys[rows]), _DOUBT)
            unseen = chances[..., [WAIT]] + chances[..., [POUNCE]]
            after[rows, seats] += np.log(np.concatenate([chances, unseen], axis=2))
        states.keep(views, before, after)
        return np.asarray(self.log_priors + evidence[..., 0])

    def _play_ahead(self, turns: Turns, tried: Flags, weights: Numbers) -> Numbers:
        deals = Imagined.from_views(turns.views, self.budget)
        seeds = seeds_for(turns.rng_keys, chance.DEAL, self.budget)
        deals.deal(seeds)
        _kernels()[0](deals.states)
        seats = range(turns.views.records["num_players"].max())
        seated = np.stack(
            [drawn_by_weight(weights[:, s], deals.sources, seeds, s) for s in seats], 1
        )
        seated[np.arange(len(deals)), deals.viewers] = self.own_number

        rows, actions = each_action(deals, tried)
        games = deals.take(rows)
        last_card = games.public("cards_laid") + _WINDOWS_AHEAD
        games.play_on(
            actions,
            self.agents,
            seated[rows],
            lambda left: games.public("cards_laid")[left] <= last_card[left],
        )
        return means(games, actions, games.shares() + self._prospects(games))

    def _prospects(self, games: Imagined) -> Numbers:
        """What the critic expects for each viewer, less the mean of what it expects for all."""
        is_in = games.public("playing")[:, None] >> np.arange(games.public("num_players").max()) & 1
        open_games = (games.public("to_act") != NOBODY) & (
            is_in[np.arange(len(games)), games.viewers] == 1
        )
        values = np.zeros(is_in.shape)
        rows: Rows
        rows, seats = map(np.ascontiguousarray, np.nonzero(is_in * open_games[:, None]))
        if len(rows):
            values[rows, seats] = self.policy.values(as_if_to_act(games.views(rows, seats)))
        own = values[np.arange(len(games)), games.viewers]
        return np.asarray(own - values.sum(axis=1) / is_in.sum(axis=1))
