"""Nothing that a seat cannot know reaches it, and the present is all in `cards`."""

import copy

import numpy as np
import pytest

from helpers import play_out, random_moves, stacks_starting, view_of
from kortspel import banka_baver, stop_the_bus
from kortspel.banka_baver.encoders.features import FORECAST
from kortspel.cards import NAMES, UNKNOWN
from kortspel.engine.game import get_game
from kortspel.engine.view import facts
from kortspel.engine.views import ViewBatch
from kortspel_agents.lineup import CALLER, Lineup
from kortspel_agents.loading import resolve
from kortspel_agents.policies.searching import Searching

ENCODERS = ["features", "features-v1", "cards", "table", "cards-v1", "events", "compact"]


def change_secrets(game, env, seat, rng):
    """Changes, by hand, what `seat` cannot know."""
    state = env._core.tables.states[0]
    seen = state["seen"]
    state["seed"] += 1
    if game == "banka_baver":
        unshown = seen["face"] == UNKNOWN
        state["deck"][unshown] = rng.permutation(state["deck"][unshown])
        state["slapping"], state["pouncing"] = rng.integers(4, size=2)
        return
    hands = state["hands"][: seen["num_players"]]
    hidden = (seen["known"][: len(hands), None] >> hands & 1) == 0
    hidden[seat] = False
    free = sorted(set(range(52)) - {*hands[~hidden], *seen["table"]})
    hands[hidden] = rng.permutation(free)[: hidden.sum()]
    hands.sort()


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("players", [2, 5])
def test_changing_what_a_seat_cannot_know_changes_nothing_for_it(game, package, encoder, players):
    env, rng, differences = package.env(players, encoder=encoder), np.random.default_rng(0), 0

    def compare():
        seat = int(rng.integers(players))
        agent, truth = f"player_{seat}", env._core.tables.states.copy()

        def told():
            seen = env.observe(agent)
            view = env.view(agent)
            return (
                [part.tobytes() for part in seen.values()],
                dict(env.infos[agent]),
                view,
                view._core.record,
                view.describe(),
                view.action_names(),
                package.encoder("features-v2")(view).tobytes() if game == "stop_the_bus" else None,
            )

        before, whole = told(), env.state()
        change_secrets(game, env, seat, rng)
        assert told() == before
        changed = not np.array_equal(env.state(), whole)
        env._core.tables.states[:] = truth
        return changed

    for seed in range(3):
        env.reset(seed=seed)
        differences += sum(compare() for _ in random_moves(env, seed, limit=150))
        compare()
    assert differences > 20


@pytest.mark.parametrize("encoder", ENCODERS)
def test_earlier_choices_in_a_window_are_not_seen(encoder):
    told = set()
    for action in range(3):
        env = banka_baver.env(encoder=encoder, reward="shaped")
        env.reset(seed=0)
        env.step(action)
        seen, reward, *_ = env.last()
        told.add(
            (seen["observation"].tobytes(), seen["action_mask"].tobytes(), reward, view_of(env))
        )
    assert len(told) == 1


@pytest.mark.parametrize("knows_its_opponent", [False, True])
@pytest.mark.parametrize("players", [2, 4])
def test_a_search_imagines_and_chooses_the_same_whatever_the_secrets(
    game, package, players, knows_its_opponent
):
    policy, opponent = (resolve("pretrained", get_game(game)) for _ in range(2))
    search = Searching(policy, 4, "search", opponent if knows_its_opponent else None)
    env, rng, imagined, searches = package.env(players), np.random.default_rng(0), [], 0
    for agent in (policy, opponent):
        agent._run = lambda views, *more, run=agent._run, **named: (
            imagined.append([(v, v.events) for v in views]) or run(views, *more, **named)
        )

    def searched(seat):
        """As the arena seats it, at the real table."""
        lineup, before = Lineup(tables, [search.fresh_copy()]), tables.states.copy()
        lineup.seated[:], choices = CALLER, []
        lineup.seated[0, seat] = 0
        imagined.clear()
        ask = lineup._ask

        def ask_once(*turn):
            choices.append(ask(*turn).tolist())
            raise StopIteration

        lineup._ask = ask_once
        with pytest.raises(StopIteration):
            lineup.play(tables.all_rows)
        tables.states[:] = before
        return choices, list(imagined)

    env.reset(seed=0)
    tables = env._core.tables
    for view, _ in random_moves(env, 0, limit=8):
        truth, first = tables.states.copy(), searched(view.seat)
        change_secrets(game, env, view.seat, rng)
        tables.states["seed"] = truth["seed"]  # the agents' chance comes from it, one way
        assert searched(view.seat) == first
        searches += len(first[1]) > 3
        tables.states[:] = truth
    assert searches >= 3


