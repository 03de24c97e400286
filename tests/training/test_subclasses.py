"""A subclass of MaskablePPO sees here what it would see in sb3-contrib, or is refused."""

import copy
import io

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import QUICK
from kortspel import KortspelError
from kortspel_agents import load
from kortspel_train import make_vec_env, to_torch, train

BUS = "stop_the_bus"
CONFIG = QUICK | {"game": BUS, "ppo": QUICK["ppo"] | {"learning_rate": 1e-3, "n_epochs": 1}}
SEEN = []


def flat(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach().clone()


class Bonus(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, 0 * rewards + 7, dones, infos


class Sevens(MaskableRolloutBuffer):
    def add(self, observations, actions, rewards, *others, **named):
        super().add(observations, actions, 0 * rewards + 7, *others, **named)


class Counting(BaseCallback):
    def __init__(self, most=np.inf):
        super().__init__()
        self.most = most

    def _on_training_start(self):
        SEEN.append("start")

    def _on_step(self):
        SEEN.append((self.num_timesteps, self.locals["rewards"].shape, len(self.locals["infos"])))
        return self.num_timesteps < self.most

    def _on_training_end(self):
        SEEN.append("end")


class SeesRewards(MaskablePPO):
    def train(self):
        SEEN.append(np.unique(self.rollout_buffer.rewards).tolist())
        super().train()


class WrapsEachRollout(SeesRewards):
    def collect_rollouts(self, env, *others, **named):
        return super().collect_rollouts(Bonus(env), *others, **named)


class WrapsAtTheStart(SeesRewards):
    def __init__(self, policy, env, **settings):
        super().__init__(policy, Bonus(env), **settings)


class OwnBuffer(SeesRewards):
    def __init__(self, *given, **settings):
        super().__init__(*given, rollout_buffer_class=Sevens, **settings)


class OwnCallback(MaskablePPO):
    most = np.inf

    def learn(self, total_timesteps, **named):
        SEEN.append(total_timesteps)
        return super().learn(total_timesteps, **named | {"callback": Counting(self.most)})


class StopsEarly(OwnCallback):
    most = 600


class Counters(MaskablePPO):
    def train(self):
        progress = self._current_progress_remaining
        SEEN.append((self.num_timesteps, self._total_timesteps, self._n_updates, progress))
        SEEN.append(self.lr_schedule(progress))
        super().train()
        SEEN.append(sorted(key for key in self.logger.name_to_value if key.startswith("train/")))


class Episodes(MaskablePPO):
    def train(self):
        SEEN.append({"r", "l"} <= self.ep_info_buffer[0].keys())


class LongerRollouts(MaskablePPO):
    def __init__(self, *given, **settings):
        super().__init__(*given, **settings | {"n_steps": 16})

    def train(self):
        SEEN.append((self.num_timesteps, self.rollout_buffer.observations.shape))
        super().train()


class FreezesAndThaws(MaskablePPO):
    def _setup_model(self):
        super()._setup_model()
        next(self.policy.parameters()).requires_grad_(False)

    def train(self):
        first, *_, last = self.policy.parameters()
        first.requires_grad_(self.num_timesteps > 512)
        last.requires_grad_(self.num_timesteps <= 512)
        before = first.clone(), last.clone()
        super().train()
        SEEN.append((torch.equal(first, before[0]), torch.equal(last, before[1])))


class AddsAHead(MaskablePPO):
    def _setup_model(self):
        super()._setup_model()
        self.head = torch.nn.Linear(self.observation_space.shape[0], 1)
        self.policy.optimizer.add_param_group({"params": self.head.parameters()})

    def train(self):
        super().train()
        before = flat(self.head)
        for batch in self.rollout_buffer.get(64):
            self.policy.optimizer.zero_grad()
            self.head(batch.observations).square().mean().backward()
            self.policy.optimizer.step()
        SEEN.append(torch.equal(before, flat(self.head)))


class CopiesThePolicy(MaskablePPO):
    def train(self):
        twin, before = copy.deepcopy(self.policy), flat(self.policy)
        for batch in self.rollout_buffer.get(64):
            twin.optimizer.zero_grad()
            twin.predict_values(batch.observations).mean().backward()
            twin.optimizer.step()
        SEEN.append((torch.equal(before, flat(twin)), torch.equal(before, flat(self.policy))))
        super().train()
        self.policy.get_distribution(batch.observations)


class SavesItself(MaskablePPO):
    def train(self):
        super().train()
        self.save(file := io.BytesIO())
        file.seek(0)
        SEEN.append(torch.equal(flat(MaskablePPO.load(file).policy), flat(self.policy)))


class Compiles(MaskablePPO):
    def _setup_model(self):
        super()._setup_model()
        name = "network" if hasattr(self.policy, "network") else "value_net"
        setattr(self.policy, name, torch.compile(getattr(self.policy, name), backend="eager"))

    def train(self):
        before = flat(self.policy)
        super().train()
        SEEN.append(torch.equal(before, flat(self.policy)))


@pytest.fixture(autouse=True)
def nothing_seen():
    SEEN.clear()


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
@pytest.mark.parametrize(
    "subclass",
    [
        *(WrapsEachRollout, WrapsAtTheStart, OwnBuffer, OwnCallback, StopsEarly, Counters),
        *(Episodes, LongerRollouts, FreezesAndThaws, AddsAHead, CopiesThePolicy, SavesItself),
        Compiles,
    ],
)
def test_a_subclass_sees_the_same_both_ways(subclass, optimizer, tmp_path):
    env = make_vec_env(BUS, 32, seed=0, num_players=2)
    subclass("MlpPolicy", env, seed=0, **CONFIG["ppo"]).learn(1024)
    stock = SEEN.copy()
    SEEN.clear()
    run = train(CONFIG | {"algorithm": subclass, "optimizer": optimizer}, tmp_path)
    assert stock and stock == SEEN
    assert load(run.checkpoint, BUS).name


def test_a_subclass_sees_a_truncated_game_bootstrapped(tmp_path):
    env = {"max_cards": 3, "reward": "win", "num_players": 2}
    train(CONFIG | {"game": "banka_baver", "env": env, "algorithm": SeesRewards}, tmp_path)
    assert all(len(rewards) > 3 for rewards in SEEN)


def test_a_reference_copied_at_the_start_is_the_agent_that_the_run_starts_from(tmp_path):
    class Anchored(MaskablePPO):
        def _setup_model(self):
            super()._setup_model()
            self.reference = copy.deepcopy(self.policy)
            SEEN.append(flat(self.reference))

    config = CONFIG | {"algorithm": Anchored, "init_from": "pretrained"}
    train(config, tmp_path)
    assert torch.equal(SEEN[0], flat(to_torch(load("pretrained", BUS))))
    with pytest.warns(UserWarning, match="begins again with a new reference"):
        train(config | {"steps": 1280}, tmp_path, resume=True)


def test_whatever_is_logged_reaches_tensorboard(tmp_path):
    numbers = {"float": np.float32(2), "whole": 1}

    class Logging(MaskablePPO):
        def train(self):
            self.logger.record("dumped", 3)
            self.logger.dump(self.num_timesteps)
            for name, value in (numbers | {"words": "text", "many": torch.ones(3)}).items():
                self.logger.record(name, value)
            self.logger.record("hidden", 1, exclude="tensorboard")

    train(CONFIG | {"algorithm": Logging}, tmp_path)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    found = {name: [each.value for each in events.Scalars(name)] for name in [*numbers, "dumped"]}
    assert found == {"float": [2] * 4, "whole": [1] * 4, "dumped": [3] * 4}
    tags = events.Tags()
    assert "hidden" not in tags["scalars"] and "rollout/ep_rew_mean" in tags["scalars"]
    assert (tags["histograms"], tags["tensors"]) == (["many"], ["words/text_summary"])


class NormalisesObservations(MaskablePPO):
    def __init__(self, policy, env, **settings):
        super().__init__(policy, VecNormalize(env), **settings)


class OwnPolicy(MaskablePPO):
    def __init__(self, policy, env, policy_kwargs, **settings):
        super().__init__("MlpPolicy", env, **settings)


class OwnWidths(MaskablePPO):
    def __init__(self, *given, policy_kwargs, **settings):
        super().__init__(*given, policy_kwargs=policy_kwargs | {"net_arch": [8]}, **settings)


class GrowsTheNetwork(MaskablePPO):
    def _setup_model(self):
        super()._setup_model()
        self.policy.network.extra = torch.nn.Linear(1, 1)


class FreezesAStockLayer(MaskablePPO):
    def _setup_model(self):
        super()._setup_model()
        self.policy.value_net.requires_grad_(False)


@pytest.mark.parametrize(
    ("subclass", "changes", "message"),
    [
        (NormalisesObservations, {}, "changes the observations.*norm_obs=False"),
        (OwnPolicy, {}, "a policy of its own.*network.kind"),
        (OwnWidths, {}, "'net_arch'.*would change nothing"),
        (GrowsTheNetwork, {}, "changes the layers.*extra"),
        (FreezesAStockLayer, {}, "all in self.policy.network"),
        (WrapsEachRollout, {"all_seats": True}, "With all_seats.*cannot wrap the env"),
        (WrapsAtTheStart, {"all_seeing_critic": True}, "With all_seeing_critic"),
    ],
)
def test_what_cannot_work_is_refused_before_any_update(subclass, changes, message, tmp_path):
    with pytest.raises(KortspelError, match=message):
        train(CONFIG | changes | {"algorithm": subclass}, tmp_path)
    assert not SEEN and not (tmp_path / "snapshots").exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"all_seats": True, "all_seeing_critic": True},
        {"network": {"kind": "recurrent", "hidden": [8]}},
    ],
)
def test_where_no_vec_env_will_do_the_buffers_add_is_still_called(changes, tmp_path):
    assert train(CONFIG | changes | {"algorithm": OwnBuffer}, tmp_path / "buffer").steps == 1024
    assert SEEN == [[7]] * 4
    with pytest.warns(UserWarning, match="no callback's on_step is called"):
        train(CONFIG | changes | {"algorithm": OwnCallback}, tmp_path / "callback")


def test_an_error_of_the_progress_callback_passes_through_a_subclass_as_it_is(tmp_path):
    def prune(progress):
        if progress.steps:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        train(CONFIG | {"algorithm": Counters}, tmp_path, progress=prune)


def test_a_budget_of_minutes_ends_a_subclasss_run(tmp_path):
    assert (
        train(CONFIG | {"algorithm": Counters, "steps": 1e9, "minutes": 1e-9}, tmp_path).steps
        == 256
    )
