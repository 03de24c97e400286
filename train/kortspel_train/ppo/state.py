"""All that a run needs to carry on. It is data, and one file, so that it is of one moment."""

from dataclasses import dataclass
from pathlib import Path

from kortspel.documents import Document
from kortspel_agents.networks.layers import Shapes, Weights
from kortspel_agents.stored.checkpoint import check_shapes, read_tensors, write_tensors
from kortspel_agents.stored.runs import History
from kortspel_train.config.schema import Tree
from kortspel_train.ppo.league import PastSelf


def under(prefix: str, arrays: Weights) -> Weights:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


@dataclass(frozen=True)
class LearnerState:
    """A learner between two updates. It shares nothing with the learner that goes on."""

    steps: int
    policy: Weights
    optimiser: Weights
    past_selves: list[tuple[PastSelf, Weights]]
    step_counts: Weights  # of the parameters that the optimiser has moved less often than others


@dataclass(frozen=True)
class _Metadata(Document):
    KIND = "resume"

    config: Tree
    steps: int
    seconds: float
    history: History
    past: list[PastSelf]
    answers: list[float] | None = None


@dataclass
class TrainState:
    config: Tree  # as stored, since the folder's config.toml may be edited
    learner: LearnerState
    seconds: float
    history: History
    best: Weights  # of `history.best`
    answers: list[float] | None = None  # of the learner's policy, as a checkpoint has them

    def save(self, path: Path) -> None:
        learner = self.learner
        groups = {"policy": learner.policy, "optimiser": learner.optimiser, "best": self.best}
        groups |= {"step_counts": learner.step_counts}
        groups |= {f"past{i}": weights for i, (_, weights) in enumerate(learner.past_selves)}
        tensors = {
            f"{group}:{name}": array for group in groups for name, array in groups[group].items()
        }
        past = [record for record, _ in learner.past_selves]
        document = _Metadata(
            self.config, learner.steps, self.seconds, self.history, past, self.answers
        )
        write_tensors(path, tensors, document)

    @classmethod
    def load(cls, path: Path) -> "TrainState":
        tensors, document = read_tensors(path, _Metadata)
        past_selves = [
            (record, under(f"past{i}:", tensors)) for i, record in enumerate(document.past)
        ]
        policy, optimiser = under("policy:", tensors), under("optimiser:", tensors)
        step_counts = under("step_counts:", tensors)
        learner = LearnerState(document.steps, policy, optimiser, past_selves, step_counts)
        return cls(
            document.config,
            learner,
            document.seconds,
            document.history,
            under("best:", tensors),
            document.answers,
        )

    def check_shapes(self, shapes: Shapes) -> None:
        past_selves = (weights for _, weights in self.learner.past_selves)
        for weights in (self.learner.policy, self.best, *past_selves):
            check_shapes(weights, shapes)
