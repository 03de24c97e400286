import subprocess
import sys

import pytest

from helpers import ROOT

EXAMPLES = {
    "aec_loop.py": ([], "reason='won'"),
    "maskable_ppo.py": (["1"], "against counter"),
    "own_encoder_and_agent.py": ([], "against greedy"),
    "rllib_wrapper.py": ([], "returns: [-1.0, 1.0]"),
    "supersuit_self_play.py": ([], "8 different games"),
    "tianshou_dqn.py": (["400"], "mean return"),
    "torch_ppo.py": (["8"], "against random: 9"),
    "torchrl_wrapper.py": ([], "decisions, won"),
}


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "examples").glob("*.py")))
def test_an_example_runs(name, here):
    arguments, expected = EXAMPLES[name]
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / name, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout.replace("100%", "99%")
