"""The type checker refuses the mistakes that it is there for."""

import ast
import re
import subprocess
import sys

import numpy as np
import pytest

from helpers import ROOT

pytestmark = pytest.mark.slow

SOURCE = ROOT / "envs/kortspel"
# In each file: the right text, what is planted in its place, and what mypy must then say.
FAULTS = {
    "stop_the_bus/rules.py": ("view.stopper = seat", "view.stoper = seat", 'no attribute "stoper"'),
    "banka_baver/rules.py": ("view.layer = seat", "view.layor = seat", 'no attribute "layor"'),
    "stop_the_bus/encoders/plain.py": (
        "view.hand[slot]",
        "view.hands[1][slot]",
        '"BusView" has no attribute "hands"',
    ),
    "banka_baver/encoders/plain.py": (
        "view, view.face, row",
        "view, view.deck, row",
        '"BankaView" has no attribute "deck"',
    ),
    # An encoder that asks for the whole state cannot be given to the game.
    "stop_the_bus/game.py": ("plain.TABLE", "plain.WHOLE_STATE", r"Encoding\[BusState\]"),
}
USERS_CODE = """\
import kortspel
from kortspel import banka_baver, stop_the_bus
env: kortspel.CardEnv[stop_the_bus.StopTheBusView] = stop_the_bus.env(2, tokens=2, reward="shaped")
hand: tuple[str, ...] = env.view("player_0").hand
events: tuple[kortspel.Event, ...] = banka_baver.batch(8).views()[0].events
stop_the_bus.env(tokens="3")  # refused
stop_the_bus.env(token=3)  # refused
stop_the_bus.batch(reward="shapd")  # refused
banka_baver.parallel_env(pounce=0.5)  # refused
banka_baver.from_view(env.view("player_0"))  # refused
env.view("player_0").pile  # refused
"""


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    folder, shadows = tmp_path_factory.mktemp("types"), []
    for number, (name, (right, wrong, _)) in enumerate(FAULTS.items()):
        text = (SOURCE / name).read_text("utf-8")
        assert right in text
        (folder / f"{number}.txt").write_text(text.replace(right, wrong), "utf-8")
        shadows += ["--shadow-file", f"envs/kortspel/{name}", folder / f"{number}.txt"]
    (folder / "users_code.py").write_text(USERS_CODE)
    mypy = [sys.executable, "-m", "mypy", "--cache-dir", folder / "cache", *shadows]
    line = [*mypy, "envs/kortspel", folder / "users_code.py"]
    return subprocess.run(line, cwd=ROOT, capture_output=True, text=True).stdout


def test_planted_faults_are_refused(complaints):
    for name, (*_, message) in FAULTS.items():
        assert re.search(rf"{name}:\d+: error: .*{message}", complaints), complaints
    lines = enumerate(USERS_CODE.splitlines(), 1)
    refused = {str(number) for number, line in lines if line.endswith("# refused")}
    assert set(re.findall(r"users_code.py:(\d+): error", complaints)) == refused


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.3.0", reason="older NumPy's stubs")
def test_nothing_else_in_the_source_is_refused(complaints):
    assert set(re.findall(r"kortspel/(\S+):\d+: error", complaints)) == set(FAULTS)


def test_the_rules_leave_bits_to_named_functions(game):
    nodes = ast.walk(ast.parse((SOURCE / game / "rules.py").read_text("utf-8")))
    assert not [node for node in nodes if isinstance(node, ast.LShift | ast.RShift | ast.BitAnd)]
