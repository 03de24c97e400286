"""The teacher: it plays out every legal action of some positions, and so gives each a value.

It plays on the true deal, which is a fair draw from what the seat could believe. The values are
only targets for the loss, so the network still reads nothing but the seat's view.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kortspel.engine.tables import Rows
from kortspel_agents.agent import AgentCore
from kortspel_agents.description import agents_of
from kortspel_agents.lineup import CALLER
from kortspel_agents.networks.layers import Floats
from kortspel_agents.policies.searching import fit_for_playouts
from kortspel_agents.search.determinizations import Determinizations, Seating
from kortspel_agents.search.playouts import GAMES_AT_ONCE, in_parts
from kortspel_train.config.schema import TeacherConfig
from kortspel_train.ppo.league import CURRENT, League, LearningSeats


class _Positions(NamedTuple):
    steps: Rows
    rows: Rows
    states: NDArray[np.uint8]
    setup_of: Rows
    seated: Seating


class Teacher:
    def __init__(self, share: float, league: League, seats: LearningSeats, seed: int) -> None:
        kind = agents_of(seats.tables.game).search
        assert kind
        self._search = kind(league.current, league.current, budget=1)
        self._share, self._league, self._seats = share, league, seats
        self._rng = np.random.default_rng([seed, 1])
        self._noted: list[_Positions] = []

    def note(self, step: int) -> None:
        """Keep a copy of some tables. Large ones cost more to play out, and are kept less often."""
        tables = self._seats.tables
        chances = self._share * 2 / np.bitwise_count(tables.public("playing"))
        rows = np.flatnonzero(self._rng.random(len(tables)) < chances)
        states = tables.states.view(np.uint8).reshape(len(tables), -1)[rows]
        seated = self._seats.lineup.seated[rows]
        self._noted.append(
            _Positions(np.full(len(rows), step), rows, states, tables.setup_of[rows], seated)
        )

    def teach(self, values: Floats, most_steps: int) -> int:
        """Fill in the values by step, table and action, in units of their usual spread.

        Returns the steps that this took, which are the taught seat's moves in the playouts.
        """
        noted = _Positions(*map(np.concatenate, zip(*self._noted, strict=True)))
        self._noted, values[:], steps = [], np.nan, 0
        if not len(noted.rows):
            return 0
        tables = self._seats.tables
        states = noted.states.reshape(-1).view(tables.states.dtype)
        dealt = Determinizations.of_states(states, tables.setups, noted.setup_of)
        legal, agents = dealt.real.masks(), self._agents()
        seated = np.where(noted.seated == CALLER, CURRENT, noted.seated)
        seated = np.array([agents.index(each) for each in agents])[seated]
        for part in in_parts(dealt.sources, legal.sum(axis=1), GAMES_AT_ONCE):
            places, actions = map(np.ascontiguousarray, legal[part].nonzero())
            games = dealt.take(places := part[places])
            moves = self._search.play_true_deal(games, actions, agents, seated[places])
            if steps + moves > most_steps:
                break
            outcomes = self._search.outcomes(games) / self._search.spread
            values[noted.steps[places], noted.rows[places], actions] = outcomes
            steps += moves
        return steps

    def _agents(self) -> list[AgentCore]:
        current = self._league.current
        return [each if fit_for_playouts(each) else current for each in self._league.agents]


def teacher_loss(logits: Tensor, values: Tensor, settings: TeacherConfig) -> Tensor:
    """By decision, how far the logits are from the values over the temperature, up to a constant.

    `values` is NaN where there is none. Each action counts by its probability to the power `focus`.
    At 1, this has the gradient of the expected value plus an entropy bonus.
    """
    is_known = ~values.isnan()
    weights = (settings.focus * logits.detach()).masked_fill(~is_known, -1e9).softmax(dim=1)
    errors = torch.where(is_known, settings.temperature * logits - values.nan_to_num(), 0)
    errors = errors - (weights * errors).sum(dim=1, keepdim=True)
    return (weights * errors.square()).sum(dim=1) / (2 * settings.temperature)
