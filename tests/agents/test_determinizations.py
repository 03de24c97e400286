"""What a search deals fits what happened, and what it infers is what the moves imply."""

from itertools import combinations

import numpy as np
import pytest

from helpers import random_moves, view_of
from kortspel import banka_baver, stop_the_bus
from kortspel.cards import ALL_CARDS, NAMES
from kortspel.engine.game import get_game
from kortspel.engine.views import ViewBatch
from kortspel_agents import load
from kortspel_agents.agent import Turns
from kortspel_agents.games.banka_baver.search import (
    WAITED_OR_POUNCED,
    BankaSearch,
    as_asked,
    choices_seen,
)
from kortspel_agents.games.stop_the_bus.beliefs import BusBeliefs, moves_made, rewind
from kortspel_agents.games.stop_the_bus.search import BusSearch
from kortspel_agents.loading import resolve
from kortspel_agents.search.determinizations import Determinizations
from kortspel_agents.search.playouts import Sampler, even_places

BUS, BANKA = get_game("stop_the_bus"), get_game("banka_baver")
FIRST = np.zeros(1, np.intp)


def turn_of(view, game):
    return Turns(ViewBatch.of(view, game), np.array([7]))


def in_full(view):
    return view, view.events, getattr(view, "history", None)


@pytest.mark.parametrize(("players", "rules"), [(2, {}), (4, {"tokens": 1, "stand_pat": True})])
@pytest.mark.parametrize("rounds_before", [0, 1])
def test_a_round_replayed_with_the_true_hands_shows_each_seat_what_it_saw(
    players, rules, rounds_before
):
    env, replayed = stop_the_bus.env(players, **rules), 0
    for seed in range(3):
        env.reset(seed=seed)
        happened = []
        for view, action in random_moves(env, seed):
            hands = env._core.tables.states["hands"][:, :players].astype(np.int64)
            hands = (1 << hands).sum(axis=2) * (np.array(view.tokens) > 0)
            games = Determinizations.from_views(ViewBatch.of(view, BUS), FIRST)
            ends = rewind(games, hands, FIRST + rounds_before)
            while games.public("num_events")[0] < ends[0]:
                made = moves_made(games, FIRST, ends)
                seen = in_full(games.turns(FIRST).views[0])
                assert (seen, made[0]) == happened[games.public("moves")[0]]
                games.move(FIRST, made)
                replayed += 1
            happened.append((in_full(view), action))
    assert replayed > 30


def drawn_for(view, target, deals=2000):
    search = BusSearch(resolve("pretrained", BUS), target, 256)
    numbers = np.arange(deals)
    return BusBeliefs(search, turn_of(view, BUS), 1000, ALL_CARDS).deal(
        0 * numbers, numbers, numbers
    )


def test_the_hands_drawn_are_just_those_with_which_the_target_would_have_moved_so():
    env, greedy = stop_the_bus.env(2), load("greedy", "stop_the_bus")
    position = {"hands": [["2C", "5D", "9H"], ["3S", "8C", "QH"]], "table": ["4S", "7C", "KD"]}
    env.reset(seed=0, options=position | {"dealer": 0})
    env.step(greedy.act(view_of(env)))
    view = view_of(env)
    given, taken = view.events[-1].cards

    fitting = set()
    placed = {*view.hand, *view.table, taken}
    for others in combinations([card for card in NAMES if card not in placed], 2):
        env.reset(options=position | {"hands": [view.hand, [given, *others]], "dealer": 0})
        env.step(greedy.act(view_of(env)))
        if view_of(env).events == view.events:
            fitting.add(frozenset([taken, *others]))
    deals, _ = drawn_for(view, resolve("greedy", BUS))
    drawn = [frozenset(NAMES[card] for card in hand) for hand in deals.states["hands"][:, 1]]
    assert 20 < len(fitting) < 500
    assert fitting <= set(drawn)
    assert np.mean([hand in fitting for hand in drawn]) > 0.995


