"""What is promised of history and of batches. The files in history/ are never regenerated."""

import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

import kortspel
from helpers import SCRIPTED, view_of
from kortspel import Record, stop_the_bus
from kortspel.facade import core_of
from kortspel_agents import benchmark, from_policy, load, tournament

HERE = Path(__file__).parent
ENCODERS = "cards-v1", "events"


def replayed(path):
    """The arrays and the text that a recorded game gives."""
    record = Record.load(path)
    game = record.setup.game.name
    package, agent = getattr(kortspel, game), load(HERE / "v1" / f"{game}.safetensors", game)
    core_of(agent).own_rules = None  # other rules are the test
    views = [view_of(env) for env in record.replay()]
    arrays = {name: [package.encoder(name)(view) for view in views] for name in ENCODERS}
    arrays["values"] = [agent.values(view) for view in views]
    arrays["imagined"] = package.batch_from_view(views[1], 3, seed=0).state()
    text = {
        "events": [list(map(astuple, view.events)) for view in views],
        "history lengths": [len(view.history) for view in views if package is stop_the_bus],
    }
    for name in ENCODERS:
        parts = package.encoder(name).layout.items()
        text[f"layout of {name}"] = {key: (at.start, at.stop) for key, at in parts}
    return arrays, json.dumps(text, separators=(",", ":"))


@pytest.mark.parametrize("path", sorted(HERE.glob("v1/record-*.json")), ids=lambda path: path.stem)
def test_a_record_tells_the_same_events_and_gives_the_same_encodings(path):
    arrays, text = replayed(path)
    assert json.loads(text) == json.loads((HERE / "history" / path.name).read_text("utf-8"))
    for name, expected in np.load(HERE / "history" / f"{path.stem}.npz").items():
        np.testing.assert_allclose(arrays[name], expected, atol=1e-5, err_msg=name)


def test_a_program_on_batches_of_views(game, package):
    tables, agent = package.batch(num_tables=8), load("pretrained", game, seed=0)
    step = tables.reset(seed=0)
    views = tables.views()
    assert isinstance(views, kortspel.Views) and isinstance(views[0], kortspel.View)
    assert isinstance(views[0].events[0], kortspel.Event)
    assert np.array_equal(views.seat, step.seat)
    assert np.array_equal(views.action_mask, step.action_mask)
    assert list(views[np.arange(8) < 2]) == list(views[:2]) == [views[0], views[1]]
    assert agent.probabilities(views).shape == step.action_mask.shape
    assert agent.values(views).shape == (8,)
    encode = package.encoder("cards-v1")
    assert np.array_equal(encode(views)[5], encode(views[5]))
    for each in (tables, package.batch_from_view(views[0], num_tables=8, seed=0)):
        assert each.step(agent.act(each.views())).seat.shape == (8,)


def test_hands_are_given_as_names_or_as_numbers():
    env = stop_the_bus.env(2)
    hands = [["AS", "AH", "AC"], ["7D", "8D", "KC"]]
    env.reset(seed=0, options={"hands": hands, "table": ["AD", "9D", "4S"], "dealer": 1})
    for given in ([["2C", "2D", "3C"]], np.array([[0, 1, 4]])):
        tables = stop_the_bus.batch_from_view(view_of(env), hands={1: given})
        tables.step([0])
        assert tables.views()[0].hand == ("2C", "2D", "3C")


def test_recurrent_policies_and_agents_on_batches_play_in_a_line_up(game):
    def choose(observations, masks, state):
        return masks.argmax(axis=1), state + 1

    class OnBatches:
        def act_batch(self, views):
            return views.action_mask.argmax(axis=1)

    recurrent = from_policy(choose, game, encoder="events", initial_state=np.zeros(64, np.float32))
    first, second = (
        benchmark(game, agent, against=[[SCRIPTED[game], "random"]], games=6).results[0]
        for agent in (recurrent, OnBatches())
    )
    assert (first.wins, first.lengths) == (second.wins, second.lengths)
    assert first.lineup == (SCRIPTED[game], "random")


def test_a_tournament_says_which_pairs_differ():
    (pair,) = tournament("stop_the_bus", ["random", "greedy"], 2, games=100).comparisons
    assert (pair.first, pair.second, pair.differ) == ("greedy", "random", True)
    assert 0 < pair.ci95[0] <= pair.difference <= pair.ci95[1] and pair.p_value < 0.05
