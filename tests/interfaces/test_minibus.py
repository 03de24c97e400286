"""Minibus in each interface that the large games have."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

import kortspel_agents
from helpers import play_out, random_actions, view_of
from kortspel import KortspelError, Record, minibus

ID = "kortspel:kortspel/Minibus-v0"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("encoder", ["features", "cards", "table", "cards-v1", "events"])
def test_pettingzoos_own_tests_pass(encoder):
    api_test(minibus.env(encoder=encoder), 200)
    seed_test(minibus.env)
    render_test(minibus.env)


@pytest.mark.filterwarnings("ignore:Action .* is not legal")
def test_one_seat_always_has_a_decision_and_wins_half_against_its_equal():
    check_env(gymnasium.make(ID).unwrapped, skip_render_check=True)
    env, rng, returns = gymnasium.make(ID, opponents="random"), np.random.default_rng(0), []
    for seed in range(2000):
        (_, info), over, total = env.reset(seed=seed), False, 0
        while not over:
            _, reward, over, _, info = env.step(int(random_actions(info["action_mask"], rng)))
            total += reward
        returns.append(total)
    assert set(returns) == {-1, 1}
    assert np.mean(returns) == pytest.approx(0, abs=0.07)


def test_a_batch_gives_what_the_encoder_makes_of_its_views():
    tables, rng = minibus.batch(64, ranks=13, suits=4), np.random.default_rng(0)
    step = tables.reset(seed=0)
    for _ in range(5):
        assert np.array_equal(minibus.encoder()(tables.views()), step.observation)
        assert np.abs(step.observation).max() <= 1
        step = tables.step(random_actions(step.action_mask, rng))


def test_a_record_replays_and_the_game_is_drawn(tmp_path):
    env = minibus.env(ranks=5, render_mode="ansi")
    env.reset(seed=4)
    assert all(card[0] in env.render() for card in view_of(env).table)
    play_out(env, 1)
    env.record().save(tmp_path / "game.json")
    assert Record.load(tmp_path / "game.json") == env.record()


def test_hands_can_be_given_only_from_the_deck():
    env = minibus.env()
    env.reset(
        options={
            "hands": [["JC", "QC", "KC"], ["JD", "QD", "KD"]],
            "table": ["JH", "QH", "KH"],
            "dealer": 1,
        }
    )
    assert len(minibus.batch_from_view(view_of(env), hands={1: [["AC", "AD", "AH"]]}).views()) == 1
    with pytest.raises(KortspelError, match="hands"):
        minibus.batch_from_view(view_of(env), hands={1: [["AC", "AD", "AS"]]})


@pytest.mark.parametrize("agent", ["greedy", "pretrained", "pretrained+search:16"])
def test_the_agents_beat_random(agent):
    (result,) = kortspel_agents.benchmark("minibus", agent, "random", games=200).results
    assert result.ci95[0] > 0.5
