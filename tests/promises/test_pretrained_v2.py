"""`features-v2`, `pretrained-v2` and the teacher. Never edit this file or its data."""

from pathlib import Path

import numpy as np
import pytest

from helpers import view_of
from kortspel import Record, stop_the_bus
from kortspel_agents import load
from kortspel_train import train

HERE = Path(__file__).parent
RECORDS = sorted(HERE.glob("v1/record-stop_the_bus*.json"))


def replayed(path):
    encoder, agent = stop_the_bus.encoder("features-v2"), load("pretrained-v2", "stop_the_bus")
    views = [view_of(env) for env in Record.load(path).replay() if not env.result][:400]
    return {
        "parts": [f"{name} {part.start} {part.stop}" for name, part in encoder.layout.items()],
        "observations": [encoder(view) for view in views],
        "probabilities": np.float32([agent.probabilities(view) for view in views]),
    }


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_the_observations_and_the_policy_are_what_they_were(path):
    found, stored = replayed(path), np.load(HERE / "pretrained-v2" / f"{path.stem}.npz")
    assert found["parts"] == stored["parts"].tolist()
    assert np.allclose(found["observations"], stored["observations"], atol=1e-6)
    assert np.allclose(found["probabilities"], stored["probabilities"], atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
def test_it_is_fine_tuned_with_the_teacher(tmp_path):
    config = {
        "game": "stop_the_bus",
        "init_from": "pretrained-v2",
        "steps": 4096,
        "num_envs": 16,
        "env": {"encoder": "features-v2"},
        "ppo": {"batch_size": 256},
        "teacher": {"share": 0.5, "weight": 10, "temperature": 0.01, "focus": 0.1},
        "evaluation": {"times": 1, "games": 4},
    }
    taught = train(config, tmp_path / "taught")
    # The playouts still use up steps, so only the teacher's term in the loss differs.
    plain = train(config, tmp_path / "plain", overrides={"teacher.weight": 0})
    view = view_of(next(iter(Record.load(RECORDS[0]).replay())))
    assert not np.array_equal(taught.agent.probabilities(view), plain.agent.probabilities(view))
