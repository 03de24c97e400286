"""What the opponents in Stop the Bus may hold, judged by replaying their moves with each hand.

A hand and a model are weighed together by the probability that the model would have made the
opponent's moves with that hand. Earlier rounds, whose hands were shown, weigh the models too.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE
from kortspel.engine import chance
from kortspel.engine.compiling import compiled, kernel
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import lowest
from kortspel.engine.sets import NONE, has, only, without, without_lowest
from kortspel.engine.state import NOBODY, NOT_YET
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.stop_the_bus.ranking import in_order
from kortspel.stop_the_bus.rules import begin_round
from kortspel.stop_the_bus.state import (
    DEALS,
    GOES_OUT,
    HAND_SIZE,
    KEEP,
    KEEPS,
    LOSES_TOKEN,
    SHOWS,
    STOPS,
    SWAPS,
    TURNS_UP,
    BusState,
    ThreeCards,
    swap_action,
)
from kortspel_agents.agent import Actions, Flags, Numbers, Turns
from kortspel_agents.search.determinizations import Determinizations, Seating, Seeds
from kortspel_agents.search.playouts import (
    GAMES_AT_ONCE,
    Beliefs,
    Sampler,
    Search,
    even_places,
    in_parts,
    members,
    random_places,
)


def rewind(
    games: Determinizations, hands: NDArray[np.int64], rounds_before: Rows
) -> NDArray[np.int64]:
    """Takes games with these hands back to the start of this round, or of an earlier one.

    Gives the index at which that round's moves end. It is 0 where the log does not reach so far,
    and such a game is of no further use.
    """
    ends = np.empty(len(games), np.int64)
    _kernels()[0](games.states, np.ascontiguousarray(hands), rounds_before, ends)
    return ends


def moves_made(games: Determinizations, rows: Rows, ends: NDArray[np.int64]) -> Actions:
    """What the seats to act really did, as the actions that would do it with these hands."""
    actions = np.empty(len(rows), np.int64)
    _kernels()[1](games.states, rows, ends, actions)
    return actions


@compiled
def _slot_of(cards: ThreeCards, card: int) -> int:
    return int(cards[1] == card) + 2 * int(cards[2] == card)


@compiled
def _undo(state: BusState, event: int) -> None:
    view, kind, seat = state.seen, kind_of(event), seat_of(event)
    hand = state.hands[seat]
    if kind == SWAPS:
        hand[_slot_of(hand, card_of(event, 1))] = card_of(event, 0)
        hand[0], hand[1], hand[2] = in_order(hand[0], hand[1], hand[2])
    for slot in range(HAND_SIZE):
        if kind == SHOWS:
            hand[slot] = card_of(event, slot)
        elif kind == TURNS_UP:
            view.table[slot] = card_of(event, slot)
    view.moves -= kind in (SWAPS, KEEPS)
    view.tokens[seat] += kind == LOSES_TOKEN
    if kind == GOES_OUT:
        view.playing |= only(seat)
    if kind == DEALS:
        view.dealer = seat


@compiled
def _rewind(state: BusState, rounds_before: int) -> int:
    view = state.seen
    index = end = view.num_events
    oldest = oldest_logged(view)
    while rounds_before >= 0:
        if index == oldest:
            return 0
        index -= 1
        event = logged(view, index)
        _undo(state, event)
        end = index if kind_of(event) == SHOWS else end
        rounds_before -= kind_of(event) == DEALS
    for seat in range(view.num_players):
        view.known[seat] = NONE
        view.last_decision[seat] = oldest if oldest else NOT_YET
    unfound = view.playing
    for earlier in range(index - 1, oldest - 1, -1):
        if not unfound:
            break
        event = logged(view, earlier)
        if kind_of(event) in (SWAPS, KEEPS) and has(unfound, seat_of(event)):
            view.last_decision[seat_of(event)] = earlier
            unfound = without(unfound, seat_of(event))
    view.num_events = index
    begin_round(state)
    return end


@cache
def _kernels() -> tuple[Callable[..., None], Callable[..., None]]:
    def rewind_all(
        states: Array[BusState],
        hands: NDArray[np.int64],
        rounds_before: Array[int],
        ends: Array[int],
    ) -> None:
        for row in range(len(states)):
            state = states[row]
            for seat in range(state.seen.num_players):
                cards = hands[row, seat]
                for slot in range(HAND_SIZE if cards else 0):
                    state.hands[seat][slot] = lowest(cards)
                    cards = without_lowest(cards)
            ends[row] = _rewind(state, rounds_before[row])

    def read_moves(
        states: Array[BusState], rows: Array[int], ends: Array[int], actions: Array[int]
    ) -> None:
        """The log still holds the events that lie ahead."""
        for i in range(len(rows)):
            state = states[rows[i]]
            view, index = state.seen, state.seen.num_events
            event = logged(view, index)
            stops = index + 1 < ends[rows[i]] and kind_of(logged(view, index + 1)) == STOPS
            given = _slot_of(state.hands[view.to_act], card_of(event, 0))
            swap = swap_action(given, _slot_of(view.table, card_of(event, 1)), stops)
            actions[i] = KEEP if kind_of(event) == KEEPS else swap

    return kernel(rewind_all), kernel(read_moves)


CardSets = NDArray[np.int64]

_MOST_UNSEEN = DECK_SIZE - 2 * HAND_SIZE
_ROUNDS_RECALLED = 6
_DRAWS_PER_OPPONENT = 6  # until a hand shares no card with those drawn before
_WAYS = np.array([[comb(n, k) for k in range(HAND_SIZE + 1)] for n in range(_MOST_UNSEEN + 1)])


@cache
def _completions() -> NDArray[np.int8]:
    """Every choice of unseen cards that completes a hand, by the number that it lacks.

    The choices among the first n come first, for any n. A place past the unseen stands for no card.
    """
    table = np.full((HAND_SIZE + 1, _WAYS.max(), HAND_SIZE), DECK_SIZE, np.int8)
    for lacking in range(1, HAND_SIZE + 1):
        choices = list(combinations(reversed(range(_MOST_UNSEEN)), lacking))[::-1]
        table[lacking, : len(choices), :lacking] = choices
    return table


def _as_sets(cards: NDArray[np.integer]) -> CardSets:
    return np.asarray((np.int64(1) << cards).sum(axis=-1))


def _log_likelihoods(search: Search, games: Determinizations, ends: Rows, tried: Flags) -> Numbers:
    """Replays rewound games. By game, seat and model: the log probability of the moves made."""
    found, rows = np.zeros((*tried.shape, len(search.models))), np.arange(len(games))
    while len(rows := rows[games.public("num_events")[rows] < ends[rows]]):
        actions, movers = moves_made(games, rows, ends), games.public("to_act")[rows]
        if len(judged := np.flatnonzero(tried[rows, movers])):
            asked = rows[judged]
            foreseen = search.foreseen(games.turns(asked))
            foreseen = foreseen[np.arange(len(asked)), :, actions[judged]]
            found[asked, movers[judged]] += np.log(foreseen)
        games.move(rows, actions)
    return found


def evidence_of_last_rounds(search: Search, last: Turns) -> Numbers:
    """What `Search.evidence` gives. The game is over, so every round's hands have been shown."""
    sources, rounds_before = np.divmod(
        np.arange(len(last.views) * _ROUNDS_RECALLED), _ROUNDS_RECALLED
    )
    games = Determinizations.from_views(last.views, sources)
    games.states["seed"] = chance.derive(last.rng_keys[sources], chance.TABLE, rounds_before)
    games.public("winner")[:] = NOBODY
    tried = np.arange(games.public("num_players").max()) != games.viewers[:, None]
    ends = rewind(games, np.zeros(tried.shape, np.int64), rounds_before)
    found = _log_likelihoods(search, games, ends, tried)
    return np.asarray(found.reshape(-1, _ROUNDS_RECALLED, *found.shape[1:]).sum(axis=1))


