"""All that a run needs to carry on, in one file, so that it is always of one moment."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kortspel import files
from kortspel.errors import about
from kortspel_agents.layers import Weights
from kortspel_agents.stored import parse_as
from kortspel_agents.tensor_files import check_shapes, read_tensors, write_tensors
from kortspel_train.config.plan import Plan
from kortspel_train.config.stored import as_stored
from kortspel_train.history import History
from kortspel_train.league import PastSelf
from kortspel_train.learner import Learner

FORMAT_VERSION = 1


@dataclass(frozen=True)
class _Document:
    config: dict[str, Any]  # since the folder's config.toml may be edited
    steps: int
    seconds: float
    history: History
    past: list[PastSelf]


@dataclass
class Standing:
    learner: Learner
    history: History
    best: Weights  # of `history.best`
    seconds: float


def save_standing(path: Path, standing: Standing, plan: Plan) -> None:
    learner, league = standing.learner, standing.learner.league
    past_selves: list[Any] = [league.agents[place] for place in league.past]
    groups = {
        "policy": learner.checkpoint().weights,
        "optimiser": learner.optimiser.arrays(),
        "best": standing.best,
        **{f"past{i}": agent._checkpoint.weights for i, agent in enumerate(past_selves)},
    }
    tensors = {
        f"{group}:{name}": array for group in groups for name, array in groups[group].items()
    }
    config, past = as_stored(plan.config), [*league.past.values()]
    document = _Document(config, learner.steps, standing.seconds, standing.history, past)
    write_tensors(path, tensors, files.stamp("resume", FORMAT_VERSION) | asdict(document))


def _read(path: Path) -> tuple[Weights, _Document]:
    tensors, stored = read_tensors(path, "resume", FORMAT_VERSION)
    return tensors, parse_as(_Document, stored, path)


def saved_config(path: Path) -> dict[str, Any]:
    return _read(path)[1].config


def load_standing(path: Path, plan: Plan) -> Standing:
    tensors, document = _read(path)

    def group(name: str, shapes: dict[str, tuple[int, ...]] | None = None) -> Weights:
        prefix = f"{name}:"
        found = {key[len(prefix) :]: tensors[key] for key in tensors if key.startswith(prefix)}
        with about(path):
            check_shapes(found, shapes or plan.architecture.shapes())
        return found

    learner = Learner(plan, document.steps, group("policy"))
    if document.steps:
        learner.optimiser.restore(group("optimiser", learner.optimiser.blank()))
    for i, record in enumerate(document.past):
        learner.admit(learner.as_checkpoint(group(f"past{i}"), record.steps), record)
    return Standing(learner, document.history, group("best"), document.seconds)
