"""A user's own network and algorithm, as they would name them in a config."""

import json
import sys

import numpy as np
import onnxruntime
import pytest
import torch

from helpers import QUICK, cli, quick_toml
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, load
from kortspel_train import to_torch, train
from kortspel_train.ppo.state import TrainState

BUS = "stop_the_bus"
MINE = """
import pathlib, torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from torch import nn

pathlib.Path("imported").touch()
SEEN = []

class Net(nn.Module):
    def __init__(self, observation_space, num_actions, width=4, fault=None):
        super().__init__()
        inputs = observation_space.shape[0]
        self.body = nn.Sequential(nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.Dropout(0.1))
        self.actor, self.critic = nn.LazyLinear(num_actions), nn.Linear(width, 1)
        self.unused, self.scale = nn.Linear(2, 2), nn.Parameter(torch.tensor(1.0))
        self.frozen = nn.Parameter(torch.ones(1), requires_grad=False)
        self.register_buffer("flags", torch.tensor([True, False]))
        self.fault = fault

    def forward(self, observations):
        seen = self.body(observations)
        logits, values = self.actor(seen) * self.scale, self.critic(seen)
        faults = {
            "column": lambda: (logits, values),
            "squeezed": lambda: (logits, values.squeeze()),
            "narrow": lambda: (logits[:, :3], values[:, 0]),
            "alone": lambda: logits,
            "raises": lambda: 1 / 0,
        }
        return faults[self.fault]() if self.fault else (logits, values[:, 0])

class Other(Net):
    pass

class Shifting(Net):
    def forward(self, observations):
        return super().forward(observations.sub_(9))

class Noisy(Net):
    def forward(self, observations):
        return super().forward(observations + torch.randn_like(observations))

class Counting(Net):
    def forward(self, observations):
        return super().forward(observations.reshape(len(observations), -1))

class OwnOptimiser(MaskablePPO):
    def train(self):
        self.policy.optimizer = torch.optim.SGD(self.policy.parameters())

class Watching(MaskablePPO):
    def train(self):
        buffer = self.rollout_buffer
        remaining = self._current_progress_remaining
        SEEN.append((self.num_timesteps, remaining, buffer.observations.copy()))
        assert type(buffer) is MaskableRolloutBuffer
        super().train()
        self.logger.record("train/mine", torch.tensor(2.0))
        self.logger.record("train/words", "are text")
        self.logger.record("train/histogram", torch.ones(3))
        self.logger.record_mean("train/steps", self.num_timesteps)
        assert self.logger.name_to_value["train/steps"] == self.num_timesteps

class Idle(MaskablePPO):
    def train(self):
        pass

class AllStock(MaskablePPO):
    def collect_rollouts(self, *arguments):
        return MaskablePPO.collect_rollouts(self, *arguments)

class Failing(MaskablePPO):
    def train(self):
        return self.no_such_thing
"""
OWN = {"kind": "mine:Net", "options": {"width": 6}}


@pytest.fixture
def mine(here, monkeypatch):
    (here / "mine.py").write_text(MINE)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    yield
    sys.modules.pop("mine", None)


def trained(out="run", **changes):
    return train(QUICK | {"game": BUS, "network": OWN} | changes, out)


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_a_run_resumes_plays_its_past_selves_and_is_fine_tuned(mine, here, optimizer):
    trained(optimizer=optimizer, opponents={"past_share": 1}, all_seats=True)
    before = TrainState.load(here / "run/resume.safetensors").learner
    assert any("basis" in name for name in before.optimiser) == (optimizer == "soap")
    assert cli("train", "run", "--resume", "--set", "steps=2048").exit_code == 0
    after = TrainState.load(here / "run/resume.safetensors").learner
    assert after.optimiser["step"] == 2 * before.optimiser["step"]
    assert (after.policy["actor.weight"] != before.policy["actor.weight"]).all()
    assert after.policy["body.1.num_batches_tracked"] == 16

    opponents = {"fixed": ["run"]}
    tuned = trained("tuned", init_from="run", network={"kind": "mine:Net"}, opponents=opponents)
    assert to_torch(tuned).critic.in_features == 6
    with pytest.raises(KortspelError, match=r"init_from brings .* options = \{'width': 6\}"):
        trained("wide", init_from="run", network=OWN | {"options": {"width": 7}})
    with pytest.raises(KortspelError, match=r"started with network\.options"):
        train("run", resume=True, overrides={"network.options.width": 7})


