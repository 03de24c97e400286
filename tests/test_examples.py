import runpy
import subprocess
import sys

import numpy as np
import pytest

from helpers import ROOT, view_of
from kortspel import stop_the_bus

pytestmark = pytest.mark.slow

EXAMPLES = {
    "adapting_agent.py": (["16384", "200"], "Forgetful wins"),
    "psro.py": (["1", "16384"], "iteration 1: the mixture is exploitable by 0."),
    "aec_loop.py": ([], "reason='won'"),
    "agent_with_memory.py": (
        [],
        "wins 32 of 90 games against two of reflex\nreflex, which is shown the whole pile: wins 32",
    ),
    "deep_monte_carlo.py": (["200"], "against random: "),
    "offline_cloning.py": (["30"], "the clone wins 9"),
    "text_agent.py": ([], "replies were unusable"),
    "magnetic_mirror_descent.py": (["20"], "steps it is exploitable by 0."),
    "maskable_ppo.py": (["1"], "against counter"),
    "openspiel_mccfr.py": (["100"], "MCCFR is exploitable by 0.77"),
    "own_encoder_and_agent.py": ([], "against greedy"),
    "own_network_and_loss.py": (["16384"], "against counter"),
    "rllib_wrapper.py": ([], "returns: [-1.0, 1.0]"),
    "supersuit_self_play.py": ([], "8 different games"),
    "tianshou_dqn.py": (["400"], "mean return"),
    "torch_ppo.py": (["8"], "against random: 9"),
    "torchrl_wrapper.py": ([], "decisions, won"),
    "weighing_search.py": (["2"], "hands weighed: wins"),
}


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "examples").glob("*.py")))
def test_an_example_runs(name, here, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(here))
    arguments, expected = EXAMPLES[name]
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / name, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout.replace("100%", "99%")


def test_the_weighing_search_favours_the_hand_that_the_opponent_holds():
    example = runpy.run_path(str(ROOT / "examples/weighing_search.py"))
    search, env, gains = example["WeighingSearch"](), stop_the_bus.env(2), []
    for seed in range(8):
        env.reset(seed=seed)
        while not env.result:
            view = view_of(env)
            guesses = search.guess_hands(view)
            guesses[0] = example["numbers"](env.view(f"player_{1 - view.seat}").hand)
            replayed, weights = search.replay_round(view, guesses)
            assert replayed.history == view.history and replayed.hand == view.hand
            assert weights[0] == weights.max()
            gains.append(weights[0] * len(guesses))
            env.step(search.model.act(view))
    assert np.median(gains) > 2, np.median(gains)
