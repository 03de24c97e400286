"""Compiled steps that every loop takes. Each is handed the game's own functions."""

from typing import Any

from kortspel.engine.chance import NEXT_GAME, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.state import NOBODY, State, ViewRecord, has


@compiled
def clear_for_next_game(state: State) -> None:
    state.seed = state.next_seed
    state.next_seed = stream_for(state.seed, NEXT_GAME, 0)
    state.moves = state.num_events = 0
    for seat in range(len(state.paid)):
        state.paid[seat] = 0.0
    state.seen.playing = (1 << state.seen.num_players) - 1
    state.seen.winner = NOBODY


@inlined
def move(play: Any, state: State, action: int) -> Any:
    """Make a legal move. True if rewards may be due, as a head start is on the first."""
    state.num_events = 0
    state.moves += 1
    return play(state, action) or state.moves == 1


@inlined
def legal_for_viewer(legal: Any, view: ViewRecord) -> Any:
    return legal(view) if view.seat == view.to_act else 0


@inlined
def payoff(seat: int, winner: int, playing: int, num_players: int) -> float:
    if seat == winner:
        return 1.0
    return 0.0 if has(playing, seat) else -1.0 / (num_players - 1)


@inlined
def collect_reward(share: Any, state: State, seat: int, shaped: bool) -> Any:
    """What the seat has earned since it last collected."""
    view = state.seen
    if shaped:
        earned = (view.num_players * share(view, seat) - 1.0) / (view.num_players - 1)
    else:
        earned = payoff(seat, view.winner, view.playing, view.num_players)
    reward = earned - state.paid[seat]
    state.paid[seat] = earned
    return reward


@inlined
def encode_into(write: Any, source: Any, row: Any, size: int) -> None:
    """Here and below, a size that the compiler knows saves a loop."""
    for i in range(size):
        row[i] = 0.0
    write(source, row)


@inlined
def unpack_into(members: int, row: Any, size: int) -> None:
    for i in range(size):
        row[i] = (members >> i) & 1
