import re

import gymnasium
import numpy as np
import pytest

from helpers import view_of
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, from_policy, load

MODULE = """
made = []

class Remembers:
    def __init__(self):
        made.append(self)
        self.games = []
    def reset(self, seed):
        self.games.append([])
    def act(self, view):
        self.games[-1].append(view.seat)
        return view.legal_actions[-1]
"""


class Raises:
    def act(self, view):
        if "AS" in view.hand and view.turns == 0 and view.tokens == (3, 3):
            raise ZeroDivisionError("no aces")
        return 0


def test_an_agent_with_a_memory_gets_an_instance_per_table_and_seat(here):
    (here / "remembering.py").write_text(MODULE)
    benchmark("stop_the_bus", "greedy", "remembering:Remembers", 3, games=6)
    import remembering

    seated = [agent.games for agent in remembering.made if agent.games]
    assert len(seated) == 6 * 2
    assert all(len(games) == 1 and len(set(games[0])) == 1 for games in seated)

    env = gymnasium.make(
        "kortspel/StopTheBus-v0", num_players=2, seat=0, opponents="remembering:Remembers"
    )
    for _ in range(3):
        env.reset(seed=0)
        env.step(0)
    assert len(remembering.made[-1].games) == 3


def test_an_agent_that_raises_is_named_with_a_seed_that_repeats_it():
    with pytest.raises(KortspelError, match="Raises raised ZeroDivisionError: no aces") as caught:
        benchmark("stop_the_bus", Raises(), "greedy", 2, games=200)
    line = Raises.act.__code__.co_firstlineno + 2
    assert f"(test_own_agents.py, line {line})" in str(caught.value)
    env = stop_the_bus.env(2)
    env.reset(seed=int(re.search(r"seed (\d+)", str(caught.value))[1]))
    assert "AS" in view_of(env).hand


@pytest.mark.parametrize("answer", [18, -1, 0.0, None])
def test_an_illegal_answer_is_named_with_the_seed(answer):
    class Stubborn:
        name = "stubborn"

        def act(self, view):
            return answer

    batched = from_policy(lambda seen, masks: [answer] * len(seen), "stop_the_bus", name="stubborn")
    for agent in (Stubborn(), batched):
        with pytest.raises(KortspelError, match=r"Agent stubborn.* seed \d+"):
            benchmark("stop_the_bus", agent, "greedy", 2, games=20)


def test_an_action_in_an_array_is_told_apart_from_an_illegal_one():
    env = stop_the_bus.env()
    env.reset(seed=0)
    with pytest.raises(KortspelError, match="it must be one whole number"):
        env.step(np.array([0]))


def test_from_policy_gets_batches_of_the_encoder_that_it_names():
    shapes = []

    def choose(seen, masks):
        shapes.append((*seen.shape, masks.shape[1], masks.dtype))
        return masks.argmax(axis=1)

    benchmark(
        "stop_the_bus", from_policy(choose, "stop_the_bus", encoder="table"), "greedy", games=40
    )
    assert shapes[0] == (40, *stop_the_bus.encoder("table").space.shape, 19, np.bool_)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("nowhere:Agent", "No module named"),
        ("math:pi", "Calling math:pi"),
        ("builtins:dict", "no act"),
        (3, "no act"),
    ],
)
def test_what_is_no_agent_is_refused(agent, message):
    with pytest.raises(KortspelError, match=message):
        load(agent, "stop_the_bus")
