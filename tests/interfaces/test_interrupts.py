"""Ctrl-C is seen between compiled calls, and leaves a batch whole."""

import numpy as np
import pytest

from helpers import SCRIPTED, view_of
from kortspel import banka_baver, stop_the_bus
from kortspel.engine.compiling import MOVES_PER_CALL
from kortspel.interfaces import batch
from kortspel_agents import benchmark, lineup, load
from kortspel_agents.policies import searching


def count_calls(monkeypatch, module, name):
    make, calls = getattr(module, name), []

    def counted(*arguments):
        return lambda *given: calls.append(1) or make(*arguments)(*given)

    monkeypatch.setattr(module, name, counted)
    return calls


def test_a_long_match_of_scripts_is_many_short_calls(monkeypatch):
    calls = count_calls(monkeypatch, lineup, "_advance_kernel")
    bot = SCRIPTED["stop_the_bus"]
    (result,) = benchmark("stop_the_bus", bot, bot, 2, games=2, tokens=300_000).results
    assert result.wins == 1  # one deal from both seats, so the calls must join up exactly
    assert result.lengths.shortest == result.lengths.longest > MOVES_PER_CALL
    assert len(calls) > 2 * result.lengths.longest // MOVES_PER_CALL


def test_a_deep_search_is_many_short_calls_and_the_same_wherever_they_end(monkeypatch):
    env = stop_the_bus.env(2)
    env.reset(seed=0)
    views = stop_the_bus.batch_from_view(view_of(env), 40, seed=0).views()
    calls = count_calls(monkeypatch, searching, "_search_kernel")
    together = load("search:2000", "stop_the_bus", seed=0).act(views)
    assert 3 <= len(calls) < 40
    alone = load("search:2000", "stop_the_bus", seed=0)
    assert together.tolist() == [alone.act(view) for view in views]


@pytest.mark.parametrize("helpers_were_told", [False, True])
def test_an_interrupted_step_is_made_at_every_table(monkeypatch, helpers_were_told):
    tables, twin = (banka_baver.batch(500, num_players=2, threads=n, max_cards=1) for n in (3, 1))
    waits, share = np.zeros(500, int), batch.share
    for each in (tables, twin):
        each.reset(seed=0), each.step(waits)

    def interrupted(job, helpers):
        share(job, helpers * helpers_were_told)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batch, "share", interrupted)
        tables.step(waits)
    assert twin.step(waits).truncated.all()
    assert np.array_equal(tables.state(), twin.state())
    assert np.array_equal(tables.step(waits).observation, twin.step(waits).observation)
