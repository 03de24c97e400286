"""Our vector envs beside Gymnasium's SyncVectorEnv and SB3's DummyVecEnv of one-seat envs.

Both of a pair get the same calls, and must give the same answers.
"""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from helpers import IDS, random_actions
from kortspel import KortspelError
from kortspel_train import make_vec_env

pytestmark = pytest.mark.filterwarnings("ignore:pretrained plays under other rules")

BUS = IDS["stop_the_bus"]
SIZE = 3
OPTIONS = {"num_players": 2, "reward": "shaped", "opponents": "random", "render_mode": "ansi"}
SHORT = {"stop_the_bus": {"tokens": 2}, "banka_baver": {"max_cards": 25}}
POSITION = {"stop_the_bus": {"dealer": 0, "tokens": [1, 2]}, "banka_baver": {"first": 1}}
ATTRIBUTES = ["observation_space", "action_space", "state_space", "observation_layout"]
ATTRIBUTES += ["render_mode", "opponents"]
METHODS = ["action_masks", "view", "state", "render"]


def assert_same(ours, stock):
    if isinstance(stock, dict):
        assert ours.keys() == stock.keys()
        for key in stock.keys() - {"t"}:  # an episode's "t" is the time of day
            if f"_{key}" in stock and not isinstance(stock[key], dict):
                assert_same(ours[key][stock[f"_{key}"]], stock[key][stock[f"_{key}"]])
            else:
                assert_same(ours[key], stock[key])
    elif isinstance(stock, np.ndarray) and stock.dtype != object:
        np.testing.assert_array_equal(ours, stock, strict=True)
    elif isinstance(stock, list | tuple | np.ndarray):
        for pair in zip(ours, stock, strict=True):
            assert_same(*pair)
    else:
        assert (ours, type(ours)) == (stock, type(stock))


class Pair:
    def __init__(self, ours, stock):
        self.ours, self.stock = ours, stock

    def __getattr__(self, method):
        def call_both(*args, **kwargs):
            found = getattr(self.ours, method)(*args, **kwargs)
            # SyncVectorEnv takes "reset_mask" out of the options that it is given.
            assert_same(found, getattr(self.stock, method)(*args, **copy.deepcopy(kwargs)))
            return found

        return call_both


def gymnasium_pair(game, mode=AutoresetMode.NEXT_STEP):
    options = OPTIONS | SHORT[game]
    makers = [partial(gymnasium.make, IDS[game], **options)] * SIZE
    stock = SyncVectorEnv(makers, autoreset_mode=mode)
    return Pair(gymnasium.make_vec(IDS[game], SIZE, autoreset_mode=mode, **options), stock)


def sb3_pair(game):
    options = OPTIONS | SHORT[game]
    stock = DummyVecEnv([lambda: Monitor(gymnasium.make(IDS[game], **options))] * SIZE)
    ours = make_vec_env(game, SIZE, **options)
    stock._seeds = list(ours.seed(7))
    return Pair(ours, stock)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_gymnasium_vector_env_conforms(game, mode):
    both, rng = gymnasium_pair(game, mode), np.random.default_rng(0)
    for name in ("autoreset_mode", "metadata", "num_envs", "render_mode", "action_space"):
        assert_same(getattr(both.ours, name), getattr(both.stock, name))

    def play():
        ends = 0
        while ends < 4:
            actions = random_actions(np.stack(both.call("action_masks")), rng)
            _, _, terminated, truncated, _ = both.step(actions)
            ends += (ended := terminated | truncated).sum()
            if mode is AutoresetMode.DISABLED and ended.any():
                both.reset(options={"reset_mask": ended})
        for name in ATTRIBUTES + METHODS:
            both.get_attr(name)
        both.render()

    some = np.array([True, False, True])
    for reset in (
        {"seed": [4, 5, 6]},
        {"seed": [1, None, 3]},
        {"seed": [None] * SIZE},
        {},
        {"options": POSITION[game]},
        {"options": {"reset_mask": some}},
        {"seed": [8, 9, None], "options": {"reset_mask": some, **POSITION[game]}},
    ):
        both.reset(**reset)
        play()
    for opponents in ("pretrained", ["random", ("pretrained", "random"), "random"]):
        both.set_attr("opponents", opponents)
        play()
    both.reset()  # or SyncVectorEnv would deal a table that has just ended twice
    both.call("reset", seed=3)
    both.set_attr("render_mode", "rgb_array")
    play()
    for value in ([1, 2, 3], "all"):
        both.set_attr("label", value)
        both.get_attr("label")
    for envs in (both.ours, both.stock):
        with pytest.raises(AttributeError):
            envs.get_attr("missing")
        with pytest.raises(ValueError, match="3"):
            envs.set_attr("label", [1, 2])
        # Gymnasium 1.2's own env asserts.
        refusal = ValueError if envs is both.ours else (ValueError, AssertionError)
        with pytest.raises(refusal, match="3"):
            envs.reset(seed=[1, 2])
        envs.close()
        assert envs.closed


