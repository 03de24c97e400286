"""`random`, a game's baselines and its styles, as agents that play in compiled code."""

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
from kortspel_agents.description import HELD_OUT, Bots, agents_of

_RANDOM = 0


def scripted_names(game: Game) -> tuple[str, ...]:
    """The names of `random` and the baselines, with the strongest last."""
    return ("random", *agents_of(game).baselines.names)


@cache
def script_player(
    game: Game, with_styles: bool
) -> Callable[[int, ViewRecord, ActionSet, int], int]:
    """Scripts are numbered from `random` on. The styles are compiled only where one plays."""
    baseline, first_style = agents_of(game).baselines.choose, len(scripted_names(game))
    style = (agents_of(game).styles if with_styles else Bots()).choose

    @inlined
    def play_script(script: int, view: ViewRecord, legal: ActionSet, rng_key: int) -> int:
        if script >= first_style:
            return style(script - first_style, view, rng_key)
        if script != _RANDOM:
            return baseline(script - 1, view, rng_key)
        return nth(legal, below(count(legal), rng_key, 0))

    return play_script


@cache
def _choose_kernel(game: Game, with_styles: bool) -> Callable[..., None]:
    play_script = script_player(game, with_styles)

    def choose_all(
        script: int,
        views: Array[ViewRecord],
        legal: Array[ActionSet],
        rng_keys: Array[int],
        actions: Array[int],
    ) -> None:
        for i in range(len(views)):
            actions[i] = play_script(script, views[i], legal[i], rng_keys[i])

    return kernel(choose_all)


class Scripted(AgentCore):
    ignores_seat = True

    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        styles = agents_of(game).styles.names
        self.script, self.is_style = (*scripted_names(game), *styles).index(name), name in styles
        self._met_held_out = [name] if name.startswith(HELD_OUT) else []

    def choose(self, turns: Turns) -> Actions:
        views, actions = turns.views, np.empty(len(turns.views), np.int64)
        choose_all = _choose_kernel(self.game, self.is_style)
        choose_all(self.script, views.records, views.legal, turns.rng_keys, actions)
        return actions

    def probabilities(self, turns: Turns) -> Numbers:
        if self.script != _RANDOM:
            return super().probabilities(turns)
        masks = turns.views.masks().astype(np.float64)
        return np.asarray(masks / masks.sum(axis=1, keepdims=True))

    def provenance(self) -> dict[str, object]:
        return {"met_held_out": list(self._met_held_out)} if self._met_held_out else {}
