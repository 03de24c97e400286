"""Positions, loops and commands that many tests use."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from kortspel.cards import NAMES

ROOT = Path(__file__).parent.parent
SCRIPTED = {"stop_the_bus": "greedy", "banka_baver": "counter"}
IDS = {
    "stop_the_bus": "kortspel:kortspel/StopTheBus-v0",
    "banka_baver": "kortspel:kortspel/BankaBaver-v0",
}
QUICK = {
    "steps": 1024,
    "num_envs": 32,
    "env": {"num_players": 2},
    "ppo": {"n_steps": 8, "batch_size": 128},
    "evaluation": {"times": 2, "games": 8},
}

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def quick_toml(game="stop_the_bus", **changes):
    import tomli_w

    return tomli_w.dumps({"game": game, **QUICK, **changes})


def cli(*arguments):
    from kortspel_app.main import app

    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def command(*arguments):
    return [sys.executable, "-m", "kortspel_app", *map(str, arguments)]


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def view_of(env):
    return env.view(env.agent_selection)


def random_moves(env, seed, limit=10**6):
    """Play at random, yielding each view and its action before the action is made."""
    rng = np.random.default_rng(seed)
    for _ in range(limit):
        if env.result:
            return
        view = view_of(env)
        action = view.legal_actions[rng.integers(len(view.legal_actions))]
        yield view, action
        env.step(action)


def play_out(env, seed, limit=10**6):
    return list(random_moves(env, seed, limit))


def random_actions(masks, rng):
    return ((rng.random(masks.shape, np.float32) + 1) * masks).argmax(axis=-1)


def stacks_starting(*tops, pile="", sizes=None):
    """A position with these cards on top. Spare cards fill the stacks to `sizes`, or evenly."""
    stacks, pile = [top.split() for top in tops], pile.split()
    spare = [card for card in NAMES if all(card not in heap for heap in [*stacks, pile])]
    for seat, stack in enumerate(stacks):
        size = sizes[seat] if sizes else (52 - len(pile)) // len(stacks)
        while len(stack) < (size or 52) and spare:
            stack.append(spare.pop())
    stacks[-1] += spare
    return {"stacks": stacks, "pile": pile, "first": 0}


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=6,
)


def new_learner(config, overrides=None, saved=None):
    from stable_baselines3.common.logger import KVWriter, Logger

    from kortspel_train.config.resolving import load_config
    from kortspel_train.ppo.learner import Learner

    class Keeping(KVWriter):
        def write(self, key_values, key_excluded, step=0):
            learner.figures = dict(key_values)

    learner = Learner(load_config(config, overrides), Logger(None, [Keeping()]), saved)
    return learner


def holds_all_of(found, stored):
    """Whether JSON that was written again has all that the stored JSON had."""
    if isinstance(stored, dict):
        return all(key in found and holds_all_of(found[key], stored[key]) for key in stored)
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds_all_of, found, stored))
    return found == (pytest.approx(stored, 1e-9) if isinstance(stored, float) else stored)


def made_up_seeds(count, game="stop_the_bus"):
    """Agents that differ from `pretrained` by noise, as the seeds of one method would."""
    from dataclasses import replace

    from kortspel_agents import Agent, load
    from kortspel_agents.policies.trained import Trained

    source, rng = load("pretrained", game)._core.checkpoint, np.random.default_rng(0)

    def disturbed():
        noisy = {k: v * rng.normal(1, 0.3, v.shape) for k, v in source.weights.items()}
        return replace(source, weights={k: v.astype(np.float32) for k, v in noisy.items()})

    return [Agent(Trained(disturbed(), f"seed {seed}")) for seed in range(count)]
