"""A recurrent policy for Banka bäver. Only the top card shows, so seeing a match takes a memory.

Its state is three ranks: of the pile's bottom card, of the card under the top one, and of the top
one. A trained network would keep its hidden state in the same place.
"""

import numpy as np

import kortspel_agents
from kortspel import banka_baver

LAY, TAKE, TURN_UP = 0, 9, 11  # kinds of event, as in docs/games/banka_baver.md
NO_CARD = -1
EMPTY_PILE = np.full(3, NO_CARD)
EVENTS = banka_baver.encoder("events").layout["events"]


def choose(observations, masks, state):
    events = (observations[:, EVENTS] * 64 - 1).astype(int).reshape(len(state), -1, 3)
    most = (events[:, :, 0] >= 0).sum(axis=1).max()
    for age in reversed(range(most)):  # the newest comes first
        kind, _, card = events[:, age].T
        bottom, _, top = state.T
        rank = card // 4
        covered = np.stack([np.where(bottom == NO_CARD, rank, bottom), top, rank], axis=1)
        state = np.where(np.isin(kind, (LAY, TURN_UP))[:, None], covered, state)
        state[kind == TAKE] = EMPTY_PILE
    bottom, under, top = state.T
    match = (under != NO_CARD) & ((top == under) | (top == bottom))
    return match.astype(int), state  # 1 slaps, and 0 waits


def forgetful(observations, masks):
    return choose(observations, masks, np.tile(EMPTY_PILE, (len(masks), 1)))[0]


if __name__ == "__main__":
    game = "banka_baver"
    agents = {
        "without a memory": kortspel_agents.from_policy(forgetful, game, "events"),
        "with a memory": kortspel_agents.from_policy(
            choose, game, "events", initial_state=EMPTY_PILE
        ),
        "reflex, which is shown the whole pile": "reflex",
    }
    for label, agent in agents.items():
        (result,) = kortspel_agents.benchmark(
            game, agent, "reflex", 3, games=90, fresh_deals=True
        ).results
        print(f"{label}: wins {result.wins} of {result.games} games against two of reflex")
