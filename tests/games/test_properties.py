"""What holds in every game, at every table size."""

import copy

import numpy as np
import pytest

from helpers import random_moves, view_of
from kortspel import KortspelError

RULES = {
    "stop_the_bus": [{}, {"tokens": 1, "stand_pat": True, "max_turns": 1}],
    "banka_baver": [
        {"max_cards": 40},
        {"early_penalty": "card", "early_rate": 0.5, "max_cards": 300},
    ],
}


def assert_cards_conserved(game, env):
    view = view_of(env)
    if game == "stop_the_bus":
        hands = [env.view(agent).hand for agent in env.possible_agents]
        cards = [card for hand in [*hands, view.table] for card in hand]
        assert len(set(cards)) == len(cards) == 3 + 3 * sum(map(bool, view.tokens))
        assert all(set(known) <= set(hand) for known, hand in zip(view.known, hands, strict=True))
    else:
        cards = [card for heap in (view.pile, view.penalty_cards, *view.stacks) for card in heap]
        shown = [card for card in cards if card]
        assert len(cards) == 52
        assert len(set(shown)) == len(shown)


@pytest.mark.parametrize("players", range(2, 17))
@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_cards_are_conserved_and_rewards_add_up_to_the_payoffs(game, package, players, reward):
    env = package.env(players, reward=reward, **RULES[game][reward == "shaped"])
    env.reset(seed=players)
    rng = np.random.default_rng(players)
    from_rewards, from_last = np.zeros((2, players))
    for step, agent in enumerate(env.agent_iter()):
        seen, earned, terminated, truncated, _ = env.last()
        from_last[env.possible_agents.index(agent)] += earned
        assert env.observation_space(agent).contains(seen)
        if terminated or truncated:
            env.step(None)
            continue
        env.step(rng.choice(np.flatnonzero(seen["action_mask"])))
        from_rewards += list(env.rewards.values())
        if reward == "shaped":
            assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-12)
        if step % 7 == 0:
            assert_cards_conserved(game, env)
    assert from_last == pytest.approx(from_rewards)
    if reward == "win" or env.result.reason == "won":
        assert from_rewards == pytest.approx(env.result.payoffs)
    if env.result.reason == "won":
        assert sorted(env.result.payoffs) == [-1 / (players - 1)] * (players - 1) + [1]


@pytest.mark.parametrize("players", range(2, 17))
def test_every_masked_action_is_refused_and_every_other_accepted(game, package, players):
    env = package.env(players, on_illegal="raise", **RULES[game][players % 2])
    env.reset(seed=players)
    for view, _ in random_moves(env, players, limit=80):
        before = env._core.tables.states.tobytes()
        for action, allowed in enumerate(env.last()[0]["action_mask"]):
            assert bool(allowed) == (action in view.legal_actions)
            if not allowed:
                with pytest.raises(KortspelError, match="legal actions"):
                    env.step(action)
        assert env._core.tables.states.tobytes() == before
        if view.seat == 0:
            for action in view.legal_actions[-3:]:
                trial = copy.deepcopy(env)
                trial.step(action)
                assert view_of(trial) != view


@pytest.mark.parametrize("players", [2, 3, 7, 16])
@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_aec_and_batch_agree_move_for_move_over_several_games(game, package, players, reward):
    options = {"num_players": players, "reward": reward, **RULES[game][reward == "shaped"]}
    env, tables = package.env(**options), package.batch(3, **options)
    env.reset(seed=5)
    step = tables.reset(seed=5)
    for number in range(3):
        rewards = None
        for view, action in random_moves(env, number):
            seen = env.last()[0]
            assert rewards is None or np.allclose(rewards, list(env.rewards.values()))
            assert step.seat[0] == view.seat
            assert np.array_equal(step.observation[0], seen["observation"])
            assert np.array_equal(step.action_mask[0], seen["action_mask"])
            step = tables.step([action, 0, 1])
            rewards = step.rewards[0]
        assert np.allclose(rewards, list(env.rewards.values()))
        assert step.terminated[0] == (env.result.reason == "won") != step.truncated[0]
        assert step.winner[0] == (-1 if env.result.winner is None else env.result.winner)
        assert step.out[0].tolist() == [payoff < 0 for payoff in env.result.payoffs]
        if step.truncated[0]:
            last = [env.observe(agent)["observation"] for agent in env.agents]
            assert np.array_equal(step.final_observation[0], last)
        env.reset()
