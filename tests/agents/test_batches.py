"""Agents on batches of views."""

import numpy as np
import pytest
import torch

from helpers import SCRIPTED, view_of
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, load
from kortspel_train import to_torch


@pytest.fixture
def views(game, package):
    tables, agent = package.batch(300), load("random", game, seed=0)
    tables.reset(seed=0)
    for _ in range(9):
        tables.step(agent.act(tables.views()))
    return tables.views()


@pytest.mark.parametrize("name", ["random", "scripted", "search:3", "pretrained"])
def test_a_batch_gets_what_its_views_get_one_by_one(game, views, name):
    def agent():
        return load(SCRIPTED[game] if name == "scripted" else name, game, seed=5)

    one, many = agent(), agent()
    assert many.act(views).tolist() == [one.act(view) for view in views]
    chances = many.probabilities(views)
    np.testing.assert_allclose(chances, [one.probabilities(view) for view in views], atol=1e-4)
    np.testing.assert_allclose((chances * views.action_mask).sum(axis=1), 1)


def test_values_are_the_critics(game, package, views):
    agent = load("pretrained", game)
    values = agent.values(views)
    np.testing.assert_allclose(values, [agent.values(view) for view in views], atol=1e-5)
    expected = to_torch(agent)(torch.tensor(package.encoder()(views)))[1].detach().flatten()
    np.testing.assert_allclose(values, expected, atol=1e-4)
    with pytest.raises(KortspelError, match="random has no critic"):
        load("random", game).values(views)


def test_an_empty_batch_gets_empty_answers(game, views):
    agent, none = load("pretrained", game), views[views.seat < 0]
    assert agent.act(none).shape == agent.values(none).shape == (0,)
    assert agent.probabilities(none).shape == (0, views.action_mask.shape[1])


class Last:
    def act(self, view):
        return view.legal_actions[-1]


class LastOnBatches:
    def __init__(self):
        self.sizes, self.seeds = [], []

    def reset(self, seed):
        self.seeds.append(seed)

    def act_batch(self, views):
        self.sizes.append(len(views))
        masks = views.action_mask
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def test_a_users_agent_may_take_whole_batches():
    own = LastOnBatches()
    single, batched = (
        benchmark("stop_the_bus", agent, "greedy", 2, games=200).results[0]
        for agent in (Last(), own)
    )
    assert (single.wins, single.lengths) == (batched.wins, batched.lengths)
    assert max(own.sizes) == 200 and len(own.seeds) == 1
    env = stop_the_bus.env()
    env.reset(seed=0)
    assert load(own, "stop_the_bus").act(view_of(env)) == 18


def test_an_agent_for_single_views_still_takes_a_batch(game, views):
    assert load(Last(), game).act(views).tolist() == [view.legal_actions[-1] for view in views]


@pytest.mark.parametrize(
    ("answer", "message"),
    [(lambda views: [0], "one per table"), (lambda views: views.seat + 40, "not legal")],
)
def test_a_wrong_answer_for_a_batch_is_named(game, views, answer, message):
    own = type("Mine", (), {"act_batch": staticmethod(answer)})
    with pytest.raises(KortspelError, match=f"Agent Mine.*{message}"):
        load(own, game).act(views)
