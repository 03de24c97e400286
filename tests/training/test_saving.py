"""A module that was trained elsewhere, a user's own memory, and options for a user's classes."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from helpers import QUICK, cli, new_learner, random_moves, view_of
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, load, score
from kortspel_train import save, to_torch, train
from kortspel_train.config.schema import checked_options

BUS = "stop_the_bus"
MINE = """
import torch
from sb3_contrib import MaskablePPO
from torch import nn

SEEN = []

class Net(nn.Module):
    def __init__(self, observation_space, num_actions, width=4, cap=1.0):
        super().__init__()
        self.body = nn.Linear(observation_space.shape[0], width)
        self.head, self.cap = nn.Linear(width, num_actions + 1), cap

    def forward(self, observations):
        out = self.head(self.body(observations).tanh()).clamp(-9.0, self.cap)
        return out[:, 1:], out[:, 0]

class Remembering(nn.Module):
    memory_size = 5

    def __init__(self, observation_space, num_actions):
        super().__init__()
        self.cell = nn.GRUCell(observation_space.shape[0], self.memory_size)
        self.head = nn.Linear(self.memory_size, num_actions + 1)
        self.carry = nn.Parameter(torch.ones(self.memory_size))  # reaches only later steps

    def forward(self, observations, memory):
        memory = self.cell(observations, memory)
        out = self.head(memory)
        return out[:, 1:], out[:, 0], memory * self.carry

class Forgetting(Remembering):
    def forward(self, observations, memory):
        return super().forward(observations, memory)[:2]

class WithOptions(MaskablePPO):
    def __init__(self, *arguments, pull=0.0, target="unset", **options):
        SEEN.append((pull, target))
        super().__init__(*arguments, **options)
