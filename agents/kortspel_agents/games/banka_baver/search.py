"""The search of Banka bäver, which plays a few windows ahead and then asks the critic.

Nothing is private, so dealing the unshown cards anew is exact. The models are weighed as the game
goes, by the choices that each opponent is seen to make.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT, open_window
from kortspel.banka_baver.state import (
    LAYS,
    POUNCES_EARLY,
    POUNCES_ON_TIME,
    SLAPS,
    SLAPS_WRONGLY,
    TAKES,
    BankaState,
    BankaView,
)
from kortspel.engine.cards import rank_of
from kortspel.engine.chance import draw
from kortspel.engine.compiling import compiled, inlined, kernel
from kortspel.engine.events import (
    card_of,
    kind_of,
    logged,
    oldest_logged,
    seat_of,
    since_last_decision,
)
from kortspel.engine.memory import Memories
from kortspel.engine.sets import has, minus, without
from kortspel.engine.state import MAX_PLAYERS, NOBODY, left_of
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.networks.hidden_states import HiddenStates
from kortspel_agents.networks.sampling import sample_actions
from kortspel_agents.policies.scripted import Scripted
from kortspel_agents.search.determinizations import Determinizations, Seating, Seeds
from kortspel_agents.search.playouts import Beliefs, Sampler, Search, even_places, members

WAITED_OR_POUNCED = 3  # a pounce never shows if the pile is taken first
_EMPTY = -1


class WindowDeterminizations(Determinizations):
    def deal(self, seeds: Seeds) -> None:
        """Deals the hidden cards. Seats that chose in secret before the viewer choose again."""
        super().deal(seeds)
        _kernels().reopen(self.states)

    def distinct(self, rows: Rows) -> tuple[Rows, Rows]:
        """Once most cards have been shown, most playouts are the same few over again."""
        table = np.full((2 << len(rows).bit_length(), 2), _EMPTY)
        firsts, look_of = np.empty((2, len(rows)), np.intp)
        games = self.states, self.real.records, self.sources
        return firsts[: _kernels().group(*games, rows, table, firsts, look_of)], look_of


def as_asked(views: ViewBatch, seats: Rows) -> ViewBatch:
    """Changes the views to what these seats see when their turn comes in the same window."""
    _kernels().ask(views.records, seats)
    return views


def choices_seen(views: ViewBatch) -> NDArray[np.int64]:
    """What each seat was seen to choose in the viewer's last window, by view and seat."""
    choices = np.full((len(views), MAX_PLAYERS), WAIT)
    _kernels().read_choices(views.records, choices)
    return choices


@compiled
def _reopen(view: BankaView) -> None:
    chosen = minus(minus(view.playing, view.barred), view.yet_to_choose)
    for seat in range(view.num_players):
        if has(chosen, seat):
            # No event falls inside a window, so all who were asked in the last one agree.
            view.last_decision[seat] = view.last_decision[view.seat]
            view.moves -= 1
    open_window(view)


@compiled
def _digest(view: BankaView, first_event: int, source: int) -> int:
    """A digest of all that has happened since, without suits and slaps' times."""
    digest = draw(source, view.to_act + 1)
    for index in range(first_event, view.num_events):
        event = logged(view, index)
        rank = rank_of(card_of(event, 0)) if kind_of(event) == LAYS else 0
        digest = draw(digest, kind_of(event) | seat_of(event) << 4 | rank << 8)
    return digest


class _Kernels(NamedTuple):
    reopen: Callable[..., None]
    group: Callable[..., int]
    ask: Callable[..., None]
    read_choices: Callable[..., None]


