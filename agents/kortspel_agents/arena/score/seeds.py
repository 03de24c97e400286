"""The agents that are scored together, as the seeds of one method."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kortspel import files
from kortspel.engine.game import Game
from kortspel.errors import KortspelError, is_list, whole_number
from kortspel.facade import core_of
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.results import named_apart
from kortspel_agents.loading import is_path, load, without_search
from kortspel_agents.stored.runs import SWEEP_FILE, SweepState

MAX_SEEDS = 1000
_FAR_MORE = 10
_HOW_TO_COMPARE = (
    "To compare agents, score each on its own and give the files to `kortspel report`, or play a "
    "tournament."
)


@dataclass(frozen=True)
class Method:
    name: str  # empty if it is the only one
    runs: list[str]  # one for each seed
    settings: dict[str, object] = field(default_factory=dict)  # those that its sweep varies


def load_seeds(
    wanted: object, game: Game, encoder: object, network: object
) -> dict[str, AgentCore]:
    """The agents by name, from one agent, a sweep's folder, or a list of those."""
    entrants = with_trials(wanted if is_list(wanted) else [wanted], game)
    whole_number("The number of agents", len(entrants), 1, MAX_SEEDS)
    agents = named_apart(
        core_of(load(each, game.name, encoder=encoder, network=network)) for each in entrants
    )
    check_seeds(agents)
    return agents


def check_seeds(agents: Mapping[str, AgentCore]) -> None:
    """Refuses agents that are not separate runs of one method."""
    if differences := differences_among(list(agents.values())):
        raise KortspelError(
            f"These agents differ in their {' and '.join(differences)}, so they are not the seeds "
            f"of one method. {_HOW_TO_COMPARE}"
        )
    first_with: dict[tuple[str, object], str] = {}
    for name, agent in agents.items() if len(agents) > 1 else ():
        for relation, origin in agent.origins().items():
            first = first_with.setdefault((relation, origin), name)
            if origin is not None and first != name:
                raise KortspelError(
                    f"{first} and {name} {relation}, so they are not two seeds. Train seeds with "
                    f"`kortspel sweep --seeds N`. {_HOW_TO_COMPARE} For a run's snapshots, there "
                    "is `kortspel score --curve`."
                )


def differences_among(agents: Sequence[AgentCore]) -> tuple[str, ...]:
    """The respects in which the agents are known not to be one method."""
    methods = [agent.method() for agent in agents]
    known = {
        respect: [method[respect] for method in methods if method.get(respect) is not None]
        for method in methods
        for respect in method
    }
    found = [respect for respect, each in known.items() if any(one != each[0] for one in each)]
    # Seeds' best snapshots differ in their steps, so those count only where no config is known.
    steps = [count for agent in agents if isinstance(count := agent.provenance().get("steps"), int)]
    if len(known.get("training config", [])) < len(steps) and max(steps) > _FAR_MORE * min(steps):
        found.append("steps")
    return tuple(found)


def with_trials(agents: Sequence[object], game: Game) -> list[object]:
    """The agents, with each sweep's folder replaced by its finished runs."""
    entrants: list[object] = []
    for agent in agents:
        if len(methods := methods_in(agent, game)) > 1:
            raise KortspelError(
                f"{agent} is a grid of {len(methods)} methods, so its trials differ in more "
                "than their seeds. Give it alone to `kortspel score`, which sets them side by side."
            )
        entrants += methods[0].runs if methods else [agent]
    return entrants


def methods_in(agent: object, game: Game) -> list[Method]:
    """The methods of a sweep's folder. Anything else has none."""
    folder, search = None, ""
    if isinstance(agent, os.PathLike):
        folder = files.as_path(agent)
    elif isinstance(agent, str) and is_path(agent, game):
        plain = without_search(agent)
        folder, search = files.as_path(plain), agent.removeprefix(plain)
    if not (folder and os.path.isfile(folder / SWEEP_FILE)):
        return []
    sweep, methods = _finished_sweep(folder), dict[str, Method]()
    for trial in sweep.trials:
        name = sweep.method_of(trial)
        method = methods.setdefault(name, Method(name, [], sweep.varied(trial)))
        method.runs.append(f"{folder / trial.folder}{search}")
    return list(methods.values())


def _finished_sweep(folder: Path) -> SweepState:
    sweep = SweepState.read(folder / SWEEP_FILE)
    runs = [trial for trial in sweep.trials if trial.score is not None]
    if not runs:
        raise KortspelError(f"{folder}: no trial has finished yet.")
    if sweep.searching:
        raise KortspelError(
            f"{folder} is a search, so its trials differ in more than their seeds. To score the "
            "settings that it found, sweep its best.toml over seeds."
        )
    if len(runs) < len(sweep.trials):
        raise KortspelError(
            f"{folder}: only {len(runs)} of its {len(sweep.trials)} trials have finished, and to "
            "leave out those that failed would flatter the method. Repeat the sweep to finish it."
        )
    return sweep