def test_the_vec_env_conforms(game):
    both, rng = sb3_pair(game), np.random.default_rng(0)

    def play():
        ends = 0
        while ends < 4:
            actions = random_actions(both.env_method("action_masks"), rng)
            found, expected = both.ours.step(actions), both.stock.step(actions)
            for row in np.flatnonzero(expected[2]):  # ours has the next game's mask here
                expected[3][row]["action_mask"] = both.stock.reset_infos[row]["action_mask"]
                ends += 1
            assert_same(found, expected)
            assert_same(both.ours.reset_infos, both.stock.reset_infos)
        for indices in (None, 1, [2, 0], -1):
            for name in ATTRIBUTES:
                both.get_attr(name, indices)
            for name in METHODS:
                both.env_method(name, indices=indices)

    for options in (None, POSITION[game], [{}, POSITION[game], {}], None):
        both.set_options(options)
        both.reset()
        play()
    both.env_method("set_wrapper_attr", "opponents", "pretrained", indices=[0, 2])
    play()
    both.env_method("reset", seed=3, indices=1)
    play()
    both.set_attr("label", "all")
    both.set_attr("label", [1, 2], indices=1)
    assert both.get_attr("label") == ["all", [1, 2], "all"]
    assert [both.has_attr(name) for name in ("action_masks", "missing")] == [True, False]
    for wrapper in (Monitor, gymnasium.Wrapper, gymnasium.wrappers.TimeLimit):
        both.env_is_wrapped(wrapper, indices=[0, 1])
    for envs in (both.ours, both.stock):
        with pytest.raises(AttributeError):
            envs.env_method("missing")


def test_one_seed_gives_both_vector_envs_the_same_tables_and_neighbouring_seeds_none():
    sb3, envs = make_vec_env("stop_the_bus", 8), gymnasium.make_vec(BUS, 8)
    neighbours, seeds = sb3.seed(1), sb3.seed(0)
    assert not set(neighbours) & set(seeds)
    assert_same(envs.reset(seed=0)[0], sb3.reset())
    assert_same(envs.reset(seed=0), envs.reset(seed=seeds))


def test_a_refused_reset_changes_no_table_and_no_series():
    envs, untouched = gymnasium.make_vec(BUS, 2), gymnasium.make_vec(BUS, 2)
    assert_same(envs.reset(seed=0), untouched.reset(seed=0))
    for bad in ({"seed": [1, -1]}, {"seed": [1, 2], "options": {"dealer": 99}}):
        with pytest.raises(KortspelError):
            envs.reset(**bad)
    assert_same(envs.state(), untouched.state())
    assert_same(envs.reset(), untouched.reset())


def test_without_autoreset_a_finished_table_must_be_reset():
    envs = gymnasium.make_vec(IDS["banka_baver"], 2, autoreset_mode="disabled", max_cards=1)
    envs.reset(seed=0)
    envs.step([0, 0])
    with pytest.raises(KortspelError, match="table 0 is over"):
        envs.step([0, 0])


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_has_its_own_tables_and_their_opponents(copier):
    envs = gymnasium.make_vec(BUS, 2)
    envs.reset(seed=0)
    envs.set_attr("opponents", ["random", "greedy"])
    twin = copier(envs)
    assert_same(twin.call("reset"), envs.call("reset"))
    assert_same(twin.state(), envs.state())
    assert twin.get_attr("opponents") == ("random", "greedy")


@pytest.mark.filterwarnings("error")
def test_evaluate_policy_reports_the_games_returns_through_vec_normalize():
    envs = VecNormalize(make_vec_env("stop_the_bus", 4, num_players=2, seed=0))
    model = MaskablePPO("MlpPolicy", envs, seed=0)
    returns, _ = evaluate_policy(model, envs, 8, return_episode_rewards=True)
    assert np.abs(returns).tolist() == [1] * 8
