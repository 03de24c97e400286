"""Compiled code checks no bounds, so these run it once with the checks on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


def test_the_rules_and_ten_million_random_decisions_stay_in_bounds(game):
    def run(*arguments):
        checked = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
        done = subprocess.run(
            [sys.executable, *arguments], env=checked, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("-m", "pytest", "-q", "-p", "no:cacheprovider", HERE / f"test_{game}_rules.py")
    assert int(run(HERE / "soak.py", game, "1e7")) >= 10**7
