"""Under NUMBA_DISABLE_JIT=1 the engine is plain Python, and gives the same results."""

import os
import subprocess
import sys

import pytest

from helpers import ROOT, python

pytestmark = pytest.mark.slow

WITHOUT_JIT = os.environ | {"NUMBA_DISABLE_JIT": "1"}
DIGESTS = """
import hashlib, warnings, kortspel, kortspel_agents
warnings.simplefilter("error", RuntimeWarning)
game = {game!r}
package = getattr(kortspel, game)
for players in (2, 16):
    tables = package.batch(3, num_players=players, reward="shaped", threads=2)
    tables.reset(seed=0)
    agent, digest = kortspel_agents.load("random", game, seed=0), hashlib.sha256()
    for turn in range(60):
        step = tables.step(agent.act(tables.views()))
        views = tables.views()
        seen = [package.encoder(name)(views) for name in ("cards", "cards-v1", "events")]
        imagined = package.batch_from_view(views[0], 2, seed=0).state()
        seen += [package.encoder("features-v1")(views[:1])] if turn % 10 == 9 else []
        for array in (*vars(step).values(), *seen, tables.state(), imagined):
            digest.update(array.tobytes())
    print(digest.hexdigest())
rules = dict(tokens=1) if game == "stop_the_bus" else dict(max_cards=40)
for players in (2, 16):
    env, agent = package.env(players), kortspel_agents.load("pretrained+search:1", game, seed=0)
    env.reset(seed=0)
    for _ in range(3):
        env.step(agent.act(env.view(env.agent_selection)))
    print(env.view(env.agent_selection).events, env.view("player_1").events)
for name in ("search:2", "pretrained"):
    print(kortspel_agents.benchmark(game, name, "random", 2, games=4, **rules).results)
"""


def test_games_observations_and_agents_are_the_same_bit_for_bit(game):
    code = DIGESTS.format(game=game)
    assert python(code, env=WITHOUT_JIT) == python(code)


def test_the_recorded_games_replay():
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    line = [*pytest, ROOT / "tests/promises", "-k", "recorded_game"]
    done = subprocess.run(line, env=WITHOUT_JIT, capture_output=True, text=True)
    assert done.returncode == 0 and "4 passed" in done.stdout, done.stdout


def test_a_debugger_reaches_the_rules():
    code = """
import sys
from kortspel import stop_the_bus
env = stop_the_bus.env()
env.reset(seed=0)
def trace(frame, *_):
    if frame.f_code.co_name == "_swap":
        print(frame.f_locals["action"])
sys.settrace(trace)
env.step(7)
"""
    assert python(code, env=WITHOUT_JIT) == "7"
