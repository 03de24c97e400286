"""What a move is worth to an agent: many games from one position, played on by that agent."""

import numpy as np
from numpy.typing import NDArray

from kortspel import View
from kortspel.facade import core_of
from kortspel_agents import Agent
from kortspel_app.table.guide import Guide


def outcomes(
    guide: Guide, start: View, action: int, agent: Agent, games: int
) -> NDArray[np.float64]:
    """How the viewer stands in each game, if its first move is `action`.

    The cards that it cannot place are dealt at random, and alike whatever the action.
    """
    tables = guide.tables_from(start, games)
    agent.reset(0)
    views, standing = tables.views(), np.zeros(games)
    going, yet_to_move = np.ones(games, bool), np.ones(games, bool)
    while going.any():
        actions = views.action_mask.argmax(axis=1)  # any move will do where it no longer counts
        actions[going] = agent.act(views[going])
        first_move = yet_to_move & (views.seat == start.seat)
        actions[first_move], yet_to_move[first_move] = action, False
        step, views = tables.step(actions), tables.views()

        # A table whose game has ended already shows the next one.
        standing[going & step.terminated] = 0
        standing[going & (step.winner == start.seat)] = guide.winners_standing
        going &= ~(step.terminated | step.truncated)
        records = core_of(views).records
        standing[going] = guide.standing(start, records)[going]
        going &= ~guide.is_far_enough(start, records)
    return standing