def test_a_checkpoint_never_runs_code_unasked(mine, here):
    run = trained()
    del sys.modules["mine"]
    (here / "imported").unlink()
    for attempt in (
        lambda: load("run", BUS),
        lambda: to_torch(run.checkpoint),
        lambda: benchmark(BUS, "greedy", "run"),
        lambda: train(QUICK | {"game": BUS, "init_from": "run"}),
    ):
        with pytest.raises(KortspelError, match=r"'mine:Net', which is not built in.*--network"):
            attempt()
    assert cli("report", "run").exit_code == 0
    assert not (here / "imported").exists()
    agent = load("run", BUS, network="mine:Net")
    assert (
        benchmark(BUS, agent, games=8).results[0].wins
        == benchmark(BUS, run.agent, games=8).results[0].wins
    )


@pytest.mark.slow
def test_commands_take_the_network(mine, here):
    trained()
    trained("other", network={"kind": "mine:Other"})
    named = ["--network", "mine:Net"]
    found = []
    for workers in (1, 2):
        words = ["run", "--games", 8, "--workers", workers, "--json", "b.json", "--html", "b.html"]
        assert cli("benchmark", BUS, *words, *named).exit_code == 0
        found.append(json.loads((here / "b.json").read_text())["results"])
    assert found[0] == found[1]
    assert "--network mine:Net" in (here / "b.html").read_text("utf-8")
    result = cli("tournament", BUS, "run", "other", "--games", 8, "--network", "mine:Other", *named)
    assert result.exit_code == 0 and "Warning" not in result.stderr
    quick = ["--steps", 512, "--games", 8, "--set", "num_envs=32", "--set", "evaluation.games=8"]
    assert cli("exploit", BUS, "run", *quick, *named).exit_code == 0

    assert cli("export", BUS, "run", "--onnx", "a.onnx", *named).exit_code == 0
    tables = stop_the_bus.batch(5)
    step = tables.reset(seed=0)
    given = {"observations": step.observation, "masks": step.action_mask}
    expected = load("run", BUS, network="mine:Net").probabilities(tables.views())
    assert onnxruntime.InferenceSession("a.onnx").run(None, given)[0] == pytest.approx(
        expected, abs=1e-5
    )


def test_a_sweep_searches_a_networks_options(mine, here):
    ranges = {"network.options.width": {"low": 2, "high": 9}}
    config = quick_toml(network=OWN, algorithm="mine:Idle", steps=256, ranges=ranges)
    (here / "c.toml").write_text(config)
    assert cli("sweep", "c.toml", "--trials", 2, "--out", "s").exit_code == 0
    for trial in json.loads((here / "s/sweep.json").read_text())["trials"]:
        module = to_torch(load(here / "s" / trial["folder"], BUS, network="mine:Net"))
        assert module.critic.in_features == trial["settings"]["network.options.width"]


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"options": {"fault": "column"}}, r"values of shape \(2,\), not \(2, 19\) and \(2, 1\)"),
        ({"options": {"fault": "squeezed"}}, r"values of shape \(1,\), not \(1, 19\) and \(\)"),
        ({"options": {"fault": "narrow"}}, r"logits of shape \(2, 19\) .* not \(2, 3\)"),
        ({"options": {"fault": "alone"}}, r"not \(2, 19\)\."),
        ({"options": {"fault": "raises"}}, r"\(2, 209\).*ZeroDivisionError.*mine\.py, line"),
        ({"options": {"widht": 3}}, "unexpected keyword argument 'widht'"),
        ({"options": {"width": [float("nan")]}}, "network.options: holds nan"),
        ({"kind": "mine:Nett"}, "Cannot load mine:Nett"),
        ({"kind": "mine:SEEN"}, "is not a class"),
    ],
)
def test_a_wrong_network_is_refused_before_any_work(mine, here, network, message):
    with pytest.raises(KortspelError, match=message):
        trained(network=OWN | network)
    assert not (here / "run").exists()