CHANGES = {
    "stop_the_bus": [
        *("seat", "to_act", "dealer", "stopper", "turns", "stand_pat", "max_turns", "num_players"),
        *("starting_tokens", "hand", "table", "tokens", "known"),
    ],
    "banka_baver": [
        *("seat", "to_act", "layer", "claimant", "owed", "next_to_lay", "barred", "lost_turn"),
        *("playing", "cards_laid", "piles_taken", "max_cards", "pounce", "early_costs_card"),
        *("early_rate", "reaction_ms", "face"),
    ],
}
# The text takes these from the game's setup, which a changed record leaves as it was.
OF_THE_SETUP = {
    *("num_players", "seat", "stand_pat", "max_turns", "starting_tokens", "max_cards", "pounce"),
    *("early_costs_card", "early_rate", "reaction_ms"),
}


def test_changing_any_public_fact_changes_cards_and_the_text(game, package):
    env, encoder = package.env(3), package.encoder("cards")
    env.reset(seed=3)
    play_out(env, 0, limit=2 if game == "stop_the_bus" else 30)
    while game == "banka_baver" and not view_of(env).owed:
        env.step(0)
    view = view_of(env)
    assert all(f"{name} = {value}" in view.describe() for name, value in view.rules.items())
    for field in CHANGES[game]:
        places = {"face": 52}.get(field, min(np.size(getattr(view._record, field)), 3))
        for place in range(places):
            views = ViewBatch.of(view, get_game(game))
            values = views.records[field].reshape(-1)
            values[place] = 4 if field == "num_players" else values[place] == 0
            assert not np.array_equal(encoder.encode(views)[0], encoder(view)), (field, place)
            if field not in OF_THE_SETUP:
                assert views[0].describe() != view.describe(), (field, place)


def test_views_that_differ_never_share_a_cards_observation(package):
    env, met = package.env(3, encoder="cards"), {}
    for seed in range(10):
        env.reset(seed=seed % 2)
        for view, _ in random_moves(env, seed, limit=200):
            assert met.setdefault(env.last()[0]["observation"].tobytes(), view) == view


def test_the_table_encoder_remembers_nothing():
    encode, seen = banka_baver.encoder("table"), set()
    for pile in ("2D 9D", "8D 3H"):
        env = banka_baver.env(2)
        env.reset(options=stacks_starting("5C", "6C", pile=pile))
        seen.add(encode(view_of(env)).tobytes())
    assert len(seen) == 1
    assert "known" not in stop_the_bus.encoder("table").layout


@pytest.mark.parametrize("encoder", ENCODERS)
def test_an_encoder_has_one_shape_and_its_parts_fill_it(package, encoder):
    encode = package.encoder(encoder)
    for players in (2, 16):
        env = package.env(players, encoder=encoder)
        env.reset(seed=0)
        assert np.array_equal(encode(view_of(env)), env.last()[0]["observation"])
    parts = list(env.observation_layout.values())
    assert [0, *(part.stop for part in parts)] == [*(p.start for p in parts), *encode.space.shape]


def test_the_forecast_is_what_the_engine_then_does():
    env, checked = banka_baver.env(3, early_rate=0.5), 0
    at = env.observation_layout["forecasts"].start
    for seed in range(4):
        env.reset(seed=seed)
        for view, _ in random_moves(env, seed, limit=400):
            forecast = env.last()[0]["observation"][at : at + FORECAST.size]
            if forecast[FORECAST.at.won] or forecast[FORECAST.at.lost]:
                future = banka_baver.from_view(view, seed=0)
                while (later := view_of(future)).piles_taken == view.piles_taken:
                    owner = later.layer if later.claimant is None else later.claimant
                    laid = later.cards_laid - view.cards_laid
                    future.step(0)
                assert (owner == view.seat) == forecast[FORECAST.at.won]
                assert forecast[FORECAST.at.soon] == pytest.approx(1 / (laid + 1))
                checked += 1
    assert checked > 100


def test_a_game_made_from_a_view_fits_it_and_deals_the_rest_at_random(game, package):
    env = package.env(3)
    env.reset(seed=1)
    for view, _ in random_moves(env, 1, limit=40):
        for agent in env.agents[:2]:
            assert package.from_view(env.view(agent), seed=0).view(agent) == env.view(agent)
        assert (
            package.from_view(view, 3).state().tobytes()
            == package.from_view(view, 3).state().tobytes()
        )
    env.reset(seed=1)
    made = [package.from_view(view_of(env), seed) for seed in range(10)]
    assert len({each.state().tobytes() for each in made}) == 10
    play_out(made[0], 0)
    assert made[0].result.reason == "won"


def test_made_up_hands_hold_the_known_cards_and_any_unseen_one():
    env = stop_the_bus.env(2)
    env.reset(seed=0, options={"dealer": 0})
    env.step(0)
    view = view_of(env)
    hands = [stop_the_bus.from_view(view, seed).view("player_1").hand for seed in range(300)]
    assert all(view.known[1][0] in hand and len(set(hand)) == 3 for hand in hands)
    assert {card for hand in hands for card in hand} == set(NAMES) - {*view.hand, *view.table}


def test_a_view_is_a_read_only_snapshot(package):
    env = package.env()
    env.reset(seed=0)
    view = view_of(env)
    before = facts(view)
    play_out(env, 0, limit=9)
    assert facts(view) == before == facts(copy.deepcopy(view))
    assert all(view.rules[name] == getattr(view.rules, name) for name in view.rules)
    with pytest.raises(AttributeError):
        view.seat = 1
