"""A seat's events tell the whole game, and nothing that is hidden."""

import copy
import pickle
from itertools import product

import numpy as np
import pytest

from event_readers import READERS
from helpers import play_out, random_moves, stacks_starting, view_of
from kortspel import Event, banka_baver, stop_the_bus
from kortspel.cards import NAMES

HOUSE_RULES = {
    "stop_the_bus": [
        {"tokens": tokens, "stand_pat": stand_pat, "max_turns": max_turns}
        for tokens, stand_pat, max_turns in product((1, 2), (False, True), (1, 20))
    ],
    "banka_baver": [
        {"pounce": False},
        {"reaction_ms": 0, "max_cards": 30},
        *(
            {"early_rate": rate, "early_penalty": penalty}
            for rate, penalty in product((0.0, 0.3, 1.0), ("turn", "card"))
        ),
    ],
}
every_size = pytest.mark.parametrize("players", range(2, 17))


def told(events):
    return [(event.kind, event.seat, *event.cards) for event in events]


@every_size
def test_each_seats_events_join_up_to_the_whole_game(game, package, players):
    for seed, rules in enumerate(HOUSE_RULES[game]):
        env = package.env(players, **rules)
        env.reset(seed=seed)
        whole, joined = [], [[] for _ in range(players)]
        for view, _ in random_moves(env, seed, limit=300):
            whole += env._core.last_events()
            joined[view.seat] += view.events
            assert joined[view.seat] == whole
        whole += env._core.last_events()
        for seat, agent in enumerate(env.possible_agents):
            rest, missed = list(env.view(agent).events), []
            if rest and rest[0].kind == "gap":
                assert Event("out", seat) in whole
                missed = whole[len(joined[seat]) :][: rest.pop(0).amount]
            assert joined[seat] + missed + rest == whole


@every_size
@pytest.mark.slow
def test_a_reader_of_events_observations_rebuilds_cards_v1(game, package, players):
    cards_v1 = package.encoder("cards-v1")
    for seed, rules in enumerate(HOUSE_RULES[game]):
        env = package.env(players, encoder="events", **rules)
        env.reset(seed=seed)
        readers = [READERS[game](env.observation_layout) for _ in range(players)]
        goes_far = seed == players % len(HOUSE_RULES[game])  # each set of rules at some size
        for view, _ in random_moves(env, seed, limit=1000 if goes_far else 100):
            observation = env.last()[0]["observation"]
            expected = cards_v1(view)
            assert observation.min() >= 0 and max(observation.max(), expected.max()) <= 1
            assert np.array_equal(readers[view.seat].read(observation), expected)


@every_size
def test_games_that_differ_only_in_hidden_cards_look_the_same(game, package, players):
    """Two deals around one view go on alike until a card is shown that differs."""
    encoders = [package.encoder(name) for name in ("features", "features-v1", "cards-v1", "events")]
    compared = 0
    for seed, rules in enumerate(HOUSE_RULES[game]):
        env = package.env(players, **rules)
        env.reset(seed=seed)
        play_out(env, seed, limit=1 if game == "stop_the_bus" else 3 * players)
        if env.result:
            continue
        agent = env.agent_selection
        twin = package.from_view(env.view(agent), seed=seed)
        twin._core.state.seed = env._core.state.seed  # the same races and later rounds
        if game == "stop_the_bus":
            twin._core.state.rounds = env._core.state.rounds
        else:
            for secret in ("slapping", "pouncing"):
                setattr(twin._core.state, secret, getattr(env._core.state, secret))
        for _, action in random_moves(env, seed, limit=4 * players):
            mine, theirs = env.view(agent), twin.view(agent)
            if any(a.cards != b.cards for a, b in zip(mine.events, theirs.events, strict=False)):
                break
            assert mine.events == theirs.events
            assert all(np.array_equal(encode(mine), encode(theirs)) for encode in encoders)
            compared += not np.array_equal(env.state(), twin.state())
            twin.step(action)
    assert compared >= 4


def test_a_round_of_stop_the_bus_is_told_move_by_move():
    env = stop_the_bus.env(2)
    hands = [["2C", "AH", "AS"], ["7D", "8D", "KC"]]
    env.reset(seed=0, options={"hands": hands, "table": ["4S", "9D", "AD"], "dealer": 1})
    start = [("deal", 1), ("turn_up", 1, "4S", "9D", "AD")]
    assert told(view_of(env).events) == start
    env.step(9 + 2)
    first = [("swap", 0, "2C", "AD"), ("stop", 0)]
    assert told(view_of(env).events) == told(view_of(env).history) == start + first
    env.step(3 * 2 + 2)
    view = env.view("player_0")
    new_round = [("deal", 0), ("turn_up", 0, *view.table)]
    showdown = [("show", 0, "AD", "AH", "AS"), ("show", 1, "7D", "8D", "9D"), ("lose_token", 1)]
    assert told(view.events) == [*first, ("swap", 1, "KC", "9D"), *showdown, *new_round]
    assert told(view.history) == new_round
    env.step(18)
    assert told(view_of(env).events[-2:]) == [("keep", 1), ("stop", 1)]


