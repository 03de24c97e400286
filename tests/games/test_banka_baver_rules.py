"""Each numbered rule, in a worked position, and the published games."""

from collections import Counter

import pytest

from helpers import stacks_starting, view_of
from kortspel import banka_baver
from kortspel.cards import NAMES

WAIT, SLAP, POUNCE = range(3)


def table(*tops, pile="", sizes=None, seed=0, early_rate=0, **rules):
    """Seat 0 has laid its top card."""
    env = banka_baver.env(len(tops), on_illegal="raise", early_rate=early_rate, **rules)
    env.reset(seed=seed, options=stacks_starting(*tops, pile=pile, sizes=sizes))
    return env


def window(env, slap=(), pounce=()):
    before = view_of(env).cards_laid
    while not env.result and (view := view_of(env)).cards_laid == before:
        env.step(SLAP if view.seat in slap else POUNCE if view.seat in pounce else WAIT)
    return view_of(env)


def wait(env, windows):
    return [window(env) for _ in range(windows)][-1]


def test_rule_1_leftovers_start_the_pile_and_any_seat_may_lay_first():
    env, layers = banka_baver.env(num_players=5), Counter()
    for seed in range(1500):
        env.reset(seed=seed)
        layers[view_of(env).layer] += 1
    view = view_of(env)
    assert (len(view.pile), view.cards_laid) == (3, 1)
    assert sorted(map(len, view.stacks)) == [9, 10, 10, 10, 10]
    assert all(240 < layers[seat] < 360 for seat in range(5))


@pytest.mark.parametrize(("card", "is_match"), [("5H", True), ("KH", True), ("9H", False)])
def test_rule_1_leftovers_count_for_matches(card, is_match):
    assert window(table(card, "2C", pile="5C 9C KC"), slap=[1]).piles_taken == is_match


def test_rule_1_leftovers_start_no_debt():
    view = view_of(table("2H", "3C", pile="AC"))
    assert (view.claimant, view.owed) == (None, 0)


def test_rule_2_players_lay_in_turn_passing_over_those_without_cards():
    env = table("2C 5C 8C", "3C", "4C 6C", sizes=[20, 1, 31])
    assert [window(env).layer for _ in range(4)] == [1, 2, 0, 2]


@pytest.mark.parametrize(("card", "owed"), [("JC", 1), ("QC", 2), ("KC", 3), ("AC", 4)])
def test_rule_3_and_8_a_debt_paid_in_full_wins_the_pile(card, owed):
    env = table(card, "2C 3C 4C 5C", "6C")
    assert (view_of(env).claimant, view_of(env).owed) == (0, owed)
    view = wait(env, owed)
    assert (view.layer, view.owed, view.next_to_lay, view.piles_taken) == (1, 0, None, 0)
    view = window(env)
    assert (view.piles_taken, view.layer, view.stacks[0][-owed - 1]) == (1, 0, card)


def test_rule_3_another_court_card_ends_the_debt():
    view = wait(table("AC", "2C QD", "3C"), 2)
    assert (view.claimant, view.owed, view.next_to_lay) == (1, 2, 2)


def test_rule_3_a_payer_who_runs_out_leaves_the_rest_to_the_next():
    view = wait(table("KC", "2C", "3C", sizes=[20, 1, 31]), 2)
    assert (view.layer, view.claimant, view.owed) == (2, 0, 1)


@pytest.mark.parametrize(
    ("first", "second", "is_match"),
    [
        ("2C 5D", "5C 5H", True),
        ("2C 7C", "5C 2D", True),
        ("2C 7C", "5C 5D", False),
        ("2C 5D", "5C 9H", False),
    ],
)
def test_rule_4_the_top_card_matches_its_neighbour_or_the_bottom(first, second, is_match):
    env = table(first, second)
    wait(env, 3)
    assert window(env, slap=[0]).piles_taken == is_match


def test_rule_4_one_card_is_no_match_but_a_payments_last_card_can_be():
    assert window(table("2C", "3C"), slap=[1]).piles_taken == 0
    env = table("QC", "5C 5D")
    wait(env, 2)
    assert window(env, slap=[1]).stacks[1][-3:] == ("QC", "5C", "5D")


def test_rule_5_all_are_asked_clockwise_from_the_layer():
    env, asked = table("2C", "3C", "4C"), []
    for _ in range(6):
        asked.append(view_of(env).seat)
        env.step(WAIT)
    assert asked == [0, 1, 2, 1, 2, 0]