"""


@pytest.fixture
def mine(here, monkeypatch):
    (here / "mine.py").write_text(MINE)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    yield __import__("mine")
    sys.modules.pop("mine", None)


def made(kind, encoder="features", **options):
    torch.manual_seed(0)
    return kind(stop_the_bus.encoder(encoder).space, 19, **options)


def masked_softmax(logits, view):
    is_legal = torch.tensor(np.isin(range(19), view.legal_actions))
    return logits[0].masked_fill(~is_legal, -torch.inf).softmax(0).detach().numpy()


@pytest.mark.parametrize("encoder", ["features", "compact"])
def test_a_saved_module_plays_as_it_did_and_counts_its_steps(mine, encoder):
    options = {"width": 6, "cap": None}
    module, env = made(mine.Net, encoder, **options), stop_the_bus.env(2, encoder=encoder)
    save(module, "a.safetensors", BUS, encoder=encoder, steps=1500, options=options)
    assert module.training
    agent = load("a.safetensors", BUS, network=mine.Net)
    env.reset(0)
    logits, _ = module(torch.tensor(env.last()[0]["observation"][None]).float())
    view = view_of(env)
    np.testing.assert_allclose(agent.probabilities(view), masked_softmax(logits, view), atol=1e-6)
    report = score(BUS, agent, fraction=0.001)
    (facts,) = report.agents.values()
    assert (facts["total_steps"], report.track) == (
        1500,
        {"compact": "bare cards"}.get(encoder, encoder),
    )


def test_without_its_steps_a_module_is_on_no_track(mine):
    save(made(mine.Net), "a.safetensors", BUS)
    assert score(BUS, "a.safetensors", fraction=0.001, network=mine.Net).track is None


@pytest.mark.slow
def test_a_saved_module_searches_exports_and_is_trained_against(mine):
    save(made(mine.Net, "compact"), "a.safetensors", BUS, encoder="compact", steps=7)
    searching = load("a.safetensors+search:4", BUS, network=mine.Net)
    assert benchmark(BUS, searching, "random", 2, games=10).results[0].win_rate > 0.5
    assert (
        cli("export", BUS, "a.safetensors", "--network", "mine:Net", "--onnx", "a.onnx").exit_code
        == 0
    )
    assert onnxruntime.InferenceSession("a.onnx").get_inputs()[0].type == "tensor(uint8)"
    opponent = load("a.safetensors", BUS, network=mine.Net)
    assert train(QUICK | {"game": BUS, "opponents": {"fixed": [opponent]}}, "run").steps


def test_one_of_our_networks_goes_to_torch_and_back(here):
    save(to_torch(agent := load("pretrained", BUS)), "a.safetensors", BUS)
    env = stop_the_bus.env(2)
    env.reset(0)
    again = load("a.safetensors", BUS).probabilities(view_of(env))
    np.testing.assert_allclose(again, agent.probabilities(view_of(env)), atol=1e-6)


@pytest.mark.parametrize(
    ("made_with", "saved_with", "named"),
    [
        ({"width": 6}, {}, "does not fit"),
        ({"cap": -0.5}, {}, "rebuilt from its options"),
        ({}, {"encoder": "cards"}, "encoder cards"),
        ({}, {"steps": -1}, "steps"),
        ({}, {"options": {"width": object()}}, "options"),
    ],
)
def test_no_file_is_written_that_would_play_differently(mine, here, made_with, saved_with, named):
    with pytest.raises(KortspelError, match=named):
        save(made(mine.Net, **made_with), "a.safetensors", BUS, **saved_with)
    assert not (here / "a.safetensors").exists()


def test_a_users_memory_is_carried_through_a_game_and_starts_blank(mine):
    module, env = made(mine.Remembering, "events"), stop_the_bus.env(2, encoder="events")
    save(module, "a.safetensors", BUS, encoder="events")
    agent = load("a.safetensors", BUS, network=mine.Remembering)
    for seed in range(2):
        env.reset(seed)
        memory = torch.zeros(1, 5)
        for view, _ in random_moves(env, seed, limit=20):
            if view.seat == 0:
                logits, _, memory = module(torch.tensor(env.last()[0]["observation"][None]), memory)
                expected = masked_softmax(logits, view)
                np.testing.assert_allclose(agent.probabilities(view), expected, atol=1e-5)


def test_a_users_memory_is_trained_through_time(mine):
    config = QUICK | {"game": BUS, "network": {"kind": "mine:Remembering"}}
    train(config, "run", overrides={"env.encoder": "events"})
    last = sorted((Path("run") / "snapshots").iterdir())[-1]
    assert (to_torch(load(last, BUS, network=mine.Remembering)).carry != 1).all()


def test_a_memory_that_is_not_returned_is_refused(mine):
    with pytest.raises(KortspelError, match="the next memory"):
        train(QUICK | {"game": BUS, "network": {"kind": "mine:Forgetting"}}, "run")


def test_an_algorithm_gets_its_options_also_when_the_run_is_resumed(mine):
    own = {"algorithm": "mine:WithOptions", "algorithm_options": {"pull": 0.5, "target": None}}
    train(QUICK | {"game": BUS} | own, "run")
    train("run/config.toml", "run", overrides={"steps": 2048}, resume=True)
    assert len(mine.SEEN) >= 2 and set(mine.SEEN) == {(0.5, None)}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"algorithm_options": {"pull": 1}}, "names none"),
        ({"algorithm": "mine:WithOptions", "algorithm_options": {"gamma": 1}}, "ppo.gamma"),
        ({"algorithm": "mine:WithOptions", "algorithm_options": {"push": 1}}, "push"),
    ],
)
def test_options_that_cannot_be_used_are_refused(mine, changes, named):
    with pytest.raises(KortspelError, match=named):
        train(QUICK | {"game": BUS} | changes, "run")


def test_a_module_from_a_checkpoint_keeps_its_past(here):
    save(to_torch(load("heldout-amateur", BUS)), "a.safetensors", BUS, steps=1000)
    assert score(BUS, "a.safetensors", fraction=0.001).met_held_out == ("heldout-amateur",)
    save(to_torch(load("pretrained", BUS)), "b.safetensors", BUS, steps=1000)
    report = score(BUS, "b.safetensors", fraction=0.001)
    assert report.track is None and report.agents["b.safetensors"]["total_steps"] > 5e7


def test_options_may_hold_tuples_and_numpy_numbers(mine):
    options = {"width": np.int64(6), "cap": np.float32(2)}
    save(made(mine.Net, **options), "a.safetensors", BUS, options=options)
    assert checked_options({"sizes": (np.int64(3), 4)}) == {"sizes": [3, 4]}


@pytest.mark.parametrize("kind", ["mlp", "recurrent", "mine:Net", "mine:Remembering"])
def test_the_update_sees_what_the_rollout_saw_with_observations_of_bytes(mine, kind):
    config = {"game": BUS, "env": {"encoder": "compact"}, "network": {"kind": kind}}
    learner = new_learner(QUICK | config | {"ppo": QUICK["ppo"] | {"learning_rate": 1e-12}})
    for _ in range(2):  # the second rollout starts with memories
        learner.update(0)
    for batch in learner.model.rollout_buffer.get():
        logits = learner.model.policy.run(batch.observations).logits
        logs = logits.masked_fill(batch.action_masks == 0, -1e9).log_softmax(1)
        played = logs.gather(1, batch.actions.long())[:, 0].detach()
        np.testing.assert_allclose(played, batch.old_log_prob, atol=1e-4)


@pytest.mark.parametrize("kind", ["mlp", "mine:Net", "mine:Remembering"])
def test_a_users_algorithm_trains_on_observations_of_bytes(mine, kind):
    config = {"game": BUS, "env": {"encoder": "compact"}, "network": {"kind": kind}}
    assert train(QUICK | config | {"algorithm": "mine:WithOptions"}, "run").steps