class BusBeliefs(Beliefs):
    def __init__(self, search: Search, turns: Turns, guesses: int, decks: CardSets | int) -> None:
        self._search, self._turns, self._guesses = search, turns, guesses
        records = turns.views.records
        self._seats = int(records["num_players"].max())
        self._playing = members(records["playing"], self._seats)
        self._hands, self._counts = self._possible_hands(decks)
        self._sampler = Sampler(self._log_weights().reshape(len(records), self._seats, -1))

    def _possible_hands(self, decks: CardSets | int) -> tuple[CardSets, Rows]:
        """The hands by view, seat and guess, and their number: all, or an even spread of them."""
        views = self._turns.views
        each = np.arange(len(views))
        known = views.records["known"][:, : self._seats] * self._playing
        known[each, views.seats] = _as_sets(views.records["hand"])
        placed = known.sum(axis=1) | _as_sets(views.records["table"]) | ~decks
        is_placed = members(placed, DECK_SIZE)
        unseen = np.zeros((len(views), DECK_SIZE + 1), np.int64)
        unseen[:, :DECK_SIZE] = np.int64(1) << is_placed.argsort(axis=1, kind="stable")

        lacking = (HAND_SIZE - np.bitwise_count(known)) * self._playing
        ways = _WAYS[DECK_SIZE - is_placed.sum(axis=1, keepdims=True), lacking]
        counts = np.minimum(ways, self._guesses)
        hands = known[..., None].repeat(self._guesses, axis=2)
        shifts = chance.derive(self._turns.rng_keys, chance.SHUFFLE, 0)
        for view, seat in np.argwhere(lacking).tolist():
            total, count = ways[view, seat], counts[view, seat]
            picked = (np.arange(count) * total + shifts[view] % total) // count
            cards = unseen[view].take(_completions()[lacking[view, seat]].take(picked, axis=0))
            hands[view, seat, :count] |= cards[:, 0] | cards[:, 1] | cards[:, 2]
        return hands, counts

    def _log_weights(self) -> Numbers:
        """The log weights by view, seat, model and guess."""
        views, models = self._turns.views, len(self._search.models)
        recalled = _ROUNDS_RECALLED if models > 1 else 0
        has_moved = (
            views.records["last_decision"][:, : self._seats] > views.records["round_start"][:, None]
        )
        replays = recalled + (self._counts * has_moved).max(axis=1)
        weights = np.zeros((len(views), self._seats, models, recalled + self._guesses))
        rows = np.flatnonzero(replays)
        for part in in_parts(rows, replays[rows], GAMES_AT_ONCE):
            numbers = np.concatenate([np.arange(each) for each in replays[part]])
            self._replay(part.repeat(replays[part]), numbers, recalled, weights)
        of_models = self._search.log_priors(views, self._seats) + weights[..., :recalled].sum(
            axis=3
        )
        is_guess = np.arange(self._guesses) < self._counts[..., None, None]
        return np.where(is_guess, weights[..., recalled:] + of_models[..., None], -np.inf)

    def _replay(self, sources: Rows, numbers: Rows, recalled: int, weights: Numbers) -> None:
        """Fills in the weights. A view's first replays are earlier rounds, and the rest guesses.

        One game tries a guess for every seat, since no seat's moves depend on another's hand.
        """
        games, guesses = Determinizations.from_views(self._turns.views, sources), numbers - recalled
        games.states["seed"] = chance.derive(self._turns.rng_keys[sources], chance.TABLE, numbers)
        tried = guesses[:, None] < self._counts[sources]
        tried[np.arange(len(games)), games.viewers] = False
        held = np.where(tried, np.maximum(guesses, 0)[:, None], 0)
        hands = self._hands[sources[:, None], np.arange(self._seats), held]
        ends = rewind(games, hands, np.maximum(-guesses, 0))
        weights[sources, :, :, numbers] = _log_likelihoods(self._search, games, ends, tried)

    def deal(self, sources: Rows, numbers: Rows, seeds: Seeds) -> tuple[Determinizations, Seating]:
        """Games with hands drawn by weight, and each opponent's model.

        Where no hand that is drawn fits beside the others, as at a large table, any is dealt.
        """
        deals = Determinizations.from_views(self._turns.views, sources)
        known, rng_keys = deals.public("known"), self._turns.rng_keys[sources]
        really_known, used = known.copy(), np.zeros(len(deals), np.int64)
        seated = np.zeros((len(deals), self._seats), np.intp)
        for seat in range(self._seats):
            rows = np.flatnonzero(self._playing[sources, seat] & (deals.viewers != seat))
            for attempt in range(_DRAWS_PER_OPPONENT):
                if not len(rows):
                    break
                if attempt:
                    places = random_places(seeds[rows], seat * _DRAWS_PER_OPPONENT + attempt)
                else:
                    places = even_places(rng_keys[rows], seat, numbers[rows])
                drawn = self._sampler.draw(sources[rows], seat, places)
                seated[rows, seat], guess = np.divmod(drawn, self._guesses)
                hand = self._hands[sources[rows], seat, guess]
                fits = hand & used[rows] == 0
                known[rows[fits], seat] = hand[fits]
                used[rows[fits]] |= hand[fits]
                rows = rows[~fits]
        deals.deal(seeds)  # around the drawn hands, which count as known meanwhile
        known[:] = really_known
        return deals, seated