def test_rule_5_pouncing_needs_the_option_and_a_next_card():
    assert view_of(table("2C", "3C")).legal_actions == (WAIT, SLAP, POUNCE)
    assert view_of(table("2C", "3C", pounce=False)).legal_actions == (WAIT, SLAP)
    assert window(table("JC", "3C")).legal_actions == (WAIT, SLAP)


@pytest.mark.parametrize(
    ("reaction_ms", "share"), [(350, 0.5), ([300, 400], 0.83), ([900, 0], 0.0)]
)
def test_rule_6_the_first_hand_down_takes_the_pile_and_the_slower_loses_nothing(reaction_ms, share):
    env, wins = table("2C", "3C", reaction_ms=reaction_ms), 0
    position = stacks_starting("2C 4C", "3C", pile="2D")
    for seed in range(1000):
        env.reset(seed=seed, options=position)
        view = window(env, slap=[0, 1])
        wins += view.layer == 0
        assert view.stacks[view.layer][-2:] == ("2D", "2C")
        assert not view.penalty_cards
    assert wins / 1000 == pytest.approx(share, abs=0.04)


def test_rule_6_and_10_a_wrong_slap_costs_the_top_card_unseen():
    view = window(table("2C", "JC 3C"), slap=[1])
    assert (view.penalty_cards, view.pile, view.claimant) == ((None,), ("2C", "3C"), None)


def test_rule_7_a_pounce_on_a_match_takes_the_pile_with_no_window():
    view = window(table("2C 9C", "2D"), pounce=[0])
    assert (view.cards_laid, view.pile, view.stacks[0][-2:]) == (3, ("9C",), ("2C", "2D"))


def test_rule_7_pounces_on_time_draw_lots():
    winners = Counter(
        window(table("2C", "2D", "3C", seed=s), pounce=[0, 2]).layer for s in range(200)
    )
    assert set(winners) == {0, 2}
    assert 75 < winners[0] < 125


def test_rule_7_a_pounce_on_no_match_pays_after_the_card_has_landed():
    view = window(table("2C", "3D 4D"), pounce=[0, 1])
    assert (view.pile, len(view.penalty_cards), view.to_act) == (("2C", "3D"), 2, 1)


def test_rule_7_an_early_pounce_does_not_count():
    view = window(table("2C", "2D", early_rate=1), pounce=[0])
    assert (view.piles_taken, view.lost_turn, view.penalty_cards) == (0, (True, False), ())
    view = window(table("2C", "2D", early_rate=1, early_penalty="card"), pounce=[0])
    assert (view.piles_taken, view.lost_turn, view.penalty_cards) == (0, (False, False), (None,))


def test_rule_7_early_pounces_pay_before_the_pile_is_taken():
    rules = {"early_rate": 0.5, "early_penalty": "card"}
    views = [window(table("2C", "2D", seed=seed, **rules), pounce=[0, 1]) for seed in range(40)]
    taken = [view for view in views if view.piles_taken]
    assert not any(view.penalty_cards for view in taken)
    assert {len(view.stacks[1 - view.layer]) for view in taken} == {24, 25}


def test_rule_7_pounces_lapse_when_the_pile_is_taken():
    view = window(table("2C", "3C", pile="2D"), slap=[0], pounce=[1])
    assert (view.piles_taken, view.penalty_cards, len(view.stacks[1])) == (1, (), 26)


def test_rule_8_the_owner_takes_the_pile_when_nobody_else_holds_a_card():
    env = table("2C 4C", "3C", sizes=[51, 1])
    assert window(env).next_to_lay == 0
    assert window(env).next_to_lay is None
    window(env)
    assert env.result.winner == 0


def test_rule_8_a_barred_claimant_still_takes_the_pile():
    env = table("JC", "3C", sizes=[1, 51])
    assert window(env, slap=[0]).barred == (True, False)
    view = window(env)
    assert (view.barred, view.pile, view.stacks[0]) == ((False, False), ("JC",), ("3C",))


def test_rule_8_with_all_barred_the_pile_goes_at_once():
    leftovers = " ".join(card for card in NAMES if card not in ("5H", "6H"))
    env = table("5H", "6H", pile=leftovers, sizes=[1, 1])
    window(env, pounce=[0, 1])
    assert env.result.winner == 1


