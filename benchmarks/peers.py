"""Other libraries' Leduc poker, in decisions a second, each with its observation and mask."""

import random
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

TABLES = 4096


def rate(work: Callable[[], int], seconds: float) -> float:
    """The median of five trials of `work`, which returns its decisions, after one to warm up."""
    work()
    rates = []
    for _ in range(5):
        done, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds / 5:
            done += work()
        rates.append(done / elapsed)
    return float(np.median(rates))


def aec_game(env: Any) -> int:
    """The same loop serves PettingZoo's env and ours."""
    decisions = 0
    env.reset()
    for _ in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            env.step(None)
        else:
            env.step(random.choice(seen["action_mask"].nonzero()[0].tolist()))
            decisions += 1
    return decisions


def _leduc() -> Any:
    import pettingzoo

    return pettingzoo.make("aec", "classic/leduc_holdem-v4")


def pettingzoo_aec(seconds: float) -> float:
    env = _leduc()
    return rate(lambda: aec_game(env), seconds)


def rlcard_loop(seconds: float) -> float:
    import rlcard

    env = rlcard.make("leduc-holdem", config={"seed": 0})

    def game() -> int:
        decisions, (state, _) = 0, env.reset()
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            decisions += 1
        return decisions

    return rate(game, seconds)


def open_spiel_loop(seconds: float) -> float:
    import pyspiel

    leduc = pyspiel.load_game("leduc_poker")

    def game() -> int:
        decisions, state = 0, leduc.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            # Its legal actions serve as the mask, and its chance is uniform: the quickest way.
            state.apply_action(random.choice(state.legal_actions()))
        return decisions

    return rate(game, seconds)


def pgx_batch(seconds: float) -> float:
    """Timed as our batch is: the jitted step alone, with the actions drawn outside the clock."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    choose = jax.jit(act_randomly)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), TABLES))
    times: list[float] = []
    while sum(times[1:]) < seconds:
        key = jax.random.PRNGKey(len(times))
        actions, keys = choose(key, state.legal_action_mask), jax.random.split(key, TABLES)
        jax.block_until_ready((actions, keys))
        start = time.perf_counter()
        state = jax.block_until_ready(step(state, actions, keys))
        times.append(time.perf_counter() - start)
    return TABLES / float(np.mean(times[1:]))


def stock_maskable_ppo(seconds: float) -> float:
    """Its defaults, with both seats in one trajectory, as in PettingZoo's tutorial."""
    import gymnasium
    from sb3_contrib import MaskablePPO

    class BothSeats(gymnasium.Env):
        def __init__(self) -> None:
            self.game = _leduc()
            self.observation_space = self.game.observation_space("player_0")["observation"]
            self.action_space = self.game.action_space("player_0")

        def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
            self.game.reset(seed=seed)
            self.seen = self.game.last()[0]
            return self.seen["observation"], {}

        def step(self, action: int) -> Any:
            self.game.step(int(action))
            self.seen, reward, terminated, truncated, _ = self.game.last()
            return self.seen["observation"], reward, terminated, truncated, {}

        def action_masks(self) -> Any:
            return self.seen["action_mask"]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = MaskablePPO("MlpPolicy", BothSeats(), seed=0, device="cpu")
    model.learn(1)
    start = time.perf_counter()
    while time.perf_counter() - start < seconds:
        model.learn(1, reset_num_timesteps=False)
    return (model.num_timesteps - model.n_steps) / (time.perf_counter() - start)
