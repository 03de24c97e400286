"""Whatever remembers does so for one table and seat, and for one game."""

import copy
import gc
import pickle
import threading

import gymnasium
import numpy as np
import pytest

from helpers import random_actions, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel_agents import benchmark, from_policy, load

BUS = "stop_the_bus"
ID = "kortspel/StopTheBus-v0"


class Decisions:
    """An encoder without a memory that tells what a memory should hold."""

    space = gymnasium.spaces.Box(0, np.inf, (2,))

    def __call__(self, view):
        own = [event for event in view.events if event.seat == view.seat]
        return view.seat, any(event.kind in ("swap", "keep") for event in own)


def counting(observations, masks, state):
    """The state is the seat that it belongs to, and how many decisions it has made."""
    seats, has_moved = observations.T
    assert np.array_equal(state[:, 1] > 0, has_moved == 1)
    assert np.array_equal(state[:, 0], np.where(has_moved, seats, -1))
    stop = masks[:, 9] & (state[:, 1] % 3 == 2)
    return 9 * stop, np.stack([seats, state[:, 1] + 1], axis=1)


def recurrent(choose=counting):
    return from_policy(choose, BUS, Decisions(), initial_state=np.array([-1, 0], np.float32))


class CountingByHand:
    def reset(self, seed):
        self.made = 0

    def act(self, view):
        self.made += 1
        return 9 * (9 in view.legal_actions and self.made % 3 == 0)


def test_a_recurrent_policy_plays_as_one_object_per_seat_does():
    agent = recurrent()
    for players in (2, 5):
        found, expected = (
            benchmark(BUS, each, [each, "greedy"], players, games=60).results
            for each in (agent, CountingByHand())
        )
        assert [(r.wins, r.lengths) for r in found] == [(r.wins, r.lengths) for r in expected]


def test_one_recurrent_agent_can_sit_in_many_envs_and_batches_at_once():
    agent, rng = recurrent(), np.random.default_rng(0)
    envs = [gymnasium.make_vec(ID, 8, num_players=[2, 3], opponents=agent) for _ in range(2)]
    infos = [env.reset(seed=seed)[1] for seed, env in enumerate(envs)]
    tables, ended = stop_the_bus.batch(16, num_players=2), 0
    tables.reset(seed=0)
    for _ in range(60):
        for i, env in enumerate(envs):
            infos[i] = env.step(random_actions(infos[i]["action_mask"], rng))[-1]
        views, actions = tables.views(), np.zeros(16, int)
        for seat in range(2):
            actions[views.seat == seat] = agent.act(views[views.seat == seat])
        ended += tables.step(actions).terminated.sum()
    assert ended > 16
    del env, envs, tables, views
    gc.collect()
    assert not agent._core._states._by_origin


def test_asking_twice_is_one_decision_and_a_new_game_needs_no_reset():
    agent, by_hand, env = recurrent(), load(CountingByHand(), BUS), stop_the_bus.env(3)
    for seed in range(3):
        env.reset(seed=seed), by_hand.reset()
        while not env.result:
            view = view_of(env)
            action = by_hand.act(view)
            assert agent.probabilities(view).argmax() == agent.act(view) == action
            env.step(action)


def test_a_copied_env_takes_its_opponents_state_along():
    def play(env):
        return [env.step(0)[0].tolist() for _ in range(6)]

    env = gymnasium.make(ID, num_players=2, tokens=9, opponents=recurrent())
    env.reset(seed=0), play(env)
    twin = copy.deepcopy(env)
    assert play(twin) == play(env)


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda o, m, s: m.argmax(1), r"must return \(actions, next_state\)"),
        (lambda o, m, s: (m.argmax(1), s[:, :1]), r"next_state has shape \(\d+, 1\)"),
        (lambda o, m, s: (m.argmax(1), s.astype(str)), "next_state is <U"),
        (lambda o, m: m.argmax(1), "TypeError"),
    ],
)
def test_a_wrong_recurrent_policy_is_told_why(choose, message):
    with pytest.raises(KortspelError, match=message):
        benchmark(BUS, recurrent(choose), "greedy", games=4)


@pytest.mark.parametrize("initial", ["zeros", (np.zeros(2), np.zeros(3)), {"h": 0}])
def test_an_initial_state_is_one_array(initial):
    with pytest.raises(KortspelError, match="one array of numbers"):
        from_policy(counting, BUS, initial_state=initial)


NOTED = []


class Versioned:
    version, games = "old", 0

    def reset(self, seed):
        self.games += 1

    def act(self, view):
        NOTED.append((self.version, self.games))
        return view.legal_actions[0]


def noted_in_a_game(env):
    NOTED.clear()
    info, done = env.reset()[1], False
    while not done:
        *_, done, _, info = env.step(info["action_mask"].nonzero()[0][-1])
    return set(NOTED)


def test_a_change_to_an_agent_reaches_its_next_game_and_without_one_it_remembers():
    env = gymnasium.make(ID, num_players=2, seat=0, opponents=(mine := Versioned()))
    env.reset(seed=0)
    first = noted_in_a_game(env).pop()[1]
    assert noted_in_a_game(env) == {("old", first + 1)}
    mine.version = "new"
    assert noted_in_a_game(env) == {("new", 1)}


def test_an_agent_that_cannot_be_copied_is_told_what_to_do():
    mine = Versioned()
    mine.lock = threading.Lock()
    with pytest.raises(KortspelError, match=r"each seat needs a copy.*Give its class"):
        benchmark(BUS, mine, "greedy", games=4)


class Frames:
    """The last two numbers of cards laid that this seat was shown, and how many it was."""

    space = gymnasium.spaces.Box(0, np.inf, (4,))

    def reset(self):
        self.seen = [0]

    def __call__(self, view):
        self.seen.append(view.cards_laid)
        return [view.seat, len(self.seen) - 1, *self.seen[-2:]]


@pytest.mark.parametrize("encoder", [Frames, Frames()])
def test_an_encoder_with_a_memory_has_one_for_each_table_seat_and_game(encoder):
    tables = banka_baver.batch(5, num_players=2, encoder=encoder, max_cards=6, pounce=False)
    step = tables.reset(seed=0)
    for _ in range(40):
        seat, count, before, now = step.observation.T
        assert np.array_equal(seat, step.seat)
        assert np.array_equal(count, now) and np.array_equal(before, now - 1)
        step = tables.step(np.zeros(5, int))


def test_observing_twice_shows_an_encoder_the_position_once():
    env = banka_baver.env(2, encoder=Frames())
    for seed in range(2):
        env.reset(seed=seed)
        for laid in (1, 1, 2, 2, 3, 3):
            for each in (env, env, pickle.loads(pickle.dumps(env))):
                assert each.last()[0]["observation"][1:].tolist() == [laid, laid - 1, laid]
            env.step(0)


def test_a_policys_encoder_remembers_for_each_seat_too():
    def choose(observations, masks):
        assert np.array_equal(observations[:, 1], observations[:, 3])
        return np.zeros(len(masks), int)

    agent = from_policy(choose, "banka_baver", Frames())
    (result,) = benchmark("banka_baver", agent, agent, 3, games=6, max_cards=9).results
    assert result.lengths.longest == 27
