"""Setting attributes on a running one-seat env."""

import gc
import warnings
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics, vector
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env as stock_vec_env
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from helpers import IDS
from kortspel import KortspelError
from kortspel_train import make_vec_env

BUS = IDS["stop_the_bus"]


class Counting:
    def __init__(self):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions[0]


def single(**options):
    return RecordEpisodeStatistics(gymnasium.make(BUS, **options))


def gymnasiums(**options):
    return vector.RecordEpisodeStatistics(gymnasium.make_vec(BUS, 1, **options))


def sb3s(**options):
    return VecNormalize(make_vec_env("stop_the_bus", 1, seed=0, **options))


def sb3s_stock(**options):
    return stock_vec_env(BUS, seed=0, env_kwargs=options)


def by_attribute(env, name, value):
    setattr(env.unwrapped, name, value)


WAYS = [
    (single, by_attribute),
    (single, lambda env, *setting: env.set_wrapper_attr(*setting)),
    (gymnasiums, by_attribute),
    (gymnasiums, lambda env, *setting: env.unwrapped.set_attr(*setting)),
    (sb3s, by_attribute),
    (sb3s, lambda env, *setting: env.set_attr(*setting)),
    (sb3s, lambda env, *setting: by_attribute(env.envs[0], *setting)),
    (sb3s, lambda env, *setting: env.env_method("set_wrapper_attr", *setting)),
    (sb3s_stock, lambda env, *setting: env.env_method("set_wrapper_attr", *setting)),
    (sb3s_stock, lambda env, *setting: env.set_attr(*setting)),
    (single, setattr),
    (gymnasiums, setattr),
    (sb3s, setattr),
]


def finish_the_game(env):
    ended = False
    while not ended:
        if isinstance(env, VecEnv):
            ended = env.step(np.argmax(env.env_method("action_masks"), axis=1))[2][0]
        else:
            ended = np.any(env.step(env.unwrapped.action_masks().argmax(axis=-1))[2:4])
    if not isinstance(env, VecEnv):
        env.reset()


@pytest.mark.parametrize(("make", "change"), WAYS)
def test_new_opponents_play_from_the_next_game(make, change):
    old, new = Counting(), Counting()
    env = make(opponents=old, num_players=2)
    env.reset() if isinstance(env, VecEnv) else env.reset(seed=0)
    change(env, "opponents", new)
    before = old.moves
    finish_the_game(env)
    assert old.moves > before
    assert new.moves <= 1  # it may have opened the next game
    before = old.moves
    finish_the_game(env)
    assert (old.moves, new.moves > 1) == (before, True)


@pytest.mark.parametrize(("make", "change"), WAYS)
def test_setting_what_is_fixed_raises_and_other_attributes_are_the_users(make, change):
    for name in ("num_players", "seat", "reward", "encoder", "on_illegal", "tokens", "opponent"):
        env = make()
        with pytest.raises(KortspelError, match=f"{name} (is fixed|would change nothing)"):
            change(env, name, 2)
            env.reset()
    env = make()
    with warnings.catch_warnings(action="error"):
        change(env, "label", "mine")
        env.reset()


def test_a_callback_reaches_an_env_that_sb3_has_wrapped_itself():
    envs, new = MaskablePPO("MlpPolicy", gymnasium.make(BUS), seed=0).get_env(), Counting()
    envs.set_attr("opponents", new)
    envs.reset()
    finish_the_game(envs)
    assert new.moves
    assert envs.get_attr("opponents") == [new]


def test_a_users_own_wrapper_keeps_its_attributes():
    class Own(gymnasium.Wrapper):
        pass

    env = Own(gymnasium.make(BUS))
    env.opponents = "something of its own"
    env.reset(seed=0)
    assert (env.opponents, env.unwrapped.opponents) == ("something of its own", "greedy")


def test_a_changed_env_plays_as_one_made_with_those_opponents(game):
    changed = make_vec_env(game, 8, opponents=["pretrained", "random"])
    changed.reset()
    changed.opponents = ["random", "pretrained"]
    made = make_vec_env(game, 8, opponents=["random", "pretrained"])
    for envs in (changed, made):
        envs.seed(0)
        envs.reset()
        for _ in range(60):
            envs.step(envs.action_masks().argmax(axis=1))
    assert np.array_equal(changed.state(), made.state())
    assert changed.opponents == ("random", "pretrained")


def test_bad_opponents_are_refused_at_once_and_change_nothing():
    envs = gymnasium.make_vec(BUS, 2)
    with pytest.raises(KortspelError, match="Did you mean 'greedy'"):
        envs.set_attr("opponents", ["random", "gredy"])
    assert envs.get_attr("opponents") == ("greedy", "greedy")


def test_opponents_that_no_table_needs_are_let_go():
    envs, references = make_vec_env("stop_the_bus", 4, seed=0), []
    for _ in range(5):
        envs.opponents = Counting()
        references.append(weakref.ref(envs.opponents))
        envs.reset()
    gc.collect()
    assert [bool(each()) for each in references] == [False] * 4 + [True]


@pytest.mark.parametrize("make", [single, gymnasiums, sb3s])
def test_the_render_mode_can_be_changed(make, capsys):
    env = make()
    env.unwrapped.render_mode = "human"
    env.reset()
    assert "player_0" in capsys.readouterr().out
    with pytest.raises(KortspelError, match="Unknown render_mode"):
        env.unwrapped.render_mode = "film"
