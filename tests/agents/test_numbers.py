"""No NaN from a network or a user gets as far as a move, a score or compiled code."""

from dataclasses import replace

import numpy as np
import pytest

from kortspel import KortspelError, stop_the_bus
from kortspel.facade import core_of
from kortspel_agents import Agent, benchmark, from_policy, load
from kortspel_agents.arena.exploit import exploit
from kortspel_agents.networks.architecture import Outputs
from kortspel_agents.policies.searching import Searching
from kortspel_agents.policies.trained import Trained


def overflowing(game, part=""):
    checkpoint = core_of(load("pretrained", game)).checkpoint
    weights = {
        name: array * np.float32(1e30 if name.startswith(part) else 1)
        for name, array in checkpoint.weights.items()
    }
    return Trained(replace(checkpoint, weights=weights), "huge")


@pytest.fixture
def views(package):
    tables = package.batch(4, num_players=2)
    tables.reset(seed=0)
    return tables.views()


@pytest.mark.parametrize("method", ["act", "probabilities", "values"])
def test_a_network_that_overflows_is_named_with_the_position(game, views, method):
    with pytest.raises(KortspelError, match=r"Agent huge gave NaN or infinity.*View\(seat="):
        getattr(Agent(overflowing(game)), method)(views)


def test_it_gets_no_result_as_agent_opponent_search_or_target(game):
    huge = overflowing(game)
    for attempt in (
        lambda: benchmark(game, huge, "random", 2, games=2),
        lambda: benchmark(game, "random", huge, 2, games=2),
        lambda: benchmark(game, Searching(huge, 2, "searching"), "random", 2, games=2),
        lambda: exploit(game, huge, budget=2, games=2, workers=1),
    ):
        with pytest.raises(KortspelError, match="Agent huge gave NaN or infinity"):
            attempt()


def test_a_critic_that_overflows_stops_only_what_asks_it():
    huge = overflowing("banka_baver", "critic")
    assert benchmark("banka_baver", huge, "random", 2, games=2).results
    with pytest.raises(KortspelError, match="huge gave NaN or infinity as a value"):
        benchmark("banka_baver", Searching(huge, 2, "searching"), "random", 2, games=2)


def test_minus_infinity_may_rule_actions_out_but_not_all_of_them(monkeypatch):
    env, agent = stop_the_bus.env(2), load("pretrained", "stop_the_bus")
    env.reset(seed=0)
    view, logits = env.view(env.agent_selection), np.full((1, 19), -np.inf, np.float32)
    monkeypatch.setattr(
        core_of(agent).network, "run", lambda *_: Outputs(logits.copy(), None, None)
    )
    with pytest.raises(KortspelError, match="as logits"):
        agent.act(view)
    logits[0, 4] = 0
    assert agent.act(view) == agent.probabilities(view).argmax() == 4


def test_a_state_that_turns_to_nan_is_refused(game, views):
    def choose(observations, masks, state):
        return masks.argmax(axis=1), state * np.nan

    with pytest.raises(KortspelError, match="next_state holds NaN"):
        from_policy(choose, game, initial_state=np.zeros(2)).act(views)
