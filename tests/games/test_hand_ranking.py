from collections import Counter
from itertools import combinations, permutations

import pytest

from kortspel.stop_the_bus.ranking import SHARE_BEATEN, name_hand, strength


def by_the_book(hand):
    low, middle, top = ranks = sorted(card // 4 for card in hand)
    flush = len({card % 4 for card in hand}) == 1
    run = ranks == [low, low + 1, low + 2]
    (most_common, times), *others = Counter(ranks).most_common()
    if times == 3:
        return 5, top
    if run:
        return 4 if flush else 3, top
    if flush:
        return 2, top, middle, low
    if times == 2:
        return 1, most_common, others[0][0]
    return 0, top, middle, low


def test_all_22100_hands_are_in_the_order_of_the_table():
    books = {hand: by_the_book(hand) for hand in combinations(range(52), 3)}
    kinds = Counter(book[0] for book in books.values())
    assert [kinds[kind] for kind in range(5, -1, -1)] == [52, 44, 660, 1100, 3744, 16500]
    order = {book: place for place, book in enumerate(sorted(set(books.values())))}
    assert len(order) == 741
    assert all(strength(*hand) == order[book] for hand, book in books.items())

    beaten = 0
    for place, hands in sorted(Counter(order[book] for book in books.values()).items()):
        assert SHARE_BEATEN[place] == pytest.approx((beaten + hands / 2) / 22100)
        beaten += hands


@pytest.mark.parametrize(
    ("cards", "name"),
    [
        ("AS 2H 3D", "ace high"),
        ("KS AH 2D", "ace high"),
        ("AS 2S 3S", "a flush, ace high"),
        ("QS KH AD", "a run to the ace"),
        ("2S 3S 4S", "a running flush to the four"),
        ("6S 6H AD", "a pair of sixes"),
        ("2S 2H 2D", "three twos"),
    ],
)
def test_hands_are_named_in_any_order(cards, name):
    assert {name_hand(hand) for hand in permutations(cards.split())} == {name}
