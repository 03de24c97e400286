"""The population's scripts, as agents. Only a table with one of them compiles their code."""

from collections.abc import Callable
from functools import cache

from kortspel.engine.compiling import inlined
from kortspel.engine.game import Game
from kortspel.engine.sets import ActionSet
from kortspel.engine.state import ViewRecord
from kortspel_agents.agent import Actions, AgentCore, Turns
from kortspel_agents.baselines.scripted import Follow, choose_by, follow_script, scripted_names
from kortspel_agents.population.catalogue import HELD_OUT, population_of


@cache
def with_styles(game: Game) -> Follow:
    """`follow_script`, with the styles numbered on from the game's other scripts."""
    population = population_of(game)
    assert population
    in_style, first_style = population.choose, len(scripted_names(game))

    @inlined
    def follow_script_or_style(
        choose: Callable[[int, ViewRecord], int],
        script: int,
        view: ViewRecord,
        legal: ActionSet,
        rng_key: int,
    ) -> int:
        if script >= first_style:
            return in_style(script - first_style, view, rng_key)
        return follow_script(choose, script, view, legal, rng_key)

    return follow_script_or_style


class Styled(AgentCore):
    def __init__(self, game: Game, name: str, style: int) -> None:
        super().__init__(game, name)
        self.script = len(scripted_names(game)) + style
        self._met_held_out = [name] if name.startswith(HELD_OUT) else []

    def choose(self, turns: Turns) -> Actions:
        return choose_by(with_styles(self.game), self, turns)

    def provenance(self) -> dict[str, object]:
        return {"met_held_out": list(self._met_held_out)} if self._met_held_out else {}