@cache
def _kernels() -> _Kernels:
    def reopen_windows(states: Array[BankaState]) -> None:
        for row in range(len(states)):
            _reopen(states[row].seen)

    def group_games(
        states: Array[BankaState],
        real: Array[BankaView],
        sources: Array[int],
        rows: Array[int],
        table: NDArray[np.int64],
        firsts: Array[int],
        look_of: Array[int],
    ) -> int:
        """`table` is a hash table from digest to look. Returns the number of looks."""
        looks, mask = 0, len(table) - 1
        for i in range(len(rows)):
            source = sources[rows[i]]
            digest = _digest(states[rows[i]].seen, real[source].num_events, source)
            place = digest & mask
            while table[place, 0] != digest and table[place, 0] != _EMPTY:
                place = (place + 1) & mask
            if table[place, 0] == _EMPTY:
                table[place, 0], table[place, 1] = digest, looks
                firsts[looks] = i
                looks += 1
            look_of[i] = table[place, 1]
        return looks

    def ask_seats(views: Array[BankaView], seats: Array[int]) -> None:
        for i in range(len(views)):
            view, seat = views[i], seats[i]
            _reopen(view)
            while view.to_act != seat and has(view.yet_to_choose, seat):
                view.last_decision[view.to_act] = view.num_events
                view.moves += 1
                view.yet_to_choose = without(view.yet_to_choose, view.to_act)
                view.to_act = left_of(view.to_act, view.yet_to_choose)
            view.seat = view.to_act = seat  # a barred one too: a network knows only its own turns

    def read_choices(views: Array[BankaView], choices: NDArray[np.int64]) -> None:
        for i in range(len(views)):
            view, cards = views[i], 0
            first = since_last_decision(view)
            for index in range(first, view.num_events if first >= oldest_logged(view) else first):
                event = logged(view, index)
                kind, seat = kind_of(event), seat_of(event)
                cards += kind == LAYS
                if kind in (SLAPS, SLAPS_WRONGLY) and cards == 0:
                    choices[i, seat] = SLAP
                elif kind in (POUNCES_ON_TIME, POUNCES_EARLY) and cards == 1:
                    choices[i, seat] = POUNCE
                elif kind == TAKES and cards == 0:
                    for other in range(view.num_players):
                        if choices[i, other] == WAIT:
                            choices[i, other] = WAITED_OR_POUNCED

    return _Kernels(
        kernel(reopen_windows), kernel(group_games), kernel(ask_seats), kernel(read_choices)
    )


_WINDOWS_AHEAD, _WINDOWS_TAUGHT = 5, 1
_FADING = 0.99  # of the evidence at each window, so that an opponent may change its ways
# The critic judges games between equals best. Against others, the policy often knows better.
_CAUTION_OF_OTHERS = 5.0


@inlined
def _far_enough(view: BankaView, start: BankaView) -> bool:
    return view.cards_laid > start.cards_laid + _WINDOWS_AHEAD or not has(view.playing, start.seat)


@inlined
def _far_enough_to_teach(view: BankaView, start: BankaView) -> bool:
    return view.cards_laid > start.cards_laid + _WINDOWS_TAUGHT or not has(view.playing, start.seat)


class _Blend(AgentCore):
    """Either agent, by lot at each move. It fits an opponent that neither foresees well."""

    def __init__(self, first: AgentCore, second: AgentCore) -> None:
        super().__init__(first.game, f"{first.name} or {second.name}")
        self._first, self._second = first, second

    def probabilities(self, turns: Turns) -> Numbers:
        return (self._first.probabilities(turns) + self._second.probabilities(turns)) / 2

    def choose(self, turns: Turns) -> Actions:
        return sample_actions(self.logits(turns), turns.views.legal, turns.rng_keys)


class _ModelBeliefs(Beliefs):
    def __init__(self, turns: Turns, log_weights: Numbers, knows_target: bool) -> None:
        """The weights are by view, seat and model. Without a target, the first is the policy."""
        self._turns, self._sampler = turns, Sampler(log_weights)
        self._seats, views = np.arange(log_weights.shape[1]), turns.views
        opponents = members(views.records["playing"] & ~(1 << views.seats), len(self._seats))
        is_other = 1 - np.exp(log_weights[..., 0] - np.logaddexp.reduce(log_weights, axis=2))
        if not knows_target:
            self.caution = _CAUTION_OF_OTHERS ** is_other.mean(axis=1, where=opponents)

    def deal(self, sources: Rows, numbers: Rows, seeds: Seeds) -> tuple[Determinizations, Seating]:
        games = WindowDeterminizations.from_views(self._turns.views, sources)
        games.deal(seeds)
        places = even_places(self._turns.rng_keys[sources, None], self._seats, numbers[:, None])
        return games, self._sampler.draw(sources[:, None], self._seats, places)


