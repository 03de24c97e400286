"""PettingZoo's Parallel interface, for a game whose players choose at the same time."""

from collections.abc import Mapping
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from kortspel.engine.actions import action_in_space, forfeit_or_raise, refusal
from kortspel.engine.kernels import REWARDS_DUE
from kortspel.engine.sets import has
from kortspel.engine.views import ViewBatch, ViewType
from kortspel.errors import KortspelError, short_repr
from kortspel.interfaces.aec import Record
from kortspel.interfaces.config import game_over
from kortspel.interfaces.recording import recorded
from kortspel.interfaces.table import Observation, Table, TableEnv

ByAgent = dict[str, Observation]
Infos = dict[str, dict[str, NDArray[np.int8]]]


class ParallelCardEnv(TableEnv[ViewType], ParallelEnv):  # type: ignore[misc]
    """A PettingZoo Parallel env, in which one step is one window.

    A seat that is not asked may only wait, and is ignored. Each agent's `action_mask` is both in
    its observation and in its info. In `view`, every seat that is asked sees itself as `to_act`.
    """

    def __init__(self, table: Table) -> None:
        super().__init__(table, parallel=True)
        seats = np.arange(len(self.possible_agents))
        self._every_seat = np.zeros_like(seats), seats
        self._asked: tuple[list[int], int] = [], 0  # the seats, in order, and their legal actions

    def reset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[ByAgent, Infos]:
        """Start a game, as the AEC env does."""
        self._core.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._show()

    def step(
        self, actions: Mapping[str, SupportsIndex]
    ) -> tuple[ByAgent, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play every asked agent's action."""
        table, agents = self._core, self.possible_agents
        choices, (_, legal) = self._checked(actions), self._asked
        rewards = np.zeros(len(agents))
        offenders = [seat for seat, action in choices.items() if not has(legal, action)]
        for seat in offenders[:1]:
            forfeit_or_raise(table.config.on_illegal, refusal(choices[seat], self._views()[seat]))
            table.forfeit(seat)
            rewards += table.rewards
        for action in () if offenders else choices.values():
            if table.step(action) & REWARDS_DUE:
                rewards += table.rewards
        reason = table.result and table.result.reason
        if reason:
            self.agents = []
        observations, infos = self._show()
        return (
            observations,
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, reason not in (None, "truncated")),
            dict.fromkeys(agents, reason == "truncated"),
            infos,
        )

    def _checked(self, actions: object) -> dict[int, int]:
        """The action of each seat that is asked, in the order of asking."""
        self._core.need_a_game()
        if self.result:
            raise game_over()
        if not isinstance(actions, Mapping):
            raise KortspelError(f"Expected a dict of actions by agent, not {short_repr(actions)}.")
        for agent in actions:
            self._core.seat_of(agent)
        choices = {}
        for seat in self._asked[0]:
            action = actions.get(self.possible_agents[seat])
            number = action_in_space(action, self._core.config.game.num_actions)
            if number is None:
                raise KortspelError(refusal(action, self._views()[seat]))
            choices[seat] = number
        return choices

    def _views(self) -> ViewBatch:
        """Each seat's view, as if it were the first to be asked."""
        views = self._core.tables.observe(*self._every_seat)
        choosing, to_act = self._core.config.game.choosing, views.records["to_act"]
        assert choosing
        legal = max(views.legal.tolist())
        self._asked = [] if self.result else choosing(self._core.state.seen), legal
        for seat in self._asked[0]:
            to_act[seat], views.legal[seat] = seat, legal
        return views

    def _show(self) -> tuple[ByAgent, Infos]:
        if self.render_mode == "human":
            self.render()
        views, seats = self._views(), self._core.seats.items()
        encoded, masks = self._core.config.encoder.encode(views), views.masks()
        masks[:, 0] = 1
        return (
            {agent: {"observation": encoded[i], "action_mask": masks[i]} for agent, i in seats},
            {agent: {"action_mask": masks[i].copy()} for agent, i in seats},
        )

    def _view_of(self, seat: int) -> ViewBatch:
        return self._views().take(np.array([seat]))

    def record(self) -> Record:
        """The game so far, to save and replay."""
        return recorded(Record, self._core)
