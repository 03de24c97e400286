"""The loop under `batch`, which any number of threads can run together."""

from typing import Any

from kortspel.engine.compiling import Kernel, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import fetch_and_add, prefetch
from kortspel.engine.moves import (
    clear_for_next_game,
    collect_reward,
    encode_into,
    move,
    unpack_into,
)
from kortspel.engine.state import NOBODY, has

_TABLES_PER_CLAIM = 64
_NEVER_NEGATIVE = 2**31 - 1  # knowing this, the compiler tests no index for a sign
# A thread that sleeps wakes slower than another finishes its claim, so it first looks this often.
_LOOKS_BEFORE_SLEEP = 20_000


def step_many_kernel(game: Game, write: Any, size: int) -> Kernel:
    deal, begin, play = game.deal, game.begin, game.play
    look, legal, share, num_actions = game.look, game.legal, game.share, game.num_actions

    def step_many(
        claimed: Any,
        finished: Any,
        states: Any,
        legal_sets: Any,
        actions: Any,
        shaped: bool,
        observations: Any,
        masks: Any,
        seats: Any,
        rewards: Any,
        out: Any,
        terminated: Any,
        truncated: Any,
        winners: Any,
    ) -> bool:
        """Claim tables and step them until none is left. True if all threads are then done."""
        while True:
            first = fetch_and_add(claimed, _TABLES_PER_CLAIM) & _NEVER_NEGATIVE
            if first >= len(states):
                break
            stop = min(first + _TABLES_PER_CLAIM, len(states))
            for row in range(first, stop):
                prefetch(states[min(row + 2, stop - 1)])
                state = states[row]
                view = state.seen
                playing_before = view.playing
                rewards_due = move(play, state, actions[row])
                terminated[row] = view.winner != NOBODY
                truncated[row] = view.to_act == NOBODY and view.winner == NOBODY
                winners[row] = view.winner
                if rewards_due and (shaped or view.playing != playing_before or terminated[row]):
                    for seat in range(view.num_players):
                        rewards[row, seat] = collect_reward(share, state, seat, shaped)
                for seat in range(view.num_players):
                    out[row, seat] = not has(view.playing, seat)

                if truncated[row]:
                    continue  # the caller takes the last observations, then deals
                if terminated[row]:
                    clear_for_next_game(state)
                    deal(state)
                    begin(state)
                seats[row] = view.to_act
                encode_into(write, look(state, seats[row]), observations[row], size)
                legal_sets[row] = legal_set = legal(view)
                unpack_into(legal_set, masks[row], num_actions)
            fetch_and_add(finished, stop - first)

        looks = 0
        while looks < _LOOKS_BEFORE_SLEEP and fetch_and_add(finished, 0) < len(states):
            looks += 1
        return looks < _LOOKS_BEFORE_SLEEP

    return kernel(step_many)
