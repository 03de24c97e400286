"""Each numbered rule, in a worked position."""

from collections import Counter

import pytest

from helpers import view_of
from kortspel import stop_the_bus

STOP, KEEP = 9, 18
SWAPS = tuple(range(9))


def table(*hands, middle="4S 9D AD", tokens=None, **rules):
    """Seat 0 is first to play."""
    env = stop_the_bus.env(num_players=len(hands), on_illegal="raise", **rules)
    position = {"hands": [hand.split() for hand in hands], "table": middle.split()}
    env.reset(seed=0, options=position | {"dealer": len(hands) - 1, "tokens": tokens})
    return env


def play(env, *actions):
    for action in actions:
        env.step(action)
    return view_of(env)


def test_rule_1_any_seat_may_deal_first_and_all_start_with_their_tokens():
    env, dealers = stop_the_bus.env(tokens=5), Counter()
    for seed in range(2000):
        env.reset(seed=seed)
        dealers[view_of(env).dealer] += 1
    assert view_of(env).tokens == (5, 5, 5, 5)
    assert all(430 < dealers[seat] < 570 for seat in range(4))


def test_rule_1_the_deal_moves_left_past_whoever_is_out():
    env = table("2C 3D 7H", "KC KD KH", "QC QD QH", tokens=[1, 2, 2], stand_pat=True)
    view = play(env, KEEP, KEEP, KEEP)
    assert (view.tokens, view.dealer, view.to_act) == ((0, 2, 2), 1, 2)
    assert env.view("player_0").hand == ()


def test_rule_2_three_cards_each_three_open_and_play_goes_left_from_the_dealer():
    env = stop_the_bus.env(num_players=16)
    env.reset(seed=1, options={"dealer": 15})
    hands = [card for agent in env.agents for card in env.view(agent).hand]
    assert len({*hands, *view_of(env).table}) == 51
    assert [view_of(env).seat, play(env, 0).seat, play(env, 0).seat] == [0, 1, 2]


def test_rule_2_every_card_is_as_likely_anywhere():
    tables = stop_the_bus.batch(20_000, num_players=2, encoder="table")
    seen = tables.reset(seed=0).observation
    for part in ("hand", "table"):
        shares = seen[:, tables.observation_layout[part]].mean(axis=0)
        assert shares == pytest.approx([3 / 52] * 52, abs=0.007)


def test_rule_3_a_swap_is_by_slot_and_in_plain_sight():
    env = table("AS AH 2C", "7D 8D KC")
    view = play(env, 3 * 0 + 2)
    assert env.view("player_0").hand == ("AD", "AH", "AS")
    assert (view.table, view.known, view.turns) == (("2C", "4S", "9D"), (("AD",), ()), 1)
    assert play(env, 8, 0).known == (("2C",), ("9D",))


def test_rule_4_only_a_first_turn_may_stop_without_a_swap():
    env = table("AS AH 2C", "7D 8D KC")
    assert view_of(env).legal_actions == tuple(range(19))
    assert play(env, 0).legal_actions == tuple(range(19))
    assert play(env, 0).legal_actions == tuple(range(18))


def test_rule_5_after_a_stop_the_others_must_swap_once_even_if_it_spoils_the_hand():
    env = table("AS AH 2C", "5D 6D 7D", "KC KD KH", middle="2S 9C JH")
    view = play(env, KEEP)
    assert (view.stopper, view.legal_actions) == (0, SWAPS)
    assert play(env, 0).to_act == 2
    assert play(env, 0).tokens == (3, 2, 3)


def test_rule_5_stand_pat_keeps_the_hand():
    env = table("AS AH 2C", "5D 6D 7D", stand_pat=True)
    assert play(env, KEEP).legal_actions == (*SWAPS, KEEP)
    assert play(env, KEEP).tokens == (2, 3)


def test_rule_6_the_showdown_comes_when_the_turns_run_out():
    env = table("AS AH 2C", "3D 7H KC", max_turns=1)
    view = play(env, 2, 0)
    assert (view.tokens, view.turns) == ((3, 2), 0)


def test_rule_6_a_stop_on_the_last_turn_still_gives_the_others_theirs():
    env = table("AS AH 2C", "3D 7H KC", max_turns=1)
    view = play(env, 2, STOP)
    assert (view.tokens, view.to_act, view.stopper) == ((3, 3), 0, 1)
    assert play(env, 0).tokens == (3, 2)


def test_rule_7_all_who_tie_for_worst_lose_and_suits_break_no_tie():
    env = table("2C 5D 7H", "2S 5H 7C", "KC KD KH", tokens=[1, 1, 1], stand_pat=True)
    play(env, KEEP, KEEP, KEEP)
    assert (env.result.winner, env.result.payoffs) == (2, (-0.5, -0.5, 1))


@pytest.mark.parametrize(
    ("before", "after"), [([1, 1], (1, 1)), ([1, 2], (0, 1)), ([2, 2], (1, 1))]
)
def test_rule_7_nobody_loses_if_that_would_leave_nobody(before, after):
    env = table("2C 5D 7H", "2S 5H 7C", tokens=before, stand_pat=True)
    assert play(env, KEEP, KEEP).tokens == after


def test_shaped_rewards_pay_a_head_start_first_and_then_each_change_of_share():
    env = table("2C 5D 7H", "KC KD KH", tokens=[3, 1], stand_pat=True, reward="shaped")
    play(env, KEEP)
    assert env.rewards == {"player_0": 0.5, "player_1": -0.5}
    play(env, KEEP)
    assert env.rewards == pytest.approx({"player_0": -1 / 6, "player_1": 1 / 6})


def test_a_round_is_dealt_the_same_however_the_last_was_played():
    first, second = (table("AS AH 2C", "7D 8D KC") for _ in range(2))
    assert play(first, KEEP, 0).hand == play(second, 3, 4, STOP, 1).hand
