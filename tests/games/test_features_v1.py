"""`features-v1` against the same sums and the same duel, written the plain way."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

import kortspel_agents
from kortspel import banka_baver, stop_the_bus
from kortspel.banka_baver.state import PENALTIES, PILE, slots_in
from kortspel.cards import NAMES
from kortspel.stop_the_bus.encoders import features_v1
from kortspel.stop_the_bus.encoders.candidates import CANDIDATE
from kortspel.stop_the_bus.encoders.likely_hands import GOOD, STRONG
from kortspel.stop_the_bus.ranking import strengths_of_all_hands

STRENGTH = strengths_of_all_hands().astype(int)
DEBTS, WORTHS = {9: 1, 10: 2, 11: 3, 12: 4}, {9: 9, 10: 6, 11: 4, 12: 3, 13: 2}


def positions(package, agent, players, steps, tables=4, **rules):
    batch = package.batch(tables, num_players=players, **rules)
    batch.reset(seed=0)
    player = kortspel_agents.load(agent, package.__name__.removeprefix("kortspel."), seed=0)
    for _ in range(steps):
        views = batch.views()
        yield views
        batch.step(player.act(views))


@pytest.mark.parametrize("players", [2, 5, 16])
def test_it_holds_features_and_stays_within_its_space(game, players):
    package = {"stop_the_bus": stop_the_bus, "banka_baver": banka_baver}[game]
    old, new = package.encoder("features"), package.encoder("features-v1")
    for views in positions(package, "random", players, 300):
        before, now = old(views), new(views)
        assert all(map(new.space.contains, now))
        for name, part in old.layout.items():
            kept = now[:, new.layout[name]]
            if name == "candidates":
                kept = kept.reshape(len(views), 10, -1)[..., : CANDIDATE.size]
            assert np.array_equal(before[:, part], kept.reshape(len(views), -1))


def numbers(cards):
    return [NAMES.index(card) for card in cards]


def best_swap(hands, cards):
    a, b, c = np.transpose(hands)
    return np.max([STRENGTH[x, y, t] for x, y in ((a, b), (a, c), (b, c)) for t in cards], axis=0)


def weighed_hands(view, opponent, greed):
    known = numbers(view.known[opponent])
    seen = numbers([*view.hand, *view.table, *sum(view.known, ())])
    unseen = [card for card in range(52) if card not in seen]
    hands = np.array([[*known, *rest] for rest in combinations(unseen, 3 - len(known))])
    weights = np.ones(len(hands))
    for event in view.history:
        if event.kind == "turn_up":
            table = numbers(event.cards)
        elif event.kind == "swap":
            given, taken = numbers(event.cards)
            if event.seat == opponent and taken in known:
                best = best_swap(np.where(hands == taken, given, hands), table)
                level, held = (
                    np.searchsorted([GOOD, STRONG], best, "right"),
                    STRENGTH[tuple(hands.T)],
                )
                left = [given if card == taken else card for card in table]
                planned = np.where(held >= STRONG, 2, np.array([45, 30, 11])[level])
                plain = np.array([20, 9, 1])[level]
                weights = np.where(best_swap(hands, left) >= STRONG, planned, plain)
                weights = weights + (held >= best) * np.array([greed, greed // 4, 0])[level]
            table = [given if card == taken else card for card in table]
    return hands, weights / weights.sum()


@pytest.mark.parametrize("players", [2, 3])
def test_the_chances_of_a_candidate_are_sums_over_the_next_players_hands(players):
    encoder, at = stop_the_bus.encoder("features-v1"), features_v1.CANDIDATE.at
    known_counts = set()
    for views in positions(stop_the_bus, "random", players, 40, tables=24, tokens=99):
        for view in views:
            opponent = (view.seat + 1) % players
            known = len(view.known[opponent])
            if view.stopper == opponent or (known < 2 and view.turns and known in known_counts):
                continue
            if not known and known in known_counts:
                continue
            known_counts.add(known)
            passed_up, made = encoder(view)[encoder.layout["next_habit"]]
            greed = 0 if passed_up else {0: 20, 0.5: 300, 1: 3000}[made]
            hands, weights = weighed_hands(view, opponent, greed)
            described = encoder(view)[encoder.layout["candidates"]].reshape(10, -1)
            for number, found in enumerate(described):
                hand, table = numbers(view.hand), numbers(view.table)
                if number < 9:
                    hand[number // 3], table[number % 3] = table[number % 3], hand[number // 3]
                answer = best_swap(hands, table)
                chances = [answer < STRENGTH[tuple(hand)], answer >= GOOD, answer >= STRONG]
                # With no card known the hands are a sample, which keeps others' known cards.
                assert found[at.wins_now : at.answer + 2] == pytest.approx(
                    chances @ weights, abs=1e-5 if known else 0.05
                )
    assert known_counts >= {0, 1, 2}


@pytest.mark.parametrize(("agent", "habit"), [("greedy", [0, 1]), ("random", [1, 0])])
@pytest.mark.parametrize("players", [2, 4])
def test_the_showdowns_tell_a_greedy_player_from_another(agent, habit, players):
    encoder = stop_the_bus.encoder("features-v1")
    seen = np.concatenate(
        [encoder(views) for views in positions(stop_the_bus, agent, players, 200, tokens=99)]
    )
    habits = seen[:, encoder.layout["next_habit"]]
    assert not habits[:4].any() and (habits == habit).all(axis=1).mean() > 0.1
    assert agent == "random" or not habits[:, 0].any()


def plain_duel(own, theirs, pot, bottom, may_foul):
    """The value as a seat lays, by the cards that each has used."""
    stacks = own, theirs

    def worth(ranks):
        return sum(WORTHS.get(rank, 1) for rank in ranks)

    def ending(i, j, share):
        return share * (pot + worth(theirs[:j])) - (1 - share) * worth(own[:i])

    @cache
    def lay(seat, i, j, top, owed):
        used = (i, j)[seat]
        if i > min(len(own), 15):
            return ending(i, j, 0)
        if used >= len(stacks[seat]):
            return ending(i, j, seat)
        rank, i, j = stacks[seat][used], i + 1 - seat, j + seat
        if rank in (top, bottom, 13) or used >= 15:
            return ending(i, j, 0.5)
        if rank in DEBTS or not owed:
            return window(1 - seat, i, j, rank, DEBTS.get(rank, 0))
        return ending(i, j, seat) if owed == 1 else window(seat, i, j, rank, owed - 1)

    def window(seat, i, j, top, owed):
        later = (j, min(j + may_foul, 15))
        grid = np.array([[lay(seat, i + k, m, top, owed) for m in later] for k in (0, 1)])
        played = (grid.min(axis=1).max() + grid.max(axis=0).min()) / 2
        return (15 * played + ending(i + 1 - seat, j + seat, 0.5)) / 16

    return lay


def test_the_duel_is_the_game_of_fouls_played_out():
    encoder, checked, fouls_matter = banka_baver.encoder("features-v1"), 0, 0
    for views in positions(banka_baver, "counter", 2, 400):
        view = views[0] if checked % 2 else views[1]
        record = view._record
        if record.match or record.next_to_lay < 0:
            continue
        own, theirs, pile, paid = (
            [record.face[slot] // 4 for slot in slots_in(record, heap)]
            for heap in (view.seat, 1 - view.seat, PILE, PENALTIES)
        )
        pot, found = sum(WORTHS.get(rank, 1) for rank in pile + paid), encoder(view)
        for part, may_foul in (("duel", True), ("fair_duel", False)):
            lay = plain_duel(own, theirs, pot, pile[0], may_foul)
            layer = int(record.next_to_lay != view.seat)
            waiting, fouling = (lay(layer, k, 0, pile[-1], record.owed) for k in (0, 1))
            value, change = (24 * x / (1 - abs(x)) for x in found[encoder.layout[part]][:2])
            assert (value, change / 3) == pytest.approx((waiting, fouling - waiting), abs=0.15)
            fouls_matter += abs(fouling - waiting) > 3
        checked += 1
    assert checked > 200 and fouls_matter > 20
