"""`features-v1` and `pretrained-v1`, on the recorded games. Never edit this file or its data."""

from pathlib import Path

import numpy as np
import pytest

import kortspel
from helpers import view_of
from kortspel import Record
from kortspel.facade import core_of
from kortspel_agents import load
from kortspel_train import train

HERE = Path(__file__).parent
RECORDS = sorted(HERE.glob("v1/record-*.json"))


def replayed(path):
    record = Record.load(path)
    game = record.setup.game.name
    encoder, agent = getattr(kortspel, game).encoder("features-v1"), load("pretrained-v1", game)
    core_of(agent).own_rules = None  # other rules are the test
    views = [view_of(env) for env in record.replay() if not env.result][:400]
    return {
        "parts": [f"{name} {part.start} {part.stop}" for name, part in encoder.layout.items()],
        "observations": [encoder(view) for view in views],
        "probabilities": np.float32([agent.probabilities(view) for view in views]),
    }


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_the_observations_and_the_policy_are_what_they_were(path):
    found, stored = replayed(path), np.load(HERE / "pretrained-v1" / f"{path.stem}.npz")
    assert found["parts"] == stored["parts"].tolist()
    assert np.allclose(found["observations"], stored["observations"], atol=1e-6)
    assert np.allclose(found["probabilities"], stored["probabilities"], atol=1e-3)


def test_it_is_fine_tuned_at_tables_of_one_kind_of_opponent(game, tmp_path):
    config = {
        "game": game,
        "init_from": "pretrained-v1",
        "steps": 256,
        "num_envs": 16,
        "env": {"encoder": "features-v1"},
        "opponents": {"alike_share": 0.5},
        "ppo": {"batch_size": 256},
        "evaluation": {"times": 1, "games": 4},
    }
    assert train(config, tmp_path / "run").steps == 256
