"""An agent plays as it was trained, or is refused."""

import shutil

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from helpers import IDS, QUICK, ROOT
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import load
from kortspel_train import make_vec_env, save, train

BUS, FEATURES = "stop_the_bus", stop_the_bus.encoder()


class Net(nn.Module):
    activation = staticmethod(torch.tanh)

    def __init__(self, space, actions):
        super().__init__()
        self.body, self.heads = nn.Linear(space.shape[0], 16), nn.Linear(16, actions + 1)

    def forward(self, observations):
        both = self.heads(self.activation(self.body(observations)))
        return both[:, 1:], both[:, 0]


class Encoder:
    space, scale = FEATURES.space, 1.0

    def __call__(self, view):
        return self.scale * FEATURES(view)


@pytest.mark.parametrize("edited", ["network", "encoder"])
def test_an_edit_that_changes_its_answers_is_refused_on_opening_and_resuming(
    edited, here, monkeypatch
):
    own = {"network": Net} if edited == "network" else {"encoder": Encoder}
    config = {"game": BUS, **QUICK, "network": {"kind": own.get("network", "auto")}}
    config["env"] = {"num_players": 2, "encoder": own.get("encoder", "features")}
    train(config, "run")
    stored = {path: path.read_bytes() for path in here.rglob("*.*") if path.is_file()}
    with monkeypatch.context() as edit:
        edit.setattr(Net, "activation", staticmethod(nn.functional.gelu))
        edit.setattr(Encoder, "scale", 0.9)
        for path in ("run", *(here / "run/snapshots").iterdir()):
            with pytest.raises(KortspelError, match="would not play as it was trained"):
                load(path, BUS, **own)
        with pytest.raises(KortspelError, match="would not play as it was trained"):
            train(config | {"steps": 2048}, "run", resume=True)
    assert all(path.read_bytes() == content for path, content in stored.items())
    assert train(config | {"steps": 2048}, "run", resume=True).steps == 2048


@pytest.mark.filterwarnings("error")
def test_a_renamed_class_opens_if_it_answers_alike(here, monkeypatch):
    class Renamed(Net):
        pass

    save(Net(FEATURES.space, 19), "net.safetensors", BUS)
    assert load("net.safetensors", BUS, network=Renamed)
    monkeypatch.syspath_prepend(stored := ROOT / "tests/promises/networks")
    shutil.copy(stored / "stop_the_bus-own.safetensors", "old.safetensors")
    assert load("old.safetensors", BUS, network="promised_code:Net")
    with pytest.raises(KortspelError, match="give it that name again"):
        load("old.safetensors", BUS, network=Renamed)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(
    "mix", [lambda x: x.cumsum(0), lambda x: x - x.mean(0), lambda x: x.softmax(0)]
)
def test_a_network_that_mixes_rows_is_neither_saved_nor_trained(mix, noise, here):
    class Mixes(Net):
        def activation(self, hidden):
            return mix(hidden) + (noise * torch.randn_like(hidden) if noise else 0)

    with pytest.raises(KortspelError, match="otherwise in a batch than alone"):
        save(Mixes(FEATURES.space, 19), "net.safetensors", BUS)
    with pytest.raises(KortspelError, match="otherwise in a batch than alone"):
        train({"game": BUS, **QUICK, "network": {"kind": Mixes}}, "run")
    assert not list(here.iterdir())


def test_an_encoder_that_drifts_is_refused(here):
    class Drifts(Encoder):
        def __call__(self, view):
            self.scale *= 0.9999
            return super().__call__(view)

    with pytest.raises(KortspelError, match="gives other observations"):
        save(Net(FEATURES.space, 19), "net.safetensors", BUS, encoder=Drifts())


def trained(kind, env):
    settings = {"learning_starts": 8} if kind is DQN else {"n_steps": 16, "batch_size": 16}
    return kind("MlpPolicy", env, seed=0, **settings).learn(64)


@pytest.mark.filterwarnings("ignore::kortspel.ForfeitWarning")
@pytest.mark.parametrize("kind", [MaskablePPO, DQN])
def test_a_model_is_refused_without_its_vec_normalize_and_plays_with_it(kind, here):
    model = trained(kind, env := VecNormalize(make_vec_env(BUS, 4, seed=0)))
    model.save("model.zip")
    env.save("moments.pkl")
    (tables := stop_the_bus.batch(16)).reset(seed=0)
    true = load(model, BUS).probabilities(tables.views())
    assert (load(model.policy, BUS).probabilities(tables.views()) == true).all()

    loaded = kind.load("model.zip")
    for lost in (loaded, loaded.policy):
        with pytest.raises(KortspelError, match="lost its VecNormalize"):
            load(lost, BUS)
    loaded.set_env(VecNormalize(make_vec_env(BUS, 4)))
    with pytest.raises(KortspelError, match="is a new one"):
        load(loaded, BUS)
    loaded.set_env(VecNormalize.load("moments.pkl", make_vec_env(BUS, 4)))
    assert np.allclose(load(loaded, BUS).probabilities(tables.views()), true)


@pytest.mark.filterwarnings("ignore::kortspel.ForfeitWarning")
def test_a_model_behind_an_observation_wrapper_is_refused_and_others_are_not(here):
    def halved(env):
        return TransformObservation(env, lambda seen: seen / 2, env.observation_space)

    for wrapper in (NormalizeObservation, halved):
        with pytest.raises(KortspelError, match="from_policy"):
            load(trained(PPO, wrapper(gymnasium.make(IDS[BUS]))), BUS)
    for kind, env in (
        (DQN, gymnasium.make(IDS[BUS])),
        (PPO, VecNormalize(make_vec_env(BUS, 4), norm_obs=False)),
    ):
        trained(kind, env).save("model.zip")
        assert load(kind.load("model.zip"), BUS).name == kind.__name__
