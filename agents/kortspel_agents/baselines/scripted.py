"""`random` and each game's scripts, as agents."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kortspel.engine.chance import below
from kortspel.engine.compiling import inlined, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import count
from kortspel.engine.sets import ActionSet, nth
from kortspel.engine.state import ViewRecord
from kortspel.engine.structs import Array
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.baselines.catalogue import baselines_of

_RANDOM = 0

# `follow_script`, or one like it that knows more scripts.
Follow = Callable[[Callable[[int, ViewRecord], int], int, ViewRecord, ActionSet, int], int]


def scripted_names(game: Game) -> tuple[str, ...]:
    return ("random", *baselines_of(game).names)


@inlined
def follow_script(
    choose: Callable[[int, ViewRecord], int],
    script: int,
    view: ViewRecord,
    legal: ActionSet,
    rng_key: int,
) -> int:
    if script != _RANDOM:
        return choose(script - 1, view)
    return nth(legal, below(count(legal), rng_key, 0))


@cache
def _choose_kernel(
    game: Game, follow: Follow
) -> Callable[[int, Array[ViewRecord], Array[ActionSet], Array[int], Array[int]], None]:
    choose = baselines_of(game).choose

    def choose_all(
        script: int,
        views: Array[ViewRecord],
        legal: Array[ActionSet],
        rng_keys: Array[int],
        actions: Array[int],
    ) -> None:
        for i in range(len(views)):
            actions[i] = follow(choose, script, views[i], legal[i], rng_keys[i])

    return kernel(choose_all)


def choose_by(follow: Follow, agent: AgentCore, turns: Turns) -> Actions:
    views, actions = turns.views, np.empty(len(turns.views), np.int64)
    choose_all = _choose_kernel(agent.game, follow)
    choose_all(agent.script, views.records, views.legal, turns.rng_keys, actions)
    return actions


class Scripted(AgentCore):
    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        self.script = scripted_names(game).index(name)

    def choose(self, turns: Turns) -> Actions:
        return choose_by(follow_script, self, turns)

    def probabilities(self, turns: Turns) -> Numbers:
        if self.script != _RANDOM:
            return super().probabilities(turns)
        masks = turns.views.masks().astype(np.float64)
        return np.asarray(masks / masks.sum(axis=1, keepdims=True))