@pytest.mark.parametrize("players", [3, 16])
def test_no_card_is_dealt_twice_and_the_viewer_sees_what_it_saw(players):
    env = stop_the_bus.env(players)
    env.reset(seed=0)
    for _ in range(players + 1):
        env.step(4)
    view = view_of(env)
    deals, _ = drawn_for(view, None, deals=200)
    cards = np.hstack([deals.states["hands"][:, :players].reshape(200, -1), deals.public("table")])
    assert {len(set(row)) for row in cards.tolist()} == {3 * players + 3}
    assert all(in_full(each) == in_full(view) for each in deals.turns(np.arange(200)).views)


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
@pytest.mark.parametrize(
    ("number", "opponent"), list(enumerate(["pretrained", "greedy", "random"]))
)
def test_a_few_rounds_tell_which_model_a_opponent_is(number, opponent):
    shares, env = [], stop_the_bus.env(2, tokens=9)
    agents = [load(name, "stop_the_bus", 0) for name in ("pretrained", opponent)]
    for seed in range(6):
        env.reset(seed=seed)
        while sum((view := view_of(env)).tokens) > 12 or view.seat:
            env.step(agents[view.seat].act(view))
        shares.append(np.mean(drawn_for(view, None, deals=100)[1][:, 1] == number))
    assert np.mean(shares) > 0.7


@pytest.mark.parametrize("players", [2, 5])
def test_a_window_is_shown_to_each_seat_as_it_was_and_its_choices_are_read_back(players):
    env, windows, compared = banka_baver.env(players, early_rate=0.3), {}, 0
    env.reset(seed=0)
    for view, action in random_moves(env, 0, limit=150):
        windows.setdefault(view.cards_laid, {})[view.seat] = view, action
    for last, window in zip(windows.values(), list(windows.values())[1:-1], strict=False):
        for view, _ in (window[seat] for seat in window.keys() & last.keys()):
            seen = choices_seen(ViewBatch.of(view, BANKA))[0]
            for seat, (_, action) in last.items():
                assert seen[seat] == action or (seen[seat] == WAITED_OR_POUNCED and action != 1)
            for seat in window.keys() & last.keys():
                (asked,) = as_asked(ViewBatch.of(view, BANKA), FIRST + seat)
                assert asked._core.record == window[seat][0]._core.record
                compared += 1
    assert compared > 100


def test_the_choices_seen_tell_which_model_each_opponent_is():
    opponents = ["pretrained", "counter", "random"]
    search = BankaSearch(resolve("pretrained", BANKA), None, 1)
    agents = [load(name, "banka_baver", 0) for name in ["pretrained", *opponents]]
    env, found = banka_baver.env(4), []
    for seed in range(4):
        env.reset(seed=seed)
        while (view := view_of(env)).cards_laid < 60 and not view.out[0]:
            if view.seat == 0:
                weights = search._weigh_models(agents[0]._turns(view))
            env.step(agents[view.seat].act(view))
        likeliest = [search.models[best].name for best in weights[0, 1:].argmax(axis=1)]
        found.append(np.equal(likeliest, opponents))
    assert np.mean(found, axis=0).min() >= 0.75


def test_a_lottery_keeps_to_its_weights_more_closely_than_chance_and_seats_are_independent():
    weights = np.array([0.5, 0, 0.2, 0.3])
    with np.errstate(divide="ignore"):
        sampler = Sampler(np.log(np.tile(weights, (2, 2, 1))))
    numbers = np.arange(1000)
    first, second = (
        sampler.draw(1 + 0 * numbers, seat, even_places(np.array([3]), seat, numbers))
        for seat in range(2)
    )
    np.testing.assert_allclose(np.bincount(first) / 1000, weights, atol=0.004)
    both = np.bincount(4 * first + second, minlength=16) / 1000
    np.testing.assert_allclose(both, np.outer(weights, weights).ravel(), atol=0.015)
