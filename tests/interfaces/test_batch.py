import copy
import multiprocessing

import numpy as np
import pytest
from gymnasium.spaces import Box

from helpers import random_actions
from kortspel import KortspelError, banka_baver, stop_the_bus


def played(tables, steps=150):
    rng, history = np.random.default_rng(0), [tables.reset(seed=0)]
    for _ in range(steps):
        history.append(tables.step(random_actions(history[-1].action_mask, rng)))
    return history


def as_bytes(history):
    return [[array.tobytes() for array in vars(step).values()] for step in history]


def test_threads_change_nothing(package):
    one, three = (played(package.batch(1000, num_players=2, threads=n)) for n in (1, 3))
    assert as_bytes(one) == as_bytes(three)
    assert any(step.terminated.any() for step in one)


def test_tables_differ_and_do_not_depend_on_how_many_there_are(package):
    few, many = (package.batch(n, encoder="cards") for n in (5, 40))
    few.reset(seed=1)
    many.reset(seed=1)
    assert np.array_equal(few.state(), many.state()[:5])
    few.reset(seed=2)
    assert len({row.tobytes() for row in [*few.state(), *many.state()]}) == 45


def test_no_array_is_reused(package):
    first, second = played(package.batch(8), 2)[1:]
    for name, array in vars(first).items():
        assert not array.flags.writeable or not np.shares_memory(array, getattr(second, name))


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 0, 2], r"table 2. The legal actions are \[0, 1\]"),
        ([0, -1, 0], "Action -1"),
        ([0, 64, 0], "Action 64"),
        ([0, 0], "3 whole numbers"),
        ([0.0, 0.0, 0.0], "3 whole numbers"),
        ([[0], 0, 0], "Cannot read"),
    ],
)
def test_one_bad_action_moves_no_table(actions, message):
    tables = banka_baver.batch(3, pounce=False)
    tables.reset(seed=0)
    before = tables.state()
    with pytest.raises(ValueError, match=message):
        tables.step(actions)
    assert np.array_equal(tables.state(), before)


@pytest.mark.parametrize(
    "options", [{"num_tables": 0}, {"num_tables": 10**9}, {"num_tables": 10**6, "encoder": "cards"}]
)
def test_too_many_tables_are_refused(options):
    with pytest.raises(KortspelError, match="num_tables"):
        stop_the_bus.batch(**options)


class CardsLaid:
    space = Box(0, 100, (2,))

    def __call__(self, view):
        return view.seat, view.cards_laid


def test_an_own_encoder_gives_truncated_tables_their_last_observations():
    tables = banka_baver.batch(2, num_players=2, max_cards=2, encoder=CardsLaid())
    tables.reset(seed=0)
    step = [tables.step([0, 0]) for _ in range(4)][-1]
    assert step.truncated.all()
    assert step.final_observation.tolist() == [[[0, 2], [1, 2]]] * 2
    assert step.observation.tolist() == [[seat, 1] for seat in step.seat]


def test_an_own_encoder_that_breaks_its_space_is_named():
    wrong = CardsLaid()
    wrong.space = Box(0, 1, (3,))
    with pytest.raises(KortspelError, match=r"CardsLaid gave shape \(2,\)"):
        banka_baver.batch(2, encoder=wrong).reset()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_survive_a_copy_and_a_fork():
    tables = stop_the_bus.batch(8, threads=2)
    assert as_bytes(played(tables, 3)) == as_bytes(played(copy.deepcopy(tables), 3))
    child = multiprocessing.get_context("fork").Process(
        target=played, args=(tables, 3), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