def test_history_keeps_the_end_of_a_round_that_outgrows_the_log():
    env = stop_the_bus.env(2, max_turns=1000)
    env.reset(seed=0)
    for _ in range(200):
        env.step(4)
    gap, *moves = view_of(env).history
    assert (gap.kind, gap.amount) == ("gap", 202 - 128)
    assert [move.kind for move in moves] == ["swap"] * 128
    assert moves[-2:] == list(view_of(env).events)


def test_a_penalty_card_stays_face_down_and_an_open_window_silent():
    env = banka_baver.env(2)
    env.reset(seed=0, options=stacks_starting("5C 9H", "6C JD", pile="2D"))
    before = env.view("player_1").events
    assert told(before) == [("turn_up", 0, "2D"), ("lay", 0, "5C")]
    env.step(0)
    assert env.view("player_1").events == before
    env.step(1)
    after = view_of(env).events
    assert told(after) == [("wrong_slap", 1), ("penalty", 1), ("lay", 1, "JD"), ("claim", 1)]
    assert after[-1].amount == 1


def test_a_barred_seat_is_told_of_the_whole_pile_that_it_sat_out():
    plain = [card for card in NAMES if card[0] not in "JQKA"]
    courts = [card for card in NAMES if card not in plain]
    by_suit = sorted(plain, key=lambda card: card[1])
    stacks = [by_suit[:1], by_suit[1::2] + courts[:8], by_suit[2::2] + courts[8:]]
    env = banka_baver.env(3, early_rate=1.0)
    env.reset(seed=0, options={"stacks": stacks, "first": 0})
    env.step(1)  # with no card left to pay
    while not env.view("player_0").piles_taken:
        env.step(view_of(env).legal_actions[-1] // 2 * 2)  # pounce, too early, or wait
    view = env.view("player_0")
    assert len(view.events) > 128
    assert told(view.events[:2]) == [("wrong_slap", 0), ("barred", 0)]
    assert sum(event.kind == "lay" for event in view.events) == view.cards_laid - 1


def test_the_events_encoder_says_when_it_has_a_gap():
    env = stop_the_bus.env(16, tokens=2)
    env.reset(seed=0)
    play_out(env, 0)
    encode = stop_the_bus.encoder("events")
    views = [env.view(agent) for agent in env.possible_agents]
    gaps = [view.events[0].kind == "gap" for view in views]
    assert [encode(view)[encode.layout["gap"]].item() for view in views] == gaps
    assert any(gaps) and not all(gaps)


def test_the_events_encoder_holds_nothing_older():
    encode, seen = banka_baver.encoder("events"), set()
    for pile in ("2D 9D", "8D 3H"):
        env = banka_baver.env(2)
        env.reset(options=stacks_starting("5C", "6C", pile=pile))
        env.step(0), env.step(0)
        seen.add(encode(view_of(env)).tobytes())
    assert len(seen) == 1


def test_copies_pickles_and_games_made_from_a_view_keep_the_past(package):
    env = package.env(3)
    env.reset(seed=2)
    play_out(env, 2, limit=14)
    view = view_of(env)
    others = (
        pickle.loads(pickle.dumps(view)),
        view_of(pickle.loads(pickle.dumps(env))),
        view_of(copy.deepcopy(env)),
        view_of(package.from_view(view)),
        package.batch_from_view(view, 3).views()[2],
    )
    for other in others:
        assert other.events == view.events != ()
        assert getattr(other, "history", None) == getattr(view, "history", None)


def test_every_interface_tells_the_same_events(game, package):
    import gymnasium

    env, tables = package.env(2), package.batch(3, num_players=2)
    env.reset(seed=4), tables.reset(seed=4)
    for view, action in random_moves(env, 0, limit=30):
        views = tables.views()
        assert views[0].events == view.events
        tables.step([action, *views.action_mask[1:].argmax(axis=1)])

    name = game.title().replace("_", "")
    one_seat = gymnasium.make(f"kortspel/{name}-v0", num_players=2, seat=0).unwrapped
    one_seat.reset(seed=4), env.reset(seed=4)
    opening = env.view("player_0").events
    assert one_seat.view().events[: len(opening)] == opening


def test_the_parallel_env_tells_each_window_once():
    env, aec = banka_baver.parallel_env(3), banka_baver.env(3)
    env.reset(seed=1), aec.reset(seed=1)
    for _ in range(20):
        views = {agent: env.view(agent) for agent in env.agents}
        for _ in range(3):
            assert views[aec.agent_selection].events == view_of(aec).events
            aec.step(0)
        env.step(dict.fromkeys(env.agents, 0))


def test_views_of_one_position_are_equal_whatever_led_to_it(package):
    env = package.env()
    env.reset(seed=0)
    view = view_of(env)
    env._core.state.seen.num_events = 0
    assert view_of(env).events == () != view.events
    assert {view: "found"}[view_of(env)] == "found"


def test_a_table_takes_no_more_memory_as_its_game_goes_on(package):
    tables = package.batch(4)
    tables.reset(seed=0)

    def size_after(steps):
        for _ in range(steps):
            tables.step(np.zeros(4, int))
        return len(pickle.dumps(tables)), len(pickle.dumps(tables.views()[0]))

    assert size_after(1) == pytest.approx(size_after(2000), abs=8)