def test_rule_9_and_10_penalties_go_under_first_paid_clockwise_from_the_layer():
    env = table("2C 7H 5C", "3C 8H", "5D 9H", sizes=[3, 2, 47])
    window(env)
    window(env, slap=[0, 1])
    window(env)
    view = window(env, slap=[0])
    assert view.stacks[0] == (None, "2C", "3C", "5D", "5C")
    assert (view.pile, view.out) == (("8H",), (False, True, False))
    assert (env.rewards["player_1"], env.terminations["player_1"]) == (-0.5, False)


def test_rule_9_a_player_without_cards_may_still_slap():
    env = table("2C", "2D", sizes=[1, 51])
    window(env)
    assert window(env, slap=[0]).out == (False, False)


def test_rule_10_a_barred_player_is_not_asked():
    env = table("2C", "3C", "4C", sizes=[1, 25, 26])
    window(env, slap=[0])
    asked = []
    for _ in range(4):
        asked.append(view_of(env).seat)
        env.step(WAIT)
    assert asked == [1, 2, 2, 1]


def test_rule_11_lost_turns_do_not_add_up():
    env = table("2C 6C", "3C 7C 9C", "4C 8C 5D", early_rate=1)
    window(env, pounce=[0])
    assert window(env, pounce=[0]).next_to_lay == 1
    assert [window(env).layer for _ in range(3)] == [1, 2, 0]


def test_rule_11_a_lost_turn_waits_out_a_debt_and_outlasts_the_pile():
    env = table("2C JD", "JC 3C 4C", early_rate=1)
    assert window(env, pounce=[0]).next_to_lay == 0
    view = wait(env, 3)
    assert (view.piles_taken, view.pile, view.lost_turn) == (1, ("4C",), (False, False))


@pytest.mark.parametrize(("reward", "total"), [("win", 0), ("shaped", -2 / 52)])
def test_rule_12_the_game_is_truncated_when_another_card_is_due(reward, total):
    env, earned = table("2C 4C", "3C", max_cards=3, reward=reward), 0
    for action in (SLAP, WAIT, WAIT, WAIT, WAIT, WAIT):
        assert env.result is None
        env.step(action)
        earned += env.rewards["player_0"]
    assert (env.result.reason, env.result.winner, env.result.payoffs) == ("truncated", None, (0, 0))
    assert all(env.truncations.values())
    assert not any(env.terminations.values())
    assert earned == pytest.approx(total)


def test_a_card_once_shown_stays_known_as_a_penalty_card():
    env = table("JC", "3C 4C", sizes=[1, 51])
    wait(env, 2)
    assert window(env, slap=[0]).penalty_cards == ("3C",)


def beggar_my_neighbour(a, b, **rules):
    plain = [card for card in NAMES if card[0] not in "JQKA"]
    court = {rank: [rank + suit for suit in "CDHS"] for rank in "JQKA"} | {"-": plain}
    env = banka_baver.env(num_players=2, **rules)
    stacks = [[court[sign].pop() for sign in stack] for stack in (a, b)]
    env.reset(seed=0, options={"stacks": stacks, "first": 0})
    return env


@pytest.mark.parametrize(
    ("a", "b", "cards", "piles", "winner"),
    [
        ("------------KAQ----J------", "-JQQK---K----JK--QA-A-JA--", 4791, 670, 0),
        ("---JQ---K-A----A-J-K---QK-", "-J-----------AJQA----K---Q", 5790, 805, 0),
        ("---AJ--Q---------QAKQJJ-QK", "-----A----KJ-K--------A---", 8344, 1164, 1),
    ],
    ids=["Paulhus 1999", "Kleber 1999", "Nessler 2022"],
)
def test_the_published_record_games(a, b, cards, piles, winner):
    env = beggar_my_neighbour(a, b)
    while not env.result:
        env.step(WAIT)
    view = view_of(env)
    assert (view.cards_laid, view.piles_taken, env.result.winner) == (cards, piles, winner)


def test_casellas_game_of_2024_goes_round_for_ever():
    env = beggar_my_neighbour("---K---Q-KQAJ-----AAJ--J--", "----------Q----KQ-J-----KA")
    met, cycles = {}, set()
    while not env.result:
        view = window(env)
        if not env.result and len(view.pile) == 1 and all(map(all, view.stacks)):
            heaps = (view.pile, *view.stacks)
            position = (
                view.layer,
                *("".join(c[0] if c[0] in "JQKA" else "-" for c in h) for h in heaps),
            )
            if position in met:
                cycles.add(
                    (view.piles_taken - met[position][0], view.cards_laid - met[position][1])
                )
            met[position] = view.piles_taken, view.cards_laid
    assert (env.result.reason, cycles) == ("truncated", {(62, 440)})
