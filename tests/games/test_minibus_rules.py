"""Minibus, by the numbers of its rules in docs/games/minibus.md."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from helpers import play_out, random_moves, view_of
from kortspel import KortspelError, minibus
from kortspel.cards import NAMES
from kortspel.stop_the_bus.ranking import strength

STOP, KEEP = 9, 18
ENCODERS = ["features", "cards", "table", "cards-v1", "events"]


def dealt(first, second, table, seed=0, **options):
    env = minibus.env(**options)
    env.reset(seed, {"hands": [first.split(), second.split()], "table": table.split(), "dealer": 1})
    return env


def hands(env):
    return [" ".join(NAMES[card] for card in hand) for hand in true_hands(env)]


def true_hands(env):
    return env._core.tables.states[0]["hands"][:2]


@pytest.mark.parametrize(
    ("rules", "ranks", "suits"),
    [
        ({}, "JQKA", "CDH"),
        ({"ranks": 5, "suits": 2}, "TJQKA", "CD"),
        ({"ranks": 3, "suits": 4}, "QKA", "CDHS"),
    ],
)
def test_1_2_every_card_of_the_deck_is_dealt_evenly_and_either_seat_deals(rules, ranks, suits):
    tables = minibus.batch(3000, **rules)
    tables.reset(seed=0)
    views = list(tables.views())
    for place in ("hand", "table"):
        counts = Counter(card for view in views for card in getattr(view, place))
        assert set(counts) == set(map("".join, product(ranks, suits)))
        assert all(n == pytest.approx(9000 / len(counts), rel=0.13) for n in counts.values())
    assert all(view.seat != view.dealer and not {*view.hand} & {*view.table} for view in views)
    assert np.mean([view.dealer for view in views]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"ranks": 3}, "9 cards"),
        ({"ranks": 14}, "ranks"),
        ({"suits": 1, "ranks": 13}, "suits"),
        ({"num_players": 3}, "seats 2 players"),
        ({"tokens": 2}, "tokens"),
    ],
)
def test_1_a_bad_option_is_named(options, named):
    with pytest.raises(KortspelError, match=named):
        minibus.env(**options)


def test_1_a_position_must_be_of_the_deck():
    with pytest.raises(KortspelError, match="holds AS"):
        dealt("JC QC AS", "JD QD KD", "JH QH KH")


def test_3_two_free_turns_and_then_the_first_player_must_stop():
    env, offered = dealt("JC QC KC", "JD QD KD", "JH QH KH"), []
    for action in (0, 0, STOP):
        offered.append((view_of(env).seat, list(view_of(env).legal_actions)))
        env.step(action)
    assert offered == [(0, [*range(19)]), (1, [*range(19)]), (0, [*range(9, 18)])]
    assert env.result


def test_4_the_last_swap_is_made_even_if_it_spoils_the_hand():
    env = dealt("JC QD KC", "AC AD AH", "JD JH QH")
    env.step(KEEP)
    assert hands(env) == ["JC QD KC", "QH AD AH"]
    assert env.result.winner == 0


def test_4_of_equal_swaps_the_lowest_action_is_made():
    env = dealt("QC QD KC", "JC AC AD", "KD KH JD")
    env.step(KEEP)
    assert hands(env)[1] == "KD AC AD"


def test_5_a_tie_is_settled_by_a_fair_lot():
    winners = []
    for seed in range(400):
        env = dealt("JC QD KH", "JD QH AC", "KC JH QC", seed)
        env.step(KEEP)
        assert hands(env) == ["JC QD KH", "QH KC AC"]
        assert env.result.winner == 1
        env = dealt("QC KD AH", "JD QH AC", "KC JH JC", seed)
        env.step(KEEP)
        winners.append(env.result.winner)
        assert sorted(env.rewards.values()) == [-1, 1]
    assert np.mean(winners) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("reward", ["win", "shaped"])
@pytest.mark.parametrize("rules", [{}, {"ranks": 13, "suits": 4}])
def test_5_the_stronger_hand_wins_one_from_the_other(rules, reward):
    env = minibus.env(reward=reward, **rules)
    for seed in range(200):
        env.reset(seed=seed)
        assert 1 <= len(play_out(env, seed)) <= 3
        winner, strengths = env.result.winner, [strength(*h.tolist()) for h in true_hands(env)]
        assert strengths[winner] == max(strengths)
        assert env.rewards == {f"player_{winner}": 1, f"player_{1 - winner}": -1}


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_opponents_unknown_cards_change_nothing_for_a_seat(encoder):
    env, changed = minibus.env(ranks=6, encoder=encoder), 0
    for seed in range(40):
        env.reset(seed=seed)
        for view, _ in random_moves(env, seed):
            other = minibus.from_view(view, seed, encoder=encoder)
            assert view_of(other) == view and view_of(other).history == view.history
            assert view_of(other)._core.record == view._core.record
            assert np.array_equal(other.last()[0]["observation"], env.last()[0]["observation"])
            assert all(
                card[0] in "9TJQKA" and card[1] != "S" for card in " ".join(hands(other)).split()
            )
            changed += hands(other) != hands(env)
    assert changed > 40


def test_the_default_encoder_tells_apart_whatever_a_player_can():
    tables, rng, met = minibus.batch(4000, ranks=5, suits=2), np.random.default_rng(0), {}
    step = tables.reset(seed=0)
    for _ in range(6):
        for view, observation in zip(tables.views(), step.observation, strict=True):
            known = view.seat, view.hand, view.table, view.history
            assert met.setdefault(observation.tobytes(), known) == known
        step = tables.step(np.where(step.action_mask[:, 0], rng.integers(3, size=4000), STOP))
    assert len(met) > 15_000
