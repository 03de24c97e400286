"""A mixture of agents. Whatever seats agents draws its members itself, and asks them directly."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel.engine.memory import Memories
from kortspel_agents.agent import COPIES, Actions, AgentCore, Numbers, Turns, held_out_behind

_MOST_NAMED = 3


class Mixture(AgentCore):
    remembers = True  # its member

    def __init__(self, chances: Mapping[AgentCore, float]) -> None:
        names = [member.name for member in chances]
        named = " and ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} agents"
        super().__init__(next(iter(chances)).game, f"mixture of {named}")
        self._chances = dict(chances)
        self.tables_at_once = min(len(chances), 8) * min(
            member.tables_at_once for member in chances
        )
        self.is_users_code = any(member.is_users_code for member in chances)
        self.own_rules = next((member.own_rules for member in chances if member.own_rules), None)
        self.forget()

    def members(self) -> dict[AgentCore, float]:
        return self._chances

    def forget(self) -> None:
        self._chances = {member.fresh_copy(): own for member, own in self._chances.items()}
        # By table and seat: a game, and the member that was drawn for it.
        self._drawn: Memories[dict[tuple[int, int], tuple[int, int]]] = Memories()

    def choose(self, turns: Turns) -> Actions:
        return self._ask(turns, lambda member, own: member.choose(own))

    def probabilities(self, turns: Turns) -> Numbers:
        return self._ask(turns, lambda member, own: member.probabilities(own))

    def _ask(self, turns: Turns, ask: Callable[[AgentCore, Turns], NDArray[Any]]) -> NDArray[Any]:
        views, members = turns.views, list(self._chances)
        assert views.origin
        drawn = self._drawn.at(views.origin, dict)
        draws = chance.derive(turns.rng_keys, chance.SEATING, 0)
        seated = chance.pick(list(self._chances.values()), draws)
        places = zip(views.tables.tolist(), views.seats.tolist(), strict=True)
        for turn, (place, game) in enumerate(zip(places, views.games.tolist(), strict=True)):
            if place not in drawn or drawn[place][0] != game:
                drawn[place] = game, seated[turn]
            seated[turn] = drawn[place][1]
        rows = {number: np.flatnonzero(seated == number) for number in np.unique(seated)}
        answers = [ask(members[number], turns.take(own)) for number, own in rows.items()]
        return np.concatenate(answers)[np.concatenate(list(rows.values())).argsort()]

    def check_setup(self, setup: Setup) -> None:
        for member in self._chances:
            member.check_setup(setup)

    def users_objects(self) -> list[object]:
        return [each for member in self._chances for each in member.users_objects()]

    def provenance(self) -> dict[str, object]:
        members = [
            {"name": member.name, "weight": own} | member.provenance()
            for member, own in self._chances.items()
        ]
        met = list(held_out_behind(self._chances))
        return {"members": members} | ({"met_held_out": met} if met else {})

    def origins(self) -> dict[str, object]:
        return {COPIES: frozenset(member.origins()[COPIES] for member in self._chances)}

    def method(self) -> dict[str, object]:
        return {"kind": "mixture"}
