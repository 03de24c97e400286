"""The published curves measure OpenSpiel's policies in batches. Those must be the same policies."""

import importlib
from functools import partial
from itertools import islice

import numpy as np
import pytest
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch.nfsp import MODE

from helpers import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def methods(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    np.random.seed(0)  # noqa: NPY002
    module = importlib.import_module("standard_methods")
    # At one table, a few iterations meet the same positions again.
    monkeypatch.setattr(module, "BareMinibus", partial(module.BareMinibus, {"table": "JC QD AH"}))
    return module


def of_nfsp(players, state, step):
    with players[state.current_player()].temp_mode_as(MODE.AVERAGE_POLICY):
        return players[state.current_player()].step(step, is_evaluation=True).probs


def of_deep_cfr(network, state, step):
    found = network(torch.tensor([state.information_state_tensor()]))[0].detach().numpy()
    return found * state.legal_actions_mask() / (found @ state.legal_actions_mask())


def of_mccfr(solver, state, step):
    found = solver.average_policy().action_probabilities(state)
    return np.array([found.get(action, 0) for action in range(19)])


@pytest.mark.parametrize(
    ("name", "settings", "pieces", "theirs"),
    [
        ("nfsp", {"anticipation": 0.9, "learning_rate": 1e-2}, 25, of_nfsp),
        ("deep_cfr", {"traversals": 40, "afresh": False}, 3, of_deep_cfr),
        ("monte_carlo_cfr", {"exploration": None}, 10, of_mccfr),
    ],
)
def test_the_measured_policy_is_openspiels_own(methods, name, settings, pieces, theirs):
    learning = getattr(methods, name).__wrapped__(0, 1, None, **settings)
    *_, (steps, make_agent) = islice(learning, pieces)
    agent, env, learnt = make_agent(), rl_environment.Environment(methods.BareMinibus()), 0
    env.seed(1)
    for _ in range(100):
        step = env.reset()
        while not step.last():
            state = env.get_state
            expected = theirs(*make_agent.args, state, step)
            found = agent.probabilities(state.view(state.current_player()))
            np.testing.assert_allclose(found, expected, atol=1e-5)
            learnt += np.ptp(expected[state.legal_actions()]) > 0.01
            step = env.step([state.legal_actions()[0]])
    assert learnt > 30 and steps > 1000


def test_the_clock_stands_still_while_a_snapshot_is_measured(methods, monkeypatch):
    now = [0]
    monkeypatch.setattr(methods.time, "process_time", lambda: now[0])

    @methods.timed
    def method(*_):
        for steps in range(1, 100):
            now[0] += 4
            yield steps, lambda: None

    found = []
    for seconds, steps, _ in method(0, [10, 30]):
        found.append((seconds, steps))
        now[0] += 1000
    assert found == [(8, 2), (28, 7)]
