"""Cards as numbers (rank * 4 + suit, which is card order) and as text."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from kortspel.errors import KortspelError, listed, short_repr

RANKS = "23456789TJQKA"
SUITS = "CDHS"
SUIT_SIGNS = "♣♦♥♠"
NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
DECK_SIZE = len(NAMES)
ALL_CARDS = (1 << DECK_SIZE) - 1
UNKNOWN = DECK_SIZE

_NUMBERS = {name: card for card, name in enumerate(NAMES)}
# Outlined signs, and the selectors that make a sign an emoji, come with pasted text.
_SIGNS_TO_LETTERS = str.maketrans(SUIT_SIGNS + "♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")


def parse_card(text: object, where: str) -> int:
    if isinstance(text, str):
        name = text.strip().upper().translate(_SIGNS_TO_LETTERS).replace("10", "T")
        if name in _NUMBERS:
            return _NUMBERS[name]
    raise KortspelError(
        f"{where}: {short_repr(text)} is not a card. Write a rank ({RANKS}) and a suit ({SUITS}), "
        "as in 'TS'."
    )


def parse_cards(texts: object, where: str, length: int | None = None) -> list[int]:
    return [parse_card(text, where) for text in listed(where, texts, length)]


def card_array(rows: object, where: str, width: int) -> NDArray[np.int64]:
    """Rows of so many cards, given as names or as numbers."""
    wanted = f"{where} must have a row of {width} cards for each table"
    try:
        given = np.asarray(rows)
    except ValueError:
        raise KortspelError(f"{wanted}, but its rows differ in length.") from None
    if given.ndim != 2 or given.shape[1] != width or not given.size:
        raise KortspelError(f"{wanted}, not the shape {given.shape}.")
    if given.dtype.kind not in "iuf":
        cards = [_as_name(card) for card in np.asarray(rows, object).flat]
        names, places = np.unique(np.array(cards, object).astype(str), return_inverse=True)
        numbers = np.array([parse_card(name, where) for name in names.tolist()], np.int64)
        return numbers[places].reshape(given.shape)
    for wrong in given[(given < 0) | (given >= DECK_SIZE) | (given.dtype.kind == "f")][:1]:
        raise KortspelError(f"{where}: {wrong} is not a card. Cards are whole numbers, 0 to 51.")
    return given.astype(np.int64)


def _as_name(card: object) -> object:
    """The name of a card that came as a number among names, or in an array of objects."""
    if isinstance(card, int | np.integer) and not isinstance(card, bool) and 0 <= card < DECK_SIZE:
        return NAMES[card]
    return card


def refuse_repeats(cards: Iterable[int]) -> None:
    if repeated := [NAMES[card] for card, times in Counter(cards).items() if times > 1]:
        raise KortspelError(f"The position holds {', '.join(repeated)} more than once.")


def names_in(card_set: int) -> tuple[str, ...]:
    """The cards of a bit set, in card order."""
    return tuple(name for card, name in enumerate(NAMES) if card_set >> card & 1)


def pretty(name: str) -> str:
    """A card for people: "TS" gives "10♠"."""
    return name[0].replace("T", "10") + SUIT_SIGNS[SUITS.index(name[1])]
