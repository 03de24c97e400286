"""A local best response (Lisý and Bowling, 2016) for Stop the Bus.

Each rival's hand is guessed many times, and each guess is weighed by the chance that a model would
have made the rival's moves with it. Earlier rounds, whose hands were shown, weigh the models.
Every action is then played out to the showdown, on hands drawn by weight.
"""

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.state import NOBODY
from kortspel_agents.agent import Actions, Numbers, Turns
from kortspel_agents.baselines.scripted import Scripted
from kortspel_agents.lookahead.bus_replay import moves_made, rewind
from kortspel_agents.lookahead.imagining import Imagined, Seeds, seeds_for
from kortspel_agents.lookahead.planning import (
    Planner,
    drawn_by_weight,
    each_action,
    in_parts,
    means,
)

_GUESSES_PER_DEAL, _MOST_GUESSES = 12, 4096
_ROUNDS_RECALLED = 6
_FINALISTS, _FINAL_DEALS_PER_DEAL = 4, 8
_DOUBT = 0.01
_DRAWS_PER_RIVAL = 6  # until a hand shares no card with those drawn before
_TRUST, _LEAST_CHANCE = 0.004, 1e-6  # in the policy, against the noise of the playouts


class Search(Planner):
    usual_budget = 50

    def choose(self, turns: Turns) -> Actions:
        records = turns.views.records
        # With the showdown next, the strongest swap is best.
        actions = Scripted(self.policy.game, "greedy").choose(turns)
        is_open = (records["stopper"] == NOBODY) | (np.bitwise_count(records["playing"]) > 2)
        games_each = _FINALISTS * _FINAL_DEALS_PER_DEAL * self.budget
        for rows, part in in_parts(turns, np.flatnonzero(is_open), games_each):
            actions[rows] = self._best(part)
        return actions

    def _best(self, turns: Turns) -> Actions:
        chances = self.policy.probabilities(turns)
        trust = _TRUST * np.log(np.maximum(chances, _LEAST_CHANCE))
        beliefs = self._beliefs(turns)

        seeds = seeds_for(turns.rng_keys, chance.DEAL, self.budget)
        scores = self._play_out(turns, beliefs, turns.views.masks(), seeds) + 3 * trust
        scores[np.arange(len(scores)), chances.argmax(axis=1)] = np.inf
        finalists = np.zeros(scores.shape, np.int8)
        np.put_along_axis(finalists, np.argsort(-scores, axis=1)[:, :_FINALISTS], 1, axis=1)

        seeds = seeds_for(turns.rng_keys, chance.NEXT_GAME, _FINAL_DEALS_PER_DEAL * self.budget)
        return np.asarray((self._play_out(turns, beliefs, finalists, seeds) + trust).argmax(axis=1))

    def _beliefs(self, turns: Turns) -> tuple[NDArray[np.int64], Numbers]:
        """Hands by view, guess and seat, and log weights by view, guess, seat and model."""
        views, guesses = turns.views, min(_GUESSES_PER_DEAL * self.budget, _MOST_GUESSES)
        recalled = _ROUNDS_RECALLED if len(self.models) > 1 else 0
        seats, shape = views.records["num_players"].max(), (len(views), guesses + recalled)
        games = Imagined.from_views(views, shape[1])
        games.deal(seeds_for(turns.rng_keys, chance.SHUFFLE, shape[1]))
        hands = np.bitwise_or.reduce(np.int64(1) << games.states["hands"][:, :seats], axis=2)

        rounds_before = np.maximum(np.arange(shape[1]) - guesses + 1, 0)
        ends = rewind(games, np.tile(rounds_before, len(views)))
        weights = np.zeros((len(games), seats, len(self.models)))
        rows = np.arange(len(games))
        while len(rows := rows[games.public("num_events")[rows] < ends[rows]]):
            actions, movers = moves_made(games, rows, ends), games.public("to_act")[rows]
            if len(rivals := np.flatnonzero(movers != games.viewers[rows])):
                foreseen = self.foreseen(games.turns(rows[rivals]), _DOUBT)
                chances = foreseen[np.arange(len(rivals)), :, actions[rivals]]
                weights[rows[rivals], movers[rivals]] += np.log(chances)
            games.move(rows, actions)

        weights = weights.reshape(*shape, seats, -1)
        earlier = self.log_priors + weights[:, guesses:].sum(axis=1, keepdims=True)
        return hands.reshape(*shape, seats)[:, :guesses], weights[:, :guesses] + earlier

    def _deals(
        self, turns: Turns, beliefs: tuple[NDArray[np.int64], Numbers], seeds: Seeds
    ) -> tuple[Imagined, NDArray[np.intp]]:
        """Games with hands drawn by weight, and who plays each seat. Where no hand that is drawn
        fits beside the others, as at a large table, that one is dealt evenly."""
        hands, weights = beliefs
        deals = Imagined.from_views(turns.views, len(seeds) // len(turns.views))
        known, sources = deals.public("known"), deals.sources
        really_known, used = known.copy(), np.zeros(len(deals), np.int64)
        seated = np.full((len(deals), hands.shape[2]), self.own_number)
        for seat in range(hands.shape[2]):
            rows = np.flatnonzero(
                (deals.public("playing") >> seat & 1 == 1) & (deals.viewers != seat)
            )
            own_weights = weights[:, :, seat].reshape(len(weights), -1)
            for attempt in range(seat * _DRAWS_PER_RIVAL, (seat + 1) * _DRAWS_PER_RIVAL):
                if not len(rows):
                    break
                drawn = drawn_by_weight(own_weights, sources[rows], seeds[rows], attempt)
                guess, seated[rows, seat] = np.divmod(drawn, len(self.models))
                hand = hands[sources[rows], guess, seat]
                fits = hand & used[rows] == 0
                known[rows[fits], seat] = hand[fits]
                used[rows[fits]] |= hand[fits]
                rows = rows[~fits]
        deals.deal(seeds)  # around the drawn hands, which count as known meanwhile
        known[:] = really_known
        return deals, seated

    def _play_out(
        self,
        turns: Turns,
        beliefs: tuple[NDArray[np.int64], Numbers],
        tried: NDArray[np.int8],
        seeds: Seeds,
    ) -> Numbers:
        """By view and action: the tokens that a rival loses on average, less the viewer's own."""
        deals, seated = self._deals(turns, beliefs, seeds)
        rows, actions = each_action(deals, tried)
        games = deals.take(rows)
        before = {key: games.public(key).copy() for key in ("tokens", "round_start", "playing")}
        games.play_on(
            actions,
            self.agents,
            seated[rows],
            lambda left: games.public("round_start")[left] == before["round_start"][left],
        )
        lost = before["tokens"] - games.public("tokens")
        own = lost[np.arange(len(games)), games.viewers]
        rivals = (lost.sum(axis=1) - own) / (np.bitwise_count(before["playing"]) - 1)
        return means(games, actions, rivals - own)
