"""Other libraries' Leduc poker, in decisions a second, each with its observation and mask."""

import random
import time
import warnings
from collections.abc import Callable
from itertools import pairwise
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


def pgx_ppo(seconds: float) -> float:
    """Masked PPO from both seats, with a rollout and its update in one jitted function.

    It has the sizes of our default config for Banka bäver, and Adam.
    """
    import jax
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import auto_reset

    tables, steps, minibatch, hidden = 1024, 16, 2048, (64, 64)
    env = pgx.make("leduc_holdem")
    step, key = jax.vmap(auto_reset(env.step, env.init)), jax.random.PRNGKey(0)

    def stack(outputs: int) -> list[Any]:
        widths = pairwise((*env.observation_shape, *hidden, outputs))
        return [
            (jax.random.normal(key, size) / size[0] ** 0.5, jnp.zeros(size[1])) for size in widths
        ]

    def through(layers: Any, signal: Any) -> Any:
        for weight, bias in layers[:-1]:
            signal = jax.nn.relu(signal @ weight + bias)
        return signal @ layers[-1][0] + layers[-1][1]

    def think(weights: Any, seen: Any, mask: Any) -> Any:
        logits, values = (through(layers, seen.astype(jnp.float32)) for layers in weights)
        return jax.nn.log_softmax(jnp.where(mask, logits, -1e8)), values[:, 0]

    def loss(
        weights: Any, seen: Any, mask: Any, action: Any, old: Any, gain: Any, target: Any
    ) -> Any:
        log_probs, values = think(weights, seen, mask)
        ratio = jnp.exp(jnp.take_along_axis(log_probs, action[:, None], 1)[:, 0] - old)
        gain = (gain - gain.mean()) / (gain.std() + 1e-8)
        policy = -jnp.minimum(gain * ratio, gain * ratio.clip(0.8, 1.2))
        entropy = -(jnp.exp(log_probs) * log_probs).sum(1)
        return (policy + 0.5 * (values - target) ** 2 - 0.01 * entropy).mean()

    def learn(carry: Any, batch: Any) -> Any:
        weights, mean, square, count = carry
        gradient, each = jax.grad(loss)(weights, *batch), jax.tree.map
        scale = jnp.minimum(1, 0.5 / sum((g**2).sum() for g in jax.tree.leaves(gradient)) ** 0.5)
        mean = each(lambda m, g: 0.9 * m + 0.1 * scale * g, mean, gradient)
        square = each(lambda s, g: 0.999 * s + 0.001 * (scale * g) ** 2, square, gradient)
        size = 1e-3 * (1 - 0.999**count) ** 0.5 / (1 - 0.9**count)
        weights = each(lambda w, m, s: w - size * m / (s**0.5 + 1e-5), weights, mean, square)
        return (weights, mean, square, count + 1), None

    @jax.jit
    def update(learner: Any, state: Any, key: Any) -> Any:
        def play(state: Any, key: Any) -> Any:
            seen, mask, seat = state.observation, state.legal_action_mask, state.current_player
            (log_probs, value), rows = think(learner[0], seen, mask), jnp.arange(tables)
            action = jax.random.categorical(key, log_probs)
            state = step(state, action, jax.random.split(key, tables))
            onward = jnp.where(state.current_player == seat, 1.0, -1.0) * ~state.terminated
            played = seen, mask, action, log_probs[rows, action]
            return state, (played, (value, state.rewards[rows, seat], onward))

        def backward(later: Any, now: Any) -> Any:
            (later_gain, later_value), (value, reward, onward) = later, now
            gain = reward + onward * (later_value + 0.3 * later_gain) - value
            return (gain, value), (gain, gain + value)

        state, (played, earned) = jax.lax.scan(play, state, jax.random.split(key, steps))
        last = think(learner[0], state.observation, state.legal_action_mask)[1]
        targets = jax.lax.scan(backward, (0 * last, last), earned, reverse=True)[1]
        order = jax.random.permutation(key, tables * steps).reshape(-1, minibatch)
        batches = [each.reshape(-1, *each.shape[2:])[order] for each in (*played, *targets)]
        return jax.lax.scan(learn, learner, batches)[0], state, jax.random.fold_in(key, 1)

    weights = stack(env.num_actions), stack(1)
    zeros = jax.tree.map(jnp.zeros_like, weights)
    start = jax.jit(jax.vmap(env.init))(jax.random.split(key, tables))
    carried = [update((weights, zeros, zeros, jnp.ones(())), start, key)]

    def work() -> int:
        carried[0] = jax.block_until_ready(update(*carried[0]))
        return tables * steps

    return rate(work, seconds)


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
