"""Agents seated at many tables, and the loop that lets them play."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import AGENT, derive, draw, stream_for
from kortspel.engine.compiling import MOVES_PER_CALL, kernel
from kortspel.engine.game import Game
from kortspel.engine.sets import NONE, SeatSet, in_both
from kortspel.engine.state import MAX_PLAYERS, NOBODY, StateRecord
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows, Tables
from kortspel.errors import KortspelError
from kortspel_agents.agent import NOT_SCRIPTED, Actions, AgentCore, ChoiceError, Turns
from kortspel_agents.policies.scripted import Scripted, script_player

CALLER = -1  # in place of an agent: a seat whose moves come from outside
_NO_ACTION, _ACTION_LIMIT = -1, 64
_NO_LOG = np.empty(0, np.int32)


@cache
def _advance_kernel(game: Game, with_styles: bool) -> Callable[..., tuple[int, int, int]]:
    step, observe, legal_action_mask = game.step, game.observe, game.legal_action_mask
    play_script = script_player(game, with_styles)

    def advance(
        states: Array[StateRecord],
        rows: Array[int],
        actions: Array[int],
        seated: NDArray[np.int64],
        watched: Array[SeatSet],
        scripts: Array[int],
        waiting: NDArray[np.int64],
        log: Array[int],
        done: int,
        found: int,
    ) -> tuple[int, int, int]:
        """Make the given moves, then all scripted ones. Lists who is waited for, and where.

        Returns the rows done, the rows that wait and the moves made. Call it until all are done.
        """
        moves = 0
        for i in range(done, len(rows)):
            row, action = rows[i], actions[i]
            actions[i] = _NO_ACTION
            state = states[row]
            view = state.seen
            agents_key = stream_for(state.seed, AGENT, 0)
            while True:
                if action != _NO_ACTION:
                    make_move(step, state, action)
                    if len(log):
                        log[moves] = row * _ACTION_LIMIT + action
                    moves += 1
                if view.to_act == NOBODY or seated[row, view.to_act] == CALLER:
                    break
                if watched[row] and not in_both(view.playing, watched[row]):
                    break
                if moves >= MOVES_PER_CALL:
                    return i, found, moves
                agent = seated[row, view.to_act]
                rng_key = draw(draw(agents_key, agent), view.moves)
                if scripts[agent] == NOT_SCRIPTED:
                    waiting[0, found], waiting[1, found] = row, agent
                    waiting[2, found], waiting[3, found] = view.to_act, rng_key
                    found += 1
                    break
                seen = observe(state, view.to_act)
                legal = legal_action_mask(seen)
                action = play_script(scripts[agent], seen, legal, rng_key)
        return len(rows), found, moves

    return kernel(advance)


class Lineup:
    def __init__(self, tables: Tables, agents: list[AgentCore], logging: bool = False) -> None:
        self.tables = tables
        self.agents = agents  # its owner may add to it, and replace those who are not seated
        self.seated = np.zeros((len(tables), MAX_PLAYERS), np.int64)  # indices into `agents`
        self.watched = np.full(len(tables), NONE)  # a table stops when these seats are all out
        self._known: list[AgentCore] = []  # the agents, when `play` last looked at them
        self._log: list[NDArray[np.int32]] | None = [] if logging else None

    def play(self, rows: Rows, actions: Actions | None = None) -> None:
        """Make the caller's moves, if any, and play on until it is the caller's turn or the end."""
        if self._known != self.agents:
            self._known = list(self.agents)
            self._scripts = np.array([agent.script for agent in self.agents])
            self._with_styles = any(isinstance(a, Scripted) and a.is_style for a in self.agents)
            self._listeners = [i for i, agent in enumerate(self.agents) if agent.hears_results]
        played, scripts = rows, self._scripts
        advance = _advance_kernel(self.tables.game, self._with_styles)
        log = _NO_LOG if self._log is None else np.empty(MOVES_PER_CALL + len(rows), np.int32)
        actions = np.full(len(rows), _NO_ACTION) if actions is None else actions.copy()
        while True:
            waiting = np.empty((4, len(rows)), np.int64)
            arrays = self.tables.states, rows, actions, self.seated, self.watched, scripts, waiting
            done = found = 0
            while done < len(rows):
                done, found, moves = advance(*arrays, log, done, found)
                if self._log is not None:
                    self._log.append(log[:moves].copy())
            if not found:
                return self._tell_results(played)
            rows, agents, seats, rng_keys = waiting[:, :found]
            awaited = np.bincount(agents).nonzero()[0].tolist()
            if len(awaited) == 1:
                actions = self._ask(awaited[0], rows, seats, rng_keys).copy()
                continue
            actions = np.full(found, _NO_ACTION)
            for agent in [each for each in awaited if not self.agents[each].asked_last] or awaited:
                own = agents == agent
                actions[own] = self._ask(agent, rows[own], seats[own], rng_keys[own])

    def _ask(self, agent: int, rows: Rows, seats: Rows, rng_keys: NDArray[np.int64]) -> Actions:
        try:
            return self.agents[agent].choose(Turns(self.tables.observe(rows, seats), rng_keys))
        except ChoiceError as error:
            raise self._located(error, rows, seats) from error.__cause__

    def _tell_results(self, played: Rows) -> None:
        tables = self.tables
        for number in self._listeners:
            over = played[tables.public("to_act")[played] == NOBODY]
            exists = np.arange(MAX_PLAYERS) < tables.public("num_players")[over, None]
            places, seats = map(np.array, ((self.seated[over] == number) & exists).nonzero())
            if len(rows := over[places]):
                last = Turns(
                    tables.observe(rows, seats), derive(tables.states["seed"][rows], AGENT, 1)
                )
                payoffs = [tables.payoffs(row)[seat] for row, seat in zip(rows, seats, strict=True)]
                try:
                    self.agents[number].game_over(last, np.array(payoffs))
                except ChoiceError as error:
                    raise self._located(error, rows, seats) from error.__cause__

    def _located(self, error: ChoiceError, rows: Rows, seats: Rows) -> KortspelError:
        seed = self.tables.states["seed"][rows[error.turn]]
        where = f"It sat in seat {seats[error.turn]}, in the game of seed {seed}."
        return KortspelError(f"{str(error).rstrip('.')}. {where}")

    def logged_actions(self, rows: Rows) -> list[tuple[int, ...]]:
        assert self._log
        where, actions = np.divmod(np.concatenate(self._log), _ACTION_LIMIT)
        return [tuple(actions[where == row].tolist()) for row in rows]
