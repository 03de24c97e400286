"""`features-v2`, `pretrained-v2` and the teacher. Never edit this file or its data."""

from pathlib import Path

import numpy as np
import pytest

import kortspel
from helpers import view_of
from kortspel import Record
from kortspel_agents import load
from kortspel_train import train

HERE = Path(__file__).parent
RECORDS = sorted(HERE.glob("v1/record-*.json"))
ENCODERS = {"stop_the_bus": "features-v2", "banka_baver": "features-v1"}


def replayed(path):
    game = path.stem.split("-")[1]
    encoder, agent = getattr(kortspel, game).encoder(ENCODERS[game]), load("pretrained-v2", game)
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


@pytest.mark.parametrize("game", ENCODERS)
def test_it_is_fine_tuned_with_the_teacher(game, tmp_path):
    config = {
        "game": game,
        "init_from": "pretrained-v2",
        "steps": 256,
        "num_envs": 16,
        "env": {"encoder": ENCODERS[game]},
        "ppo": {"batch_size": 256},
        "teacher": {"share": 0.5, "weight": 10, "temperature": 0.01, "focus": 0.1},
        "evaluation": {"times": 1, "games": 4},
    }
    assert train(config, tmp_path / "run").steps > 256
