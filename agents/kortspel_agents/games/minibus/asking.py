"""Asks an agent for its policy at one table. The engine plays up to each position."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from kortspel.engine import chance
from kortspel.engine.compiling import kernel
from kortspel.engine.game import Setup
from kortspel.engine.intrinsics import copy_record, lowest
from kortspel.engine.memory import Origin
from kortspel.engine.sets import ActionSet, minus, only, without_lowest
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array, fill
from kortspel.engine.tables import Tables
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError
from kortspel.minibus.rules import legal_action_mask, step
from kortspel.minibus.state import LAST_TURN, OPENING, REPLY, MiniState, MiniView
from kortspel.stop_the_bus.actions import AND_STOP, KEEP, NUM_SWAPS, swap_action
from kortspel.stop_the_bus.ranking import in_order
from kortspel.stop_the_bus.rules import observe
from kortspel.stop_the_bus.state import HAND_SIZE
from kortspel_agents.agent import AgentCore, Flags, Numbers, Turns
from kortspel_agents.games.minibus.tree import NUM_ACTIONS, Cards, FirstPlayer, Hands

_ASKED_AT_ONCE = 1024  # so that their views and observations stay in the processor's cache
_NEVER = 1e-8  # an opening that is less likely than this changes no figure by more than rounding


@cache
def _views_kernel() -> Callable[..., None]:
    def reach_positions(
        states: Array[MiniState],
        turn: int,
        hands: Cards,
        givable: Array[int],
        positions: Cards,
        views: Array[MiniView],
        legal: Array[ActionSet],
    ) -> None:
        """A position is a hand, its opening and the swap seen. `states[0]` has just been dealt."""
        state, view = states[1], states[1].seen
        for i in range(len(positions)):
            copy_record(state, states[0])
            hand, opening, seen = hands[positions[i, 0]], positions[i, 1], positions[i, 2]
            seat, given = (
                view.dealer if turn == REPLY else 1 - view.dealer,
                givable[seen // HAND_SIZE],
            )
            free = minus(view.deck, only(given))
            for slot in range(HAND_SIZE):
                state.hands[seat][slot] = hand[slot]
                free = minus(free, only(hand[slot]) | only(view.table[slot]))
            other = state.hands[1 - seat]  # any two cards will do beside the one that it gives
            other[0], other[1], other[2] = in_order(
                given, lowest(free), lowest(without_lowest(free))
            )
            if turn == LAST_TURN:
                make_move(step, state, opening)
            if turn != OPENING:
                slot = int(other[1] == given) + 2 * int(other[2] == given)
                make_move(step, state, swap_action(slot, seen % HAND_SIZE, False))
            copy_record(views[i], observe(state, seat))
            legal[i] = legal_action_mask(view)

    return kernel(reach_positions)


class Asker:
    def __init__(
        self, setup: Setup, agent: AgentCore, table: Sequence[int], dealer: int, seed: int
    ) -> None:
        self._setup, self._agent = setup, agent
        self._rng, self._origin = np.random.default_rng(seed), Origin()
        tables = Tables([setup], 2)
        tables.seed(0)
        tables.kernels.start(tables.states, tables.all_rows, True, False)
        dealt = tables.state(0).seen
        assert isinstance(dealt, MiniView)
        dealt.dealer = dealer
        fill(dealt.table, table)
        tables.kernels.start(tables.states, tables.all_rows, False, True)
        self._states = tables.states

    def as_first(self, hands: Hands) -> FirstPlayer:
        opening = self._ask(OPENING, hands, np.ones((len(hands), 1, 1), np.bool_))[:, 0, 0]
        reached = opening[:, :NUM_SWAPS, None] > _NEVER
        last_turn = self._ask(LAST_TURN, hands, reached & _may_see(hands), slice(AND_STOP, KEEP))
        return FirstPlayer(opening, last_turn)

    def as_second(self, hands: Hands) -> Numbers:
        return self._ask(REPLY, hands, _may_see(hands))[:, 0]

    def _ask(self, turn: int, hands: Hands, wanted: Flags, actions: slice = slice(None)) -> Numbers:
        """By hand, opening, swap seen and action. It is 0 where nothing is wanted."""
        policy = np.zeros((*wanted.shape, len(range(NUM_ACTIONS)[actions])))
        positions = np.ascontiguousarray(np.argwhere(wanted))
        for first in range(0, len(positions), _ASKED_AT_ONCE):
            some = positions[first : first + _ASKED_AT_ONCE]
            views = self._views(turn, hands, some)
            policy[*some.T] = (found := self._probabilities(views))[:, actions]
            may_be_draws = not first and (found.max(axis=1) == 1).all()
            if may_be_draws and not np.allclose(found, self._probabilities(views)):
                raise KortspelError(
                    f"{self._agent.name} chooses at random and tells only its move. A best "
                    "response would know each draw in advance, so the figure would be too high. "
                    "Save its network as a checkpoint, load it with deterministic=True, or take a "
                    "lower bound from `kortspel exploit --method search`."
                )
        return policy

    def _probabilities(self, views: ViewBatch) -> Numbers:
        rng_keys = self._rng.integers(chance.DRAW_LIMIT, size=len(views))
        return self._agent.probabilities(Turns(views, rng_keys))

    def _views(self, turn: int, hands: Hands, positions: Cards) -> ViewBatch:
        records, legal = (
            np.empty(len(positions), MiniView.dtype),
            np.empty(len(positions), np.int64),
        )
        _views_kernel()(self._states, turn, hands.cards, hands.givable, positions, records, legal)
        rows = np.arange(len(positions))
        return ViewBatch(records, legal, (self._setup,), 0 * rows, self._origin, rows, rows)


def _may_see(hands: Hands) -> Flags:
    """By hand, opening and swap: the opponent cannot give a card of the hand."""
    return np.asarray(hands.sets[:, None, None] >> hands.givable.repeat(HAND_SIZE) & 1 == 0)
