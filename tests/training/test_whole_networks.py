"""A user's network comes back from a checkpoint as it went in, or is refused before training."""

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

from helpers import QUICK, cli
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, from_policy, load, score
from kortspel_train import train
from kortspel_train.api import checkpoint_of
from kortspel_train.export import as_onnx

BUS = "stop_the_bus"


class Plain(nn.Module):
    def __init__(self, observation_space, num_actions):
        super().__init__()
        self.size = int(observation_space.shape[0])
        self.out = nn.Linear(self.size, num_actions + 1)
        self.build()

    def build(self):
        pass

    def see(self, observations):
        return observations

    def forward(self, observations):
        both = self.out(self.see(observations).to(self.out.weight.dtype))
        return both[:, 1:], both[:, 0]


def variant(build=Plain.build, see=Plain.see):
    return type("Variant", (Plain,), {"build": build, "see": see})


def drifting(self, observations):
    self.shift = getattr(self, "shift", 0) + 0.1 * self.training
    return observations + self.shift


def config(kind, **changes):
    return QUICK | {"game": BUS, "steps": 512, "network": {"kind": kind}} | changes


IN_A_LIST = variant(
    lambda self: setattr(self, "layers", [nn.Linear(self.size, self.size)]),
    lambda self, seen: self.layers[0](seen),
)
NOT_WHOLE = {
    "a list of layers": IN_A_LIST,
    "a random matrix": variant(
        lambda self: setattr(self, "mix", torch.randn(self.size)),
        lambda self, seen: seen * self.mix,
    ),
    "a draw from NumPy": variant(
        lambda self: setattr(self, "order", np.random.default_rng().permutation(self.size)),
        lambda self, seen: seen[:, self.order],
    ),
    "a buffer that is not saved": variant(
        lambda self: self.register_buffer("mix", torch.randn(self.size), persistent=False),
        lambda self, seen: seen * self.mix,
    ),
    "a number that training changes": variant(see=drifting),
}


@pytest.mark.parametrize("fault", NOT_WHOLE)
def test_a_network_that_is_more_than_its_state_dict_is_refused(fault, here):
    with pytest.raises(KortspelError, match=r"(?s)other answers.*ModuleList.*register_buffer"):
        train(config(NOT_WHOLE[fault]))
    assert not list(here.iterdir())


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_sparse_gradients_are_refused(optimizer, here):
    kind = variant(
        lambda self: setattr(self, "table", nn.Embedding(2, 1, sparse=True)),
        lambda self, seen: self.table(seen.long())[..., 0],
    )
    with pytest.raises(KortspelError, match=r"(?s)failed at an update.*without sparse gradients"):
        train(config(kind, optimizer=optimizer))
    assert not list(here.iterdir())


def scripted(observation_space, num_actions):
    return torch.jit.script(Plain(observation_space, num_actions))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("kind", [variant(Plain.double), scripted], ids=["float64", "scripted"])
def test_other_kinds_of_module_train_resume_and_can_be_sent(kind, here):
    import cloudpickle

    train(config(kind), "run")
    run = train(config(kind, steps=768), "run", resume=True)
    tables = stop_the_bus.batch(5)
    tables.reset(seed=0)
    sent = cloudpickle.loads(cloudpickle.dumps(run.agent))
    assert (sent.probabilities(tables.views()) == run.agent.probabilities(tables.views())).all()


@pytest.mark.parametrize("convert", [Plain.half, Plain.bfloat16])
def test_half_precision_resumes_or_is_refused_at_once(convert, here):
    try:
        train(config(variant(convert)), "run")
    except KortspelError as error:
        assert "in float32" in str(error) and not list(here.iterdir())
    else:
        assert train(config(variant(convert), steps=768), "run", resume=True).steps == 768


def test_a_run_stands_for_its_agent_with_its_own_network(here):
    run = train(config(Plain), "run")
    expected = benchmark(BUS, run.agent, "greedy", 2, games=8).results
    assert benchmark(BUS, run, "greedy", 2, games=8).results == expected
    assert score(BUS, [run], fraction=0.001).track == "features"
    train(QUICK | {"game": BUS, "steps": 256, "opponents": {"fixed": [run]}}, "against")


def test_an_onnx_file_that_would_play_otherwise_is_not_written(here):
    kind = variant(see=lambda self, seen: seen + 9 * torch.onnx.is_in_onnx_export())
    with pytest.raises(KortspelError, match="would give other probabilities"):
        as_onnx(checkpoint_of(train(config(kind), "run")))


@pytest.mark.slow
def test_an_export_plays_through_from_policy(here):
    def wins(*flags):
        assert cli("export", BUS, "pretrained", "--onnx", "a.onnx", *flags).exit_code == 0
        session = onnxruntime.InferenceSession("a.onnx")

        def choose(observations, masks):
            return session.run(None, {"observations": observations, "masks": masks})[0].argmax(1)

        return benchmark(BUS, from_policy(choose, BUS), "greedy", 2, games=40).results[0].wins

    best = load("pretrained", BUS, deterministic=True)
    (on_the_same_deals,) = benchmark(BUS, best, "greedy", 2, games=40, fresh_deals=True).results
    assert wins("--masks", "bool") == on_the_same_deals.wins
    with pytest.raises(KortspelError, match=r"astype\(np.int8\), or export with --masks bool"):
        wins()
    with pytest.raises(KortspelError, match=r"not a checkpoint.*from_policy"):
        load("a.onnx", BUS)
