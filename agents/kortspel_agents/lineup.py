"""Agents seated at many tables, and the loop that lets them play."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import AGENT, draw, stream_for
from kortspel.engine.compiling import Kernel, kernel
from kortspel.engine.game import Game
from kortspel.engine.moves import move
from kortspel.engine.state import MAX_PLAYERS, NOBODY, has
from kortspel.engine.tables import Rows, Tables
from kortspel.errors import KortspelError
from kortspel_agents.agent import NOT_SCRIPTED, Actions, Agent, ChoiceError, Turns
from kortspel_agents.baselines.catalogue import baselines_of
from kortspel_agents.baselines.scripted import follow_script

CALLER = -1  # in place of an agent: a seat whose moves come from outside
_NO_ACTION = -1


@cache
def _advance_kernel(game: Game) -> Kernel:
    play, look, legal, choose = game.play, game.look, game.legal, baselines_of(game).choose

    def advance(
        states: Any, rows: Any, actions: Any, seated: Any, watched: Any, scripts: Any, waiting: Any
    ) -> int:
        """Make the given moves, then all scripted ones. Lists who is waited for, and where."""
        found = 0
        for i in range(len(rows)):
            row, action = rows[i], actions[i]
            state = states[row]
            view = state.seen
            agents_luck = stream_for(state.seed, AGENT, 0)
            while True:
                if action != _NO_ACTION:
                    move(play, state, action)
                if view.to_act == NOBODY or seated[row, view.to_act] == CALLER:
                    break
                if watched[row] != NOBODY and not has(view.playing, watched[row]):
                    break
                agent = seated[row, view.to_act]
                luck = draw(draw(agents_luck, agent), state.moves)
                if scripts[agent] == NOT_SCRIPTED:
                    waiting[0, found], waiting[1, found] = row, agent
                    waiting[2, found], waiting[3, found] = view.to_act, luck
                    found += 1
                    break
                seen = look(state, view.to_act)
                action = follow_script(choose, scripts[agent], seen, legal(seen), luck)
        return found

    return kernel(advance)


class Lineup:
    def __init__(self, tables: Tables, agents: Sequence[Agent], logging: bool = False) -> None:
        self.tables = tables
        self.agents = agents  # its owner may add to it, and replace those who are not seated
        self.seated = np.zeros((len(tables), MAX_PLAYERS), np.int64)  # indices into `agents`
        self.watched = np.full(len(tables), NOBODY)  # a table stops when this seat is out
        self.games = np.zeros(len(tables), np.int64)
        self._memories: dict[int, dict[Any, Any]] = {}
        self._log: list[tuple[Any, Any]] | None = [] if logging else None

    def play(self, rows: Rows, actions: Actions | None = None) -> None:
        """Make the caller's moves, if any, and play on until it is the caller's turn or the end."""
        advance = _advance_kernel(self.tables.game)
        scripts = np.array([agent._script for agent in self.agents])
        if self._log is not None:
            scripts[:] = NOT_SCRIPTED  # so that every move passes through here
        if actions is None:
            actions = np.full(len(rows), _NO_ACTION)
        while True:
            waiting = np.empty((4, len(rows)), np.int64)
            found = advance(
                self.tables.states, rows, actions, self.seated, self.watched, scripts, waiting
            )
            if not found:
                return
            rows, agents, seats, luck = waiting[:, :found]
            actions = np.empty(found, np.int64)
            for agent in np.bincount(agents).nonzero()[0].tolist():
                own = agents == agent
                actions[own] = self._ask(agent, rows[own], seats[own], luck[own])
            if self._log is not None:
                self._log.append((rows.astype(np.int32), actions.astype(np.int8)))

    def _ask(self, agent: int, rows: Rows, seats: Any, luck: NDArray[np.int64]) -> Actions:
        memory = self._memories.setdefault(agent, {})
        turns = Turns(self.tables.look(rows, seats), luck, rows, self.games[rows], memory)
        try:
            return self.agents[agent]._choose(turns)
        except ChoiceError as error:
            seed = self.tables.states["seed"][rows[error.turn]]
            where = f"It sat in seat {seats[error.turn]}, in the game of seed {seed}."
            raise KortspelError(f"{str(error).rstrip('.')}. {where}") from error.__cause__

    def logged_actions(self, rows: Rows) -> list[tuple[int, ...]]:
        assert self._log
        where, actions = (np.concatenate(column) for column in zip(*self._log, strict=True))
        return [tuple(actions[where == row].tolist()) for row in rows]
