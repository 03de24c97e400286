"""A search for two-player Stop the Bus that weighs the opponent's hands by the moves that it made.

python examples/weighing_search.py [GAMES]
"""

import sys

import numpy as np

import kortspel_agents
from kortspel import stop_the_bus

DECK = [rank + suit for rank in "23456789TJQKA" for suit in "CDHS"]
STOP, KEEP = 9, 18
GUESSES, PLAYOUTS = 2000, 64
DOUBT = 0.001  # so that a move which the model would never make rules no hand out


def numbers(cards):
    return np.array([DECK.index(card) for card in cards], int)


def swapped(hands, given, taken):
    return np.sort(np.where(hands == given, taken, hands), axis=1)


class WeighingSearch:
    """It takes `model` for the opponent's way of playing, and for its own later moves."""

    def __init__(self, model="greedy", weigh=True, seed=0):
        self.model = kortspel_agents.load(model, "stop_the_bus", seed)
        self.weigh = weigh
        self.rng = np.random.default_rng(seed)

    def act(self, view):
        guesses = self.guess_hands(view)
        now, weights = self.replay_round(view, guesses)
        hands = self.rng.choice(guesses, PLAYOUTS, p=weights if self.weigh else None)
        return view.legal_actions[self.play_out(now, hands).argmax()]

    def guess_hands(self, view):
        known = view.known[1 - view.seat]
        unseen = numbers(sorted({*DECK} - {*view.hand, *view.table, *known}))
        drawn = self.rng.permuted(np.tile(unseen, (GUESSES, 1)), axis=1)[:, len(known) : 3]
        return np.sort(np.hstack([np.tile(numbers(known), (GUESSES, 1)), drawn]), axis=1)

    def replay_round(self, view, guesses):
        """Replay it for one token, at a table for each guess. Gives the view, and the weights."""
        _, turn_up, *events = view.history
        hands = {view.seat: np.tile(numbers(view.hand), (GUESSES, 1)), 1 - view.seat: guesses}
        for event in reversed(events):  # back to the hands as dealt
            if event.kind == "swap":
                hands[event.seat] = swapped(hands[event.seat], *numbers(event.cards[::-1]))
        dealt = [[DECK[card] for card in hands[seat][0]] for seat in range(2)]
        env = stop_the_bus.env(2, **{**view.rules, "tokens": 1})
        env.reset(0, {"hands": dealt, "table": turn_up.cards, "dealer": view.dealer})
        tables = stop_the_bus.batch_from_view(env.view(f"player_{view.seat}"), seed=0, hands=hands)

        weights = np.ones(GUESSES)
        for event, following in zip(events, [*events[1:], None], strict=False):
            if event.kind == "stop":
                continue
            views, actions = tables.views(), np.full(GUESSES, KEEP)
            if event.kind == "swap":
                given, taken = numbers(event.cards)
                slots = (hands[event.seat] == given).argmax(axis=1)
                actions = 3 * slots + views[0].table.index(event.cards[1])
                actions += STOP if following and following.kind == "stop" else 0
                hands[event.seat] = swapped(hands[event.seat], given, taken)
            if event.seat != view.seat:
                weights *= DOUBT + self.model.probabilities(views)[np.arange(GUESSES), actions]
            tables.step(actions)
        return tables.views()[0], weights / weights.sum()

    def play_out(self, view, hands):
        """How often each legal action wins the round against these hands."""
        legal, seed = view.legal_actions, self.rng.integers(2**32)
        opponent = {1 - view.seat: np.tile(hands, (len(legal), 1))}
        tables = stop_the_bus.batch_from_view(view, seed=seed, hands=opponent)
        winners = tables.step(np.repeat(legal, len(hands))).winner
        while (winners < 0).any():
            step = tables.step(self.model.act(tables.views()))
            winners = np.where(winners < 0, step.winner, winners)
        return (winners == view.seat).reshape(len(legal), -1).mean(axis=1)


if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 200
    for label, weigh in (("all hands alike", False), ("hands weighed", True)):
        agent = WeighingSearch(weigh=weigh)
        report = kortspel_agents.benchmark("stop_the_bus", agent, "greedy", 2, games=games)
        rate, (low, high) = report.results[0].win_rate, report.results[0].ci95
        print(f"{label}: wins {rate:.1%} against greedy ({low:.1%} to {high:.1%})")
