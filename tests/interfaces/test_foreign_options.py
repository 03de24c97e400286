"""Options as users of other libraries give them."""

from collections import UserList, deque

import gymnasium
import numpy as np
import pytest
from omegaconf import OmegaConf

from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel_agents import benchmark

BUS = "kortspel/StopTheBus-v0"


@pytest.mark.parametrize("sequence", [OmegaConf.create, UserList, deque, tuple, np.array])
def test_any_sequence_is_a_list(sequence):
    def first_observations(make):
        env = gymnasium.make(BUS, num_players=make([2, 5]), opponents=make(["greedy", "random"]))
        return [env.reset(seed=seed)[0].tolist() for seed in range(6)]

    assert first_observations(sequence) == first_observations(list)
    env = banka_baver.env(num_players=2, reaction_ms=sequence([300, 400]))
    env.reset(seed=0)
    assert env.view("player_0").rules["reaction_ms"] == (300, 400)


def test_a_position_from_hydra_is_dealt_and_recorded(tmp_path):
    env = stop_the_bus.env(num_players=2)
    env.reset(seed=0, options=OmegaConf.create({"tokens": [1, 2]}))
    assert list(env.view("player_0").tokens) == [1, 2]
    env.record().save(tmp_path / "game.json")


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda: stop_the_bus.env(n_agents=2), "Did you mean 'num_players'?"),
        (lambda: stop_the_bus.env(max_steps=9), "To cut games short"),
        (lambda: banka_baver.parallel_env(max_cycles=9), "set max_cards"),
        (lambda: stop_the_bus.env(seed=9), "Give the seed to reset()."),
        (lambda: gymnasium.make(BUS, obs_type="cards"), "Did you mean 'encoder'?"),
        (lambda: gymnasium.make_vec(BUS, n_envs=8), "Kortspel calls it num_envs."),
        (lambda: benchmark("stop_the_bus", "random", n_eval_episodes=8), "calls it games."),
        (lambda: stop_the_bus.env(num_palyers=2), "Did you mean 'num_players'?"),
        (lambda: stop_the_bus.env(max_tokens_seen=2), "'max_tokens_seen'. Choose from"),
    ],
)
def test_another_librarys_option_is_answered_by_its_meaning(call, hint):
    with pytest.raises(KortspelError) as raised:
        call()
    assert hint in str(raised.value)
