"""Moving the cards of Banka bäver between the seats' stacks, the pile and the penalty cards."""

from kortspel.banka_baver.state import BankaView
from kortspel.cards import UNKNOWN
from kortspel.engine.compiling import inlined
from kortspel.engine.sets import CardSet, minus, only, only_if, without
from kortspel.engine.state import MAX_PLAYERS


@inlined
def _as_set(card: int) -> CardSet:
    return only_if(card != UNKNOWN, card)


@inlined
def take_top(view: BankaView, seat: int) -> int:
    slot = view.front[seat]
    view.front[seat] = view.behind[slot]
    view.size[seat] -= 1
    view.shown[seat] = minus(view.shown[seat], _as_set(view.face[slot]))
    if view.size[seat] == 0:
        view.holding = without(view.holding, seat)
    return slot


@inlined
def _join(view: BankaView, heap: int, front: int, back: int, size: int, shown: CardSet) -> None:
    if view.size[heap]:
        view.behind[view.back[heap]] = front
    else:
        view.front[heap] = front
    view.back[heap] = back
    view.size[heap] += size
    view.shown[heap] |= shown
    if heap < MAX_PLAYERS:
        view.holding |= only(heap)


@inlined
def add(view: BankaView, heap: int, slot: int) -> None:
    _join(view, heap, slot, slot, 1, _as_set(view.face[slot]))


@inlined
def move_all(view: BankaView, heap: int, seat: int) -> None:
    if view.size[heap]:
        _join(view, seat, view.front[heap], view.back[heap], view.size[heap], view.shown[heap])
        view.size[heap] = view.shown[heap] = 0


@inlined
def show(view: BankaView, slot: int, card: int) -> None:
    view.face[slot] = card
    view.unshown = without(view.unshown, card)


@inlined
def front_card(view: BankaView, heap: int) -> int:
    return view.face[view.front[heap]]


@inlined
def back_card(view: BankaView, heap: int) -> int:
    return view.face[view.back[heap]]


def slots_in(view: BankaView, heap: int) -> list[int]:
    """For Python callers: a heap's slots, from its front."""
    behind, slots = view.behind, [view.front[heap]]
    for _ in range(view.size[heap]):
        slots.append(behind[slots[-1]])
    return slots[:-1]
