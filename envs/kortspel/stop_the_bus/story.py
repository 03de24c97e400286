"""Stop the Bus as people see it: the table, and each move as frames."""

from collections.abc import Sequence
from dataclasses import replace

from kortspel.cards import NAMES, RANKS, pretty
from kortspel.drawing.scene import Frame, Place, Scene, joined, tags, whose
from kortspel.engine.events import Event
from kortspel.engine.game import Sight
from kortspel.stop_the_bus.ranking import KINDS, RANKING, name_hand, strength
from kortspel.stop_the_bus.state import BusState
from kortspel.stop_the_bus.view import StopTheBusView
from kortspel.stop_the_bus.words import event_lines


def scene(view: StopTheBusView, state: BusState | None) -> Scene:
    places = []
    for seat, (tokens, known) in enumerate(zip(view.tokens, view.known, strict=True)):
        cards: tuple[str | None, ...]
        if not tokens:
            cards = ()
        elif state is not None:
            cards = tuple(NAMES[card] for card in state.hands[seat])
        elif seat == view.seat:
            cards = view.hand
        else:
            cards = known + (None,) * (3 - len(known))
        notes = tags(dealer=seat == view.dealer, stopped=seat == view.stopper, out=not tokens)
        places.append(Place(cards, notes, active=seat == view.to_act, tokens=tokens))
    last_turns = view.stopper is not None and view.to_act is not None
    return Scene(tuple(places), view.table, "The bus has stopped" if last_turns else "")


_Sight = Sight[StopTheBusView, BusState]


def tell(
    before: _Sight | None, after: _Sight, events: Sequence[Event], names: Sequence[str]
) -> list[Frame]:
    events = [event for event in events if event.kind != "turn_up"]  # the picture tells those
    if before is None or all(event.kind != "show" for event in events):
        return [_turn(after, events, names)]
    showdown = _showdown(before, [event for event in events if event.kind != "deal"], names)
    if deal := [event for event in events if event.kind == "deal"]:
        return [showdown, _turn(after, deal, names)]
    return [showdown, Frame(showdown.scene, (), "")]


def _ranking(cards: Sequence[str]) -> tuple[int, ...]:
    """The hand's kind, and then the ranks that break a tie."""
    return RANKING[strength(*(NAMES.index(card) for card in cards))]


def _turn(sight: _Sight, events: Sequence[Event], names: Sequence[str]) -> Frame:
    view, table = sight[0], scene(*sight)
    places = []
    for place in table.places:
        shown = [card for card in place.cards if card]
        hand = (name_hand(shown),) if len(shown) == 3 else ()
        places.append(replace(place, tags=(*hand, *place.tags)))
    topics = [event.kind for event in events]
    if view.hand:
        topics.append(KINDS[_ranking(view.hand)[0]])
    if any(known for seat, known in enumerate(view.known) if seat != view.seat):
        topics.append("open cards")
    if view.to_act == view.seat and view.stopper is not None:
        topics.append("last turn")
    lines = event_lines(events, names)
    return Frame(replace(table, places=tuple(places)), lines, " ".join(lines), tuple(topics))


def _showdown(before: _Sight, events: Sequence[Event], names: Sequence[str]) -> Frame:
    def seats(kind: str) -> list[int]:
        return [event.seat for event in events if event.kind == kind]

    view = before[0]
    hands = {event.seat: event.cards for event in events if event.kind == "show"}
    losers, going_out = seats("lose_token"), seats("out")
    places = list(scene(*before).places)
    for seat, cards in hands.items():
        notes = (name_hand(cards), *tags(loses=seat in losers, out=seat in going_out))
        places[seat] = Place(cards, notes, False, tokens=view.tokens[seat] - (seat in losers))
    table = view.table
    if events[0].kind == "swap":
        given, taken = events[0].cards
        table = tuple(given if card == taken else card for card in table)

    topics = ["showdown", *(KINDS[kind] for kind, *_ in sorted(map(_ranking, hands.values())))]
    reasons, marked = [], tuple[str, ...]()
    if view.stopper is None and not seats("stop"):
        reasons.append("Nobody stopped the bus in time.")
        topics.append("turn limit")
    if len(losers) != 1:
        reasons.append("The worst hands are equal: suits never break a tie.")
        topics.append("tie" if losers else "spared")
    else:
        reason, marked = _why_worst(losers[0], hands, names)
        reasons.append(reason)
        topics += ["deciding card"] * bool(marked)

    if losers:
        verdict = f"{joined([names[seat] for seat in losers])} lost a token."
    else:
        verdict = "Nobody lost a token, as nobody would have been left."
    leaving = [f"{joined([names[seat] for seat in going_out])} went out."] if going_out else []
    return Frame(
        Scene(tuple(places), table, "Showdown", marked=marked),
        (*event_lines(events, names), *reasons),
        " ".join([verdict, *reasons, *leaving]),
        tuple(topics),
        is_recap=True,
        beats=4,
    )


def _why_worst(
    loser: int, hands: dict[int, tuple[str, ...]], names: Sequence[str]
) -> tuple[str, tuple[str, ...]]:
    """Sets the worst hand beside the next worst. Gives the reason, and the deciding cards."""
    opponent = min(
        (seat for seat in hands if seat != loser), key=lambda seat: _ranking(hands[seat])
    )
    worse, better = hands[loser], hands[opponent]
    low, high = next(
        (low, high)
        for low, high in zip(_ranking(worse), _ranking(better), strict=False)
        if low != high
    )
    of_one_kind = _ranking(worse)[0] == _ranking(better)[0]
    beaten = tuple(card for card in worse if of_one_kind and card[0] == RANKS[low])
    beating = tuple(card for card in better if of_one_kind and card[0] == RANKS[high])
    if name_hand(worse) == name_hand(better):
        reason = (
            f"Two hands were {name_hand(worse)}, and {whose(names[opponent])} "
            f"{pretty(beating[0])} beat {whose(names[loser])} {pretty(beaten[0])}."
        )
    else:
        reason = (
            f"The worst hand was {name_hand(worse)}. "
            f"{names[opponent]} had the next worst: {name_hand(better)}."
        )
    return reason, (*beaten, *beating)
