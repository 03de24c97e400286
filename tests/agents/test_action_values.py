"""What `action_values` says of each action is what playing it out gives."""

import numpy as np
import pytest

from helpers import random_actions, view_of
from kortspel import KortspelError, stop_the_bus
from kortspel.stop_the_bus.state import AND_STOP
from kortspel_agents import load

BUS = "stop_the_bus"


def some_views(package, players=3):
    tables, rng = package.batch(6, num_players=players), np.random.default_rng(0)
    step = tables.reset(seed=0)
    for _ in range(4):
        step = tables.step(random_actions(step.action_mask, rng))
    return tables.views()


@pytest.mark.parametrize("budget", [1, 20])
def test_every_legal_action_has_a_value_and_no_other(game, package, budget):
    views, agent = some_views(package), load(f"pretrained+search:{budget}", game, 0)
    values, errors = agent.action_values(views)
    for found in (values, errors):
        assert (np.isfinite(found) == views.action_mask).all() and not np.isinf(found).any()
    assert np.nanmin(errors) >= 0 and np.nanmax(errors) > 0
    assert [each.shape for each in agent.action_values(views[0])] == [values.shape[1:]] * 2
    assert [each.shape for each in agent.action_values(views[:0])] == [(0, values.shape[1])] * 2


def test_the_errors_cover_the_spread_between_seeds(game, package):
    views = some_views(package, 2)
    found = [load("pretrained+search:24", game, seed).action_values(views) for seed in range(12)]
    values, errors = map(np.array, zip(*found, strict=True))
    legal = views.action_mask == 1
    spread = values.var(axis=0, ddof=1)[legal].mean() ** 0.5
    assert 0.5 < spread / (errors[:, legal] ** 2).mean() ** 0.5 < 1.2


def test_a_sure_win_is_worth_one_whatever_the_hidden_cards():
    found = []
    for hidden in (["3H", "5S", "8D"], ["KS", "KH", "KD"]):
        env = stop_the_bus.env(2)
        hands = [["2H", "AC", "AD"], hidden]
        env.reset(0, {"hands": hands, "table": ["4C", "9S", "AS"], "dealer": 1})
        found.append(load("pretrained+search:50", BUS, 0).action_values(view_of(env)))
    np.testing.assert_equal(*found)
    values, errors = found[0]
    assert (values[AND_STOP + 2], errors[AND_STOP + 2]) == (1, 0)
    assert values[AND_STOP + 3] < 0


def test_an_agent_without_search_says_how_to_get_them(game, package):
    with pytest.raises(KortspelError, match=r'pretrained gives no action values.*"\+search"'):
        load("pretrained", game).action_values(some_views(package))