class BankaSearch(Search):
    usual_budget, first_stage, growth = 48, 6, 3
    spread, margin, trust = 0.05, 1.1, 0.014
    closes_with_critic = True

    def __init__(self, policy: AgentCore, target: AgentCore | None, budget: int) -> None:
        super().__init__(policy, target, budget)
        self.remembers = len(self.models) > 1
        self._agents = list(dict.fromkeys([*self.models, policy]))
        self._evidence: Memories[HiddenStates] = Memories()

    def other_models(self) -> list[AgentCore]:
        bots = [Scripted(self.policy.game, name) for name in ("counter", "reflex", "random")]
        return [*bots, _Blend(self.policy, bots[0])]

    def beliefs(self, turns: Turns) -> Iterator[tuple[Rows, Beliefs]]:
        weights = self._weigh_models(turns)
        yield np.arange(len(turns.views)), _ModelBeliefs(turns, weights, self.knows_target)

    def evidence(self, last: Turns) -> Numbers:
        return self._seen_so_far(last.views)[2]

    def _seen_so_far(self, views: ViewBatch) -> tuple[HiddenStates, NDArray[np.float32], Numbers]:
        """The memory, what it holds for these views, and the evidence with the last window's."""
        assert views.origin
        shape = MAX_PLAYERS, len(self.models), WAITED_OR_POUNCED + 1
        states = self._evidence.at(views.origin, lambda: HiddenStates(np.zeros(shape, np.float32)))
        before = np.asarray(states.before(views), np.float32)
        seats = int(views.records["num_players"].max())
        places = np.arange(len(views))[:, None], np.arange(seats)
        return states, before, np.asarray(before[*places, :, choices_seen(views)[:, :seats]])

    def _weigh_models(self, turns: Turns) -> Numbers:
        """Log weights by view, seat and model.

        What is remembered of a window is what they will be after each choice that a seat may be
        seen to have made in it.
        """
        views = turns.views
        seats = int(views.records["num_players"].max())
        if not self.remembers:
            return np.zeros((len(views), seats, 1))
        states, before, evidence = self._seen_so_far(views)
        after = np.zeros_like(before)
        after[:, :seats] = _FADING * evidence[..., None]
        opponents = views.records["playing"] & ~views.records["barred"] & ~(1 << views.seats)
        rows, asked = map(np.ascontiguousarray, members(opponents, seats).nonzero())
        if len(rows):
            foreseen = self.foreseen(Turns(as_asked(views.take(rows), asked), turns.rng_keys[rows]))
            either = foreseen[..., [WAIT]] + foreseen[..., [POUNCE]]
            after[rows, asked] += np.log(np.concatenate([foreseen, either], axis=2))
        states.keep(views, before, after)
        return np.asarray(self.log_priors(views, seats) + evidence)

    def play_out(self, games: Determinizations, first_moves: Actions, seated: Seating) -> None:
        seated[np.arange(len(games)), games.viewers] = self._agents.index(self.policy)
        games.play_on(first_moves, self._agents, seated, _far_enough)

    def play_true_deal(
        self,
        games: Determinizations,
        first_moves: Actions,
        agents: Sequence[AgentCore],
        seated: Seating,
    ) -> int:
        return games.play_on(first_moves, agents, seated, _far_enough_to_teach)

    def outcomes(self, games: Determinizations) -> Numbers:
        """The viewer's share of the cards, and what the critic expects it to gain."""
        each, seats = np.arange(len(games)), int(games.real.records["num_players"].max())
        firsts, look_of = games.distinct(each) or (each, each)
        games, each = games.take(firsts), np.arange(len(firsts))
        playing = members(games.public("playing"), seats)
        is_open = (games.public("to_act") != NOBODY) & playing[each, games.viewers]
        rows, asked = map(np.ascontiguousarray, (playing & is_open[:, None]).nonzero())
        values = np.zeros(playing.shape)
        if len(rows):
            values[rows, asked] = self.policy.values(as_asked(games.views(rows, asked), asked))
        # One seat's gain is another's loss, so what the critic expects for all is its own bias.
        gains = values[each, games.viewers] - values.sum(axis=1) / playing.sum(axis=1)
        return np.asarray(games.shares() + gains)[look_of]
