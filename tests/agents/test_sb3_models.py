"""Stable-Baselines3 models in memory, wherever an agent is taken."""

import copy
import io
import sys
import types

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from helpers import IDS
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, load
from kortspel_train import make_vec_env

BUS = "stop_the_bus"


def model_of(algorithm, **options):
    small = {"buffer_size": 8} if algorithm in (DQN, QRDQN) else {}
    return algorithm("MlpPolicy", make_vec_env(BUS, 2, seed=0, **options), seed=0, **small)


def first_turn(seed=0, **options):
    env = gymnasium.make(IDS[BUS], **options)
    observation, info = env.reset(seed=seed)
    return env.view(), observation, info["action_mask"]


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C, DQN, QRDQN])
def test_a_model_plays_legally_and_repeatably_without_torchs_generator(algorithm):
    model = model_of(algorithm)
    before = torch.get_rng_state()
    first = benchmark(BUS, model, "random", games=40)
    assert torch.equal(before, torch.get_rng_state())
    assert first == benchmark(BUS, model, "random", games=40)
    assert first.results[0].agent == algorithm.__name__
    assert benchmark(BUS, model.policy, "random", games=40).results[0].by_seat == (
        first.results[0].by_seat
    )
    copy.deepcopy(model.policy)  # a tensor that was left with a gradient would prevent this


@pytest.mark.parametrize("encoder", ["features", "cards", "table"])
def test_it_finds_its_encoder_and_has_the_models_own_chances(encoder):
    model = model_of(MaskablePPO, encoder=encoder)
    torch.nn.init.normal_(model.policy.action_net.weight)
    view, observation, mask = first_turn(encoder=encoder)
    expected = model.policy.get_distribution(torch.tensor(observation)[None], mask)
    agent = load(model, BUS, seed=0)
    chances = agent.probabilities(view)
    assert chances == pytest.approx(expected.distribution.probs[0].tolist(), abs=1e-5)
    chosen = np.bincount([agent.act(view) for _ in range(1000)], minlength=len(mask))
    assert chosen / 1000 == pytest.approx(chances, abs=0.05)
    best = model.predict(observation, action_masks=mask, deterministic=True)[0]
    assert load(model, BUS, deterministic=True).probabilities(view)[best] == 1


@pytest.mark.parametrize("algorithm", [MaskablePPO, A2C])
def test_its_values_are_its_critics(algorithm):
    model, tables = model_of(algorithm), stop_the_bus.batch(5)
    observations = torch.tensor(tables.reset(seed=0).observation)
    expected = model.policy.predict_values(observations).flatten().tolist()
    assert load(model, BUS).values(tables.views()) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(KortspelError, match="DQN has no critic"):
        load(model_of(DQN), BUS).values(tables.views())


def test_a_q_network_plays_its_best_legal_action_with_its_present_weights():
    model = model_of(DQN)
    agent, (view, _, mask) = load(model, BUS), first_turn(num_players=16, seat=8, stand_pat=False)
    for best in view.legal_actions[:2]:
        values = np.where(mask, 0.0, 2000.0)
        values[best] = 1000
        model.q_net.q_net[-1].bias.data = torch.tensor(values, dtype=torch.float32)
        assert agent.act(view) == best
    assert not mask.all()


def test_it_sees_through_the_vec_normalize_that_it_trains_in():
    envs = VecNormalize(make_vec_env(BUS, 16, seed=0))
    model = MaskablePPO("MlpPolicy", envs, n_steps=8, seed=0).learn(128)
    agent = load(model, BUS, deterministic=True)
    for seed in range(10):
        view, observation, mask = first_turn(seed)
        seen = envs.normalize_obs(observation)
        assert agent.act(view) == model.predict(seen, action_masks=mask, deterministic=True)[0]
    assert benchmark(BUS, model, games=8, workers=2) == benchmark(BUS, model, games=8)


def test_a_self_play_callback_can_seat_the_model_itself():
    class SelfPlay(BaseCallback):
        def _on_rollout_start(self):
            self.training_env.set_attr("opponents", self.model)

        def _on_step(self):
            return True

    envs, batches = make_vec_env(BUS, 8, seed=0, tokens=1), []
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, seed=0)
    model.policy.action_net.register_forward_hook(lambda _, __, out: batches.append(len(out)))
    model.learn(256, SelfPlay())
    assert set(batches) - {8, model.batch_size}  # those of the learner's own rollouts and updates
    model.save(io.BytesIO())


def test_a_model_is_taken_as_an_option_and_by_reference(monkeypatch):
    model = model_of(PPO)
    monkeypatch.setitem(sys.modules, "zoo", types.SimpleNamespace(model=model, make=lambda: model))
    seen = [
        gymnasium.make_vec(IDS[BUS], 4, opponents=each).reset(seed=0)[0]
        for each in (model, "zoo:model", "zoo:make", "greedy")
    ]
    assert [np.array_equal(seen[0], each) for each in seen[1:]] == [True, True, False]


def test_a_model_with_its_own_encoder_needs_it_named():
    class FirstFive:
        space = gymnasium.spaces.Box(-np.inf, np.inf, (5,))

        def __call__(self, view):
            return stop_the_bus.encoder()(view)[:5]

    model, (view, *_) = model_of(PPO, encoder=FirstFive()), first_turn()
    assert load(model, BUS).act(view) in view.legal_actions  # its env knows the encoder
    env, model.env = model.env, None
    with pytest.raises(KortspelError, match="Name its encoder"):
        load(model, BUS)
    assert load(model, BUS, encoder=FirstFive()).act(view) in view.legal_actions
    env.set_attr("opponents", model)


def test_a_model_that_cannot_play_is_refused_with_the_reason():
    envs = make_vec_env(BUS, 2)
    for model, game, reason in (
        (model_of(PPO), "banka_baver", "has 3 actions"),
        (RecurrentPPO("MlpLstmPolicy", envs), BUS, "has a memory"),
        (PPO("MlpPolicy", VecFrameStack(envs, 2)), BUS, "takes observations of shape"),
    ):
        with pytest.raises(KortspelError, match=reason):
            load(model, game)
