"""The Gymnasium env, the Gymnasium vector env, and the Stable-Baselines3 VecEnv."""

import copy
import multiprocessing
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

from helpers import IDS, random_actions
from kortspel import ForfeitWarning, KortspelError
from kortspel_train import make_vec_env

BUS, BANKA = IDS.values()
START_METHODS = [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]


@pytest.mark.filterwarnings("ignore::kortspel.ForfeitWarning")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoder", ["features", "cards", "table"])
def test_both_check_envs_pass(game, encoder):
    check_env(gymnasium.make(IDS[game], encoder=encoder), skip_render_check=encoder != "features")
    sb3_check_env(gymnasium.make(IDS[game], encoder=encoder))


@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_an_episode_ends_when_the_seat_is_out_and_adds_up_to_its_payoff(game, reward):
    env = gymnasium.make(IDS[game], num_players=3, opponents="random", reward=reward)
    rng, returns, seats, left_early = np.random.default_rng(0), set(), set(), 0
    for seed in range(25):
        (_, info), total, ended = env.reset(seed=seed), 0, False
        while not ended:
            assert np.array_equal(info["action_mask"], env.action_masks())
            _, earned, ended, _, info = env.step(random_actions(info["action_mask"], rng))
            total += earned
        assert info["action_mask"].any()
        returns.add(round(total, 9))
        seats.add(info["seat"])
        left_early += env.view().to_act is not None
    assert (returns, seats) == ({-0.5, 1}, {0, 1, 2})
    assert left_early
    with pytest.raises(KortspelError, match="over"):
        env.step(0)


def test_a_fixed_seat_a_position_and_a_copy():
    env = gymnasium.make(BUS, num_players=2, seat=1, opponents=["greedy", "random"])
    position = {"hands": [["AS", "AH", "2C"], ["7D", "8D", "KC"]], "table": ["AD", "9D", "4S"]}
    env.reset(seed=0, options=position | {"dealer": 0})
    assert env.view().hand == ("7D", "8D", "KC")
    twins = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert len({twin.step(0)[0].tobytes() for twin in twins}) == 1


def test_a_forfeit_brings_the_return_to_minus_one():
    env = gymnasium.make(BANKA, pounce=False, reward="shaped")
    env.reset(seed=0)
    earned = env.step(1)[1]
    with pytest.raises(ValueError, match="legal actions"):
        env.step(3)
    with pytest.warns(ForfeitWarning):
        _, last, terminated, truncated, _ = env.step(2)
    assert (earned + last, terminated, truncated) == (pytest.approx(-1), True, False)


def test_the_default_mode_suits_normalize_observation():
    envs = gymnasium.wrappers.vector.NormalizeObservation(gymnasium.make_vec(BUS, num_envs=4))
    envs.reset(seed=0)
    assert envs.step(np.zeros(4, int))[0].shape == envs.observation_space.shape


def test_the_vec_env_pays_payoffs_and_draws_table_sizes_and_seats_evenly(game):
    env = make_vec_env(game, 64, seed=0, num_players=[2, 3], opponents="random", reward="shaped")
    env.reset()
    rng, returns, finished = np.random.default_rng(0), np.zeros(64), []
    while len(finished) < 1500:
        _, rewards, dones, infos = env.step(random_actions(env.env_method("action_masks"), rng))
        returns += rewards
        assert all(
            infos[i]["episode"]["r"] == pytest.approx(returns[i], abs=1e-4)
            for i in np.flatnonzero(dones)
        )
        finished += returns[dones].round(3).tolist()
        returns[dones] = 0
    assert set(finished) == {-1, -0.5, 1}
    assert np.mean(finished) == pytest.approx(0, abs=0.08)


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_the_vec_env_marks_truncation_and_works_under_sb3s_wrappers():
    env = VecNormalize(VecMonitor(make_vec_env("banka_baver", 2, seed=0, max_cards=1)))
    assert env.has_attr("action_masks")
    first = env.reset()
    second, _, dones, infos = env.step(np.zeros(2, int))
    assert dones.all()
    assert all(info["TimeLimit.truncated"] and "terminal_observation" in info for info in infos)
    assert not np.shares_memory(first, second)


@pytest.mark.parametrize("method", START_METHODS)
@pytest.mark.slow
def test_the_envs_work_in_subprocesses(method):
    makers = [partial(gymnasium.make, name, num_players=2) for name in (BUS, BUS)]
    expected = gymnasium.make(BUS, num_players=2)
    first, second = expected.reset(seed=0)[0], expected.step(0)[0]

    theirs = gymnasium.vector.AsyncVectorEnv(makers, context=method)
    assert np.array_equal(theirs.reset(seed=0)[0][0], first)
    assert np.array_equal(theirs.step([0, 0])[0][0], second)
    theirs.close()

    sb3 = SubprocVecEnv([partial(gymnasium.make, BANKA)], start_method=method)
    sb3.seed(0)
    assert np.array_equal(sb3.reset()[0], gymnasium.make(BANKA).reset(seed=0)[0])
    assert sb3.env_method("action_masks")[0].tolist() == [1, 1, 1]
    sb3.step([0])
    sb3.close()


def test_after_an_opponent_fails_the_learner_cannot_move_in_its_seat():
    class Fails:
        def act(self, view):
            raise OSError

    env = gymnasium.make(BUS, opponents=Fails(), seat=0)
    for message in ("raised OSError", "Call reset", "raised OSError"):
        if "raised" in message:
            env.reset(seed=0, options={"dealer": 3})
        with pytest.raises(KortspelError, match=message):
            env.step(0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"from_pixels": True}, {"frame_skip": 2}])
def test_torchrl_opens_the_ids(game, options):
    from torchrl.envs import GymEnv, check_env_specs

    env = GymEnv(IDS[game], categorical_action_encoding=True, num_players=2, **options)
    check_env_specs(env, seed=0)


@pytest.mark.parametrize("kind", [KortspelError, TypeError])
def test_an_unknown_option_is_a_type_error_too(kind):
    with pytest.raises(kind, match="Did you mean 'opponents'"):
        gymnasium.make(BUS, opponent="random")
