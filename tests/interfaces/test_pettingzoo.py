import copy
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest

from helpers import play_out, python, stacks_starting, view_of
from kortspel import ForfeitWarning, KortspelError, banka_baver, stop_the_bus

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # PettingZoo warns about its own old imports
    from pettingzoo import test as checks

pytestmark = pytest.mark.filterwarnings("error")
HAS_REGISTRY = hasattr(pettingzoo, "make")
if not HAS_REGISTRY:  # 1.26 says this of every env with masks that is not on its own list
    pytestmark = [
        pytestmark,
        pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each)"),
    ]


@pytest.mark.parametrize("encoder", ["features", "cards", "table"])
@pytest.mark.parametrize("players", [2, 16])
def test_api_test(package, encoder, players):
    checks.api_test(package.env(players, encoder=encoder), num_cycles=300)


def test_seed_test_and_render_test(package):
    checks.seed_test(package.env, num_cycles=100)
    checks.render_test(package.env)


def test_the_parallel_tests():
    checks.parallel_api_test(banka_baver.parallel_env(3, reward="shaped"), num_cycles=1000)
    with pytest.warns(ForfeitWarning):  # it ignores the masks
        checks.state_test(banka_baver.env(pounce=False), banka_baver.parallel_env())


@pytest.mark.skipif(not HAS_REGISTRY, reason="this PettingZoo has no registry")
def test_the_ids(game):
    assert pettingzoo.make("aec", f"kortspel/{game}-v0", num_players=3).max_num_agents == 3
    assert isinstance(
        pettingzoo.make("parallel", "kortspel/banka_baver-v0"), pettingzoo.ParallelEnv
    )


def test_a_seed_gives_the_same_whole_game_in_a_process_without_torch_or_drawing(game, package):
    loop = f"""
import sys, kortspel
env = kortspel.{game}.env(3)
env.reset(seed=11)
moves = 0
while not env.result:
    env.step(env.last()[0]["action_mask"].nonzero()[0][-1 if moves % 3 else 1])
    moves += 1
outcome = repr((env.result, env.view("player_0")))
"""
    here = {}
    exec(loop, here)
    light = "assert not {'torch', 'PIL', 'matplotlib', 'pygame'} & set(sys.modules)"
    assert python(f"{loop}\n{light}\nprint(ascii(outcome))") == ascii(here["outcome"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("moves", [0, 1, 7, 10**6])
def test_a_copy_plays_on_identically_and_apart(package, clone, moves):
    env = clone(package.env(3, reward="shaped"))
    env.reset(seed=2)
    play_out(env, 0, moves)
    twin = clone(env)
    assert play_out(env, 1) == play_out(twin, 1)
    assert (env.result, env.last()[1:]) == (twin.result, twin.last()[1:])
    env.reset()
    twin.reset()
    assert view_of(env) == view_of(twin)


def test_playing_leaves_the_global_generator_alone(package):
    before = np.random.get_state()[1].tobytes()  # noqa: NPY002
    env = package.env()
    env.reset()
    play_out(env, 0)
    assert np.random.get_state()[1].tobytes() == before  # noqa: NPY002


@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_a_masked_action_forfeits(reward):
    env = stop_the_bus.env(4, reward=reward, stand_pat=True)
    hands = [hand.split() for hand in ("2C 3D 7H", "KC KD KH", "QC QD QH", "JC JD JH")]
    env.reset(
        seed=0,
        options={"hands": hands, "table": ["4S", "9D", "AD"], "dealer": 3, "tokens": [1, 2, 2, 2]},
    )
    earned = np.zeros(4)
    for action in (18, 18, 18, 18, 18):
        env.step(action)
        earned += list(env.rewards.values())
    with pytest.warns(ForfeitWarning, match="Action 9 is not legal for player_3") as warned:
        env.step(np.array(9))
    assert len(warned) == 1
    assert (env.result.winner, env.result.reason) == (None, "forfeit")
    assert env.result.payoffs == pytest.approx((-1 / 3, 2 / 3, 2 / 3, -1))
    assert earned + list(env.rewards.values()) == pytest.approx(env.result.payoffs)
    assert all(env.terminations.values())
    assert not any(env.truncations.values())
    assert not any(env.observe(agent)["action_mask"].any() for agent in env.agents)


def test_only_the_seat_to_act_has_a_mask(package):
    env = package.env()
    env.reset(seed=0)
    assert [a for a in env.agents if env.observe(a)["action_mask"].any()] == [env.agent_selection]


def test_calls_out_of_order_are_explained(package):
    env = package.env()
    for call in (lambda: env.step(0), env.last, env.state, lambda: env.observe("player_0")):
        with pytest.raises(KortspelError, match="reset"):
            call()
    env.reset(seed=0)
    with pytest.raises(KortspelError, match="player_9"):
        env.observe("player_9")


@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_a_parallel_step_is_a_window_of_the_aec_game(reward):
    parallel, aec = banka_baver.parallel_env(4, reward=reward), banka_baver.env(4, reward=reward)
    (seen, _), rng, earned, ignored = (
        parallel.reset(seed=1),
        np.random.default_rng(0),
        np.zeros(4),
        0,
    )
    aec.reset(seed=1)
    while parallel.agents:
        view = view_of(aec)
        actions = {a: rng.choice(np.flatnonzero(own["action_mask"])) for a, own in seen.items()}
        for seat, agent in enumerate(parallel.agents):
            if view.out[seat] or view.barred[seat]:
                assert seen[agent]["action_mask"].tolist() == [1, 0, 0]
                actions[agent], ignored = "anything", ignored + 1
        while not aec.result and view_of(aec).cards_laid == view.cards_laid:
            agent = aec.agent_selection
            assert parallel.view(agent).legal_actions == view_of(aec).legal_actions
            assert np.array_equal(seen[agent]["observation"], aec.last()[0]["observation"])
            aec.step(actions[agent])
        seen, rewards, *_ = parallel.step(actions)
        earned += list(rewards.values())
    assert ignored
    assert parallel.result == aec.result
    assert earned == pytest.approx(aec.result.payoffs)


def test_in_parallel_the_first_offender_from_the_layer_forfeits_or_nothing_changes():
    position = stacks_starting("2C", "3C", "4C") | {"first": 1}
    actions = {"player_0": 2, "player_1": 1, "player_2": 2}
    env = banka_baver.parallel_env(3, pounce=False, on_illegal="raise")
    env.reset(seed=0, options=position)
    before = env.state()
    for bad in (actions, {"player_1": 1}):
        with pytest.raises(ValueError, match="player_2"):
            env.step(bad)
    assert np.array_equal(env.state(), before)

    env = banka_baver.parallel_env(3, pounce=False)
    env.reset(seed=0, options=position)
    with pytest.warns(ForfeitWarning):
        assert list(env.step(actions)[1].values()) == [0.5, 0.5, -1]


@pytest.mark.parametrize("players", [2, 16])
def test_rendering_shows_the_game_as_it_goes(package, players, capsys):
    pictures = package.env(players, render_mode="rgb_array")
    pictures.reset(seed=0)
    first = pictures.render()
    play_out(pictures, 0, 20)
    assert first.shape == (640, 960, 3)
    assert (first != pictures.render()).any()

    text, human = (package.env(players, render_mode=mode) for mode in ("ansi", "human"))
    text.reset(seed=0)
    human.reset(seed=0)
    assert capsys.readouterr().out.rstrip() == text.render()
    assert f"player_{players - 1}" in text.render()
