"""Cards in compiled code, where each is its number in card order."""

from typing import TypeAlias

from kortspel.cards import RANKS, SUITS, UNKNOWN
from kortspel.engine.compiling import inlined
from kortspel.engine.layout import Row
from kortspel.engine.structs import Int8

Card: TypeAlias = Int8

NUM_RANKS = len(RANKS)
CARD_SIZE = NUM_RANKS + len(SUITS)  # in an observation


@inlined
def rank_of(card: Card) -> int:
    """A card's rank, from 0 for a two to 12 for an ace. An unknown card has 13."""
    return card >> 2 & 15


@inlined
def suit_of(card: Card) -> int:
    return card & 3


@inlined
def write_card(card: Card, row: Row, at: int) -> None:
    """Writes a card's rank and suit, each as one 1 among zeros. An unknown card stays blank."""
    if card != UNKNOWN:
        row[at + rank_of(card)] = row[at + NUM_RANKS + suit_of(card)] = 1.0
