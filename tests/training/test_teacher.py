"""The teacher values every legal action, and its playouts count as steps."""

import numpy as np
import pytest
import torch

from helpers import QUICK, new_learner, view_of
from kortspel import KortspelError, stop_the_bus
from kortspel.facade import core_of
from kortspel_agents import load
from kortspel_train import train
from kortspel_train.config.schema import TeacherConfig
from kortspel_train.ppo.teacher import teacher_loss

TAUGHT = QUICK | {"game": "stop_the_bus", "teacher": {"share": 1}, "steps": 20_000}
FINE_TUNED = TAUGHT | {"init_from": "pretrained"}
RELATIONAL = {
    "init_from": "pretrained-v1",
    "env": {"encoder": "features-v2", "num_players": 2},
    "network": {"kind": "relational", "hidden": [64, 32, 32]},
}


def weights(run):
    return core_of(
        load(sorted((run.folder / "snapshots").iterdir())[-1], "stop_the_bus")
    ).checkpoint.digest()


def test_the_loss_is_least_where_the_logits_are_the_values_over_the_temperature():
    values, settings = torch.tensor([[0.1, torch.nan, 0.3, 0.0]]), TeacherConfig(temperature=0.1)
    assert teacher_loss(torch.tensor([[6.0, -50, 8, 5]]), values, settings) == pytest.approx(
        0, abs=1e-9
    )
    logits = torch.zeros(2, 4, requires_grad=True)
    teacher_loss(logits, torch.cat([values, torch.nan * values]), settings).sum().backward()
    assert logits.grad[0].argmin() == 2 and logits.grad[0, 1] == 0 and not logits.grad[1].any()


@pytest.mark.parametrize("game", ["stop_the_bus", "banka_baver", "minibus"])
def test_every_legal_action_gets_a_value_and_no_other(game):
    learner = new_learner(FINE_TUNED | {"game": game, "steps": 1e6, "env": {}, "evaluation": {}})
    learner.update(0)
    buffer = learner.model.rollout_buffer
    is_known, is_legal = (
        each.reshape(256, -1)
        for each in (~np.isnan(buffer.action_values), buffer.action_masks == 1)
    )
    taught = is_known.any(axis=1)
    assert taught.sum() > 100 and np.array_equal(is_known[taught], is_legal[taught])
    assert learner.steps > 256 + is_known.sum() - 1


def test_a_taught_run_keeps_to_its_budget_repeats_and_resumes(here):
    whole = train(FINE_TUNED, "whole")
    assert 20_000 <= whole.steps < 20_000 + 256

    def stop_half_way(progress):
        if progress.steps > 11_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(FINE_TUNED, "halves", progress=stop_half_way)
    assert 20_000 <= train(FINE_TUNED, "halves", resume=True).steps < 20_000 + 256
    assert weights(train(FINE_TUNED, "again")) == weights(whole)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"network": {"kind": "recurrent"}}, "memory"),
        ({"algorithm": "sb3_contrib:MaskablePPO"}, "its own loss"),
        ({"game": "banka_baver", "env": {"reward": "win"}}, "shaped"),
        (RELATIONAL | {"network": {"kind": "relational", "hidden": [8, 8, 8]}}, "can grow"),
    ],
)
def test_what_cannot_be_taught_is_refused(here, changes, named):
    with pytest.raises(KortspelError, match=named):
        train(TAUGHT | changes, "run")


def test_a_relational_network_starts_as_the_one_that_it_grows_from(here):
    train(
        QUICK | {"game": "stop_the_bus"} | RELATIONAL, "run", overrides={"ppo.learning_rate": 1e-12}
    )
    env = stop_the_bus.env(3)
    env.reset(0)
    grown, source = (load(name, "stop_the_bus") for name in ("run", "pretrained-v1"))
    for _ in range(10):
        view = view_of(env)
        np.testing.assert_allclose(grown.probabilities(view), source.probabilities(view), atol=1e-4)
        env.step(source.act(view))
