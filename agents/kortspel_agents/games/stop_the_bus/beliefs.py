"""What the opponents in Stop the Bus may hold, and which model each may be.

A hand and a model are weighed together by the probability that the model would have made the
opponent's moves with that hand. Earlier rounds, whose hands were shown, weigh the models too.
"""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE
from kortspel.engine import chance
from kortspel.engine.tables import Rows
from kortspel.stop_the_bus.state import HAND_SIZE
from kortspel_agents.agent import Numbers, Turns
from kortspel_agents.games.stop_the_bus.replay import moves_made, rewind
from kortspel_agents.search.determinizations import Determinizations, Seating, Seeds
from kortspel_agents.search.playouts import GAMES_AT_ONCE, Beliefs, Search, in_parts, members
from kortspel_agents.search.sampler import Sampler, even_places, random_places

CardSets = NDArray[np.int64]

_MOST_UNSEEN = DECK_SIZE - 2 * HAND_SIZE
_ROUNDS_RECALLED = 6
_DRAWS_PER_OPPONENT = 6  # until a hand shares no card with those drawn before
_WAYS = np.array([[comb(n, k) for k in range(HAND_SIZE + 1)] for n in range(_MOST_UNSEEN + 1)])


@cache
def _completions() -> NDArray[np.int8]:
    """By the number of cards that a hand lacks, every choice of them among the unseen ones.

    The choices among the first n come first, for any n. A place past the unseen stands for no card.
    """
    table = np.full((HAND_SIZE + 1, _WAYS.max(), HAND_SIZE), DECK_SIZE, np.int8)
    for lacking in range(1, HAND_SIZE + 1):
        choices = list(combinations(reversed(range(_MOST_UNSEEN)), lacking))[::-1]
        table[lacking, : len(choices), :lacking] = choices
    return table


def _as_sets(cards: NDArray[np.integer]) -> CardSets:
    return np.asarray((np.int64(1) << cards).sum(axis=-1))


class BusBeliefs(Beliefs):
    def __init__(self, search: Search, turns: Turns, guesses: int, decks: CardSets | int) -> None:
        self._search, self._turns, self._guesses = search, turns, guesses
        records = turns.views.records
        self._seats = int(records["num_players"].max())
        self._playing = members(records["playing"], self._seats)
        self._hands, self._counts = self._possible_hands(decks)
        self._sampler = Sampler(self._log_weights().reshape(len(records), self._seats, -1))

    def _possible_hands(self, decks: CardSets | int) -> tuple[CardSets, Rows]:
        """By view, seat and guess, and how many each seat has: all, or an even spread of them."""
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
        """By view, seat, model and guess."""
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
        of_models = self._search.log_priors + weights[..., :recalled].sum(axis=3)
        is_guess = np.arange(self._guesses) < self._counts[..., None, None]
        return np.where(is_guess, weights[..., recalled:] + of_models[..., None], -np.inf)

    def _replay(self, sources: Rows, numbers: Rows, recalled: int, weights: Numbers) -> None:
        """Adds to the weights. A view's first replays are earlier rounds, and the rest guesses.

        One game tries a guess for every seat, since no seat's moves depend on another's hand.
        """
        games, guesses = Determinizations.from_views(self._turns.views, sources), numbers - recalled
        games.states["seed"] = chance.derive(self._turns.rng_keys[sources], chance.TABLE, numbers)
        tried = guesses[:, None] < self._counts[sources]
        tried[np.arange(len(games)), games.viewers] = False
        held = np.where(tried, np.maximum(guesses, 0)[:, None], 0)
        hands = self._hands[sources[:, None], np.arange(self._seats), held]
        ends = rewind(games, hands, np.maximum(-guesses, 0))
        rows = np.arange(len(games))
        while len(rows := rows[games.public("num_events")[rows] < ends[rows]]):
            actions, movers = moves_made(games, rows, ends), games.public("to_act")[rows]
            if len(judged := np.flatnonzero(tried[rows, movers])):
                asked = rows[judged]
                foreseen = self._search.foreseen(games.turns(asked))
                foreseen = foreseen[np.arange(len(asked)), :, actions[judged]]
                weights[sources[asked], movers[judged], :, numbers[asked]] += np.log(foreseen)
            games.move(rows, actions)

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
