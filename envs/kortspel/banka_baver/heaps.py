"""Where the cards of Banka bäver lie: in the seats' stacks, the pile and the penalty cards.

Each heap is a queue. A stack runs from its top, the pile from its bottom, and the penalty cards
in the order paid. Queues link *slots*, which are places in the deal. Everyone can follow a slot
around the table, but `face[slot]` is UNKNOWN until that card has been shown.
"""

from typing import Any

import numpy as np

from kortspel.cards import DECK_SIZE, UNKNOWN
from kortspel.engine.compiling import inlined
from kortspel.engine.state import MAX_PLAYERS, Fields, ViewRecord

PILE, PENALTIES = MAX_PLAYERS, MAX_PLAYERS + 1
NUM_HEAPS = MAX_PLAYERS + 2

FIELDS: Fields = [
    ("holding", "i4"),  # the seats that have a card
    ("size", "i1", NUM_HEAPS),
    ("front", "i1", NUM_HEAPS),
    ("back", "i1", NUM_HEAPS),
    ("behind", "i1", DECK_SIZE),
    ("face", "i1", DECK_SIZE),
    ("unshown", "i8"),  # the cards that have never lain face up
    ("shown", "i8", NUM_HEAPS),  # the other cards, by heap
]


@inlined
def _as_set(card: int) -> Any:
    return (card != UNKNOWN) << card


@inlined
def take_top(view: ViewRecord, seat: int) -> Any:
    slot = view.front[seat]
    view.front[seat] = view.behind[slot]
    view.size[seat] -= 1
    view.shown[seat] &= ~_as_set(view.face[slot])
    if view.size[seat] == 0:
        view.holding &= ~(1 << seat)
    return slot


@inlined
def _join(view: ViewRecord, heap: int, front: int, back: int, size: int, shown: int) -> None:
    if view.size[heap]:
        view.behind[view.back[heap]] = front
    else:
        view.front[heap] = front
    view.back[heap] = back
    view.size[heap] += size
    view.shown[heap] |= shown
    if heap < MAX_PLAYERS:
        view.holding |= 1 << heap


@inlined
def add(view: ViewRecord, heap: int, slot: int) -> None:
    _join(view, heap, slot, slot, 1, _as_set(view.face[slot]))


@inlined
def move_all(view: ViewRecord, heap: int, seat: int) -> None:
    if view.size[heap]:
        _join(view, seat, view.front[heap], view.back[heap], view.size[heap], view.shown[heap])
        view.size[heap] = view.shown[heap] = 0


@inlined
def show(view: ViewRecord, slot: int, card: int) -> None:
    view.face[slot] = card
    view.unshown &= ~(1 << card)


@inlined
def front_card(view: ViewRecord, heap: int) -> Any:
    return view.face[np.uint8(view.front[heap])]


@inlined
def back_card(view: ViewRecord, heap: int) -> Any:
    return view.face[np.uint8(view.back[heap])]


def slots_in(view: Any, heap: int) -> list[int]:
    """For Python callers: a heap's slots, from its front."""
    behind, slots = view["behind"].tolist(), [int(view["front"][heap])]
    for _ in range(view["size"][heap]):
        slots.append(behind[slots[-1]])
    return slots[:-1]