def test_hidden_is_not_ignored_in_silence(mine):
    with pytest.raises(KortspelError, match="mine:Net takes only options"):
        trained(network=OWN | {"hidden": [64]})


def test_a_network_that_draws_noise_repeats_and_leaves_torchs_generator_alone(mine):
    agent, tables = trained(network={"kind": "mine:Noisy"}, steps=256).agent, stop_the_bus.batch(5)
    tables.reset(seed=0)
    before, chances = torch.get_rng_state(), agent.probabilities(tables.views())
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(1)
    assert (agent.probabilities(tables.views()) == chances).all()


def test_no_onnx_file_is_written_that_takes_only_one_number_of_rows(mine, here):
    trained(network={"kind": "mine:Counting"}, steps=256)
    result = cli("export", BUS, "run", "--onnx", "a.onnx", "--network", "mine:Counting")
    assert "x.shape[0] in place of len(x)" in result.stderr
    assert not (here / "a.onnx").exists()


@pytest.mark.parametrize("network", [{}, {"kind": "mine:Shifting"}])
def test_an_algorithm_sees_the_observations_themselves_and_the_runs_progress(mine, network):
    trained(algorithm="mine:Watching", network=network, steps=512)
    train("run", resume=True, overrides={"steps": 1024})
    steps, remaining, observations = zip(*sys.modules["mine"].SEEN, strict=True)
    assert steps == (256, 512, 768, 1024) and remaining == (0.5, 0, 0.25, 0)
    space = stop_the_bus.encoder().space
    assert all(row in space for row in np.concatenate(observations).reshape(-1, 209))
    load("run", BUS, network=network.get("kind"))  # its checkpoint owes nothing to the algorithm


@pytest.mark.parametrize(("name", "learns"), [("Idle", False), ("AllStock", True)])
def test_an_algorithms_own_methods_are_the_ones_called(mine, here, name, learns):
    trained(algorithm=f"mine:{name}", network={})
    first, last = (to_torch(path) for path in sorted((here / "run/snapshots").iterdir()))
    assert torch.equal(first.actor[0].weight, last.actor[0].weight) != learns
    assert train("run", resume=True, overrides={"steps": 1280}).steps == 1280


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"algorithm": "mine:Net"}, "not a subclass of sb3_contrib.MaskablePPO"),
        ({"algorithm": "ppo"}, "must be a class of your own.*For ours, leave it out"),
        ({"algorithm": "mine:Failing"}, r"mine:Failing.*no_such_thing.*mine\.py, line"),
        ({"algorithm": "mine:OwnOptimiser"}, r"OwnOptimiser replaces self\.policy\.optimizer"),
        ({"optimizer": "adamw"}, "optimizer"),
    ],
)
def test_a_wrong_algorithm_or_optimizer_is_named(mine, changes, message):
    with pytest.raises(KortspelError, match=message):
        trained(**changes)


def test_classes_may_be_given_as_they_are_and_an_edit_is_told_of(mine, here):
    import mine as own

    config = QUICK | {"game": BUS, "network": {"kind": own.Net}, "algorithm": own.Watching}
    train(config, "run")
    assert type(to_torch(load("run", BUS, network=own.Net))) is own.Net
    assert train(config | {"steps": 1280}, "run", resume=True).steps == 1280

    trained("named")
    (here / "mine.py").write_text(MINE + "\nLATER = True\n")
    del sys.modules["mine"]
    with pytest.warns(UserWarning, match="mine:Net has changed"):
        train("named", resume=True)
