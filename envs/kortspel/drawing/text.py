"""A scene in a terminal."""

import codecs
from collections.abc import Sequence

from kortspel.cards import pretty
from kortspel.drawing.scene import Scene, holdings

_RED, _PLAIN = "\x1b[31m", "\x1b[0m"
_PLACES_IN_A_ROW, _PLACE_WIDTH, _CARD_WIDTH = 4, 19, 5
_STAND_INS = dict(zip("♣♦♥♠╭╮╰╯─│░▶…−ä", "CDHS++++-|#>.-a", strict=True))
_IN_ASCII = "kortspel-ascii"


def printable(text: str, encoding: str | None) -> str:
    """The text with ASCII in place of each sign that the encoding lacks, such as S for ♠."""
    return text.encode(encoding or "utf-8", _IN_ASCII).decode(encoding or "utf-8")


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _STAND_INS.get(error.object[error.start], "?"), error.start + 1


codecs.register_error(_IN_ASCII, _in_ascii)


def as_text(scene: Scene, names: Sequence[str], colour: bool) -> str:
    lines = [*_cards(scene.middle, colour), scene.caption]
    if scene.piled and len(scene.middle) > 1:
        bottom, top = _cards(scene.middle[:1], colour), _cards(scene.middle[1:], colour)
        lines[:3] = map("".join, zip(bottom, ("   ", " … ", "   "), top, strict=True))
    blocks = []
    for name, place in zip(names, scene.places, strict=True):
        gap = " " * (_PLACE_WIDTH - _CARD_WIDTH * len(place.cards))
        labels = [f"{'▶ ' if place.active else ''}{name}", holdings(place), ",".join(place.tags)]
        heading, *notes = (label.ljust(_PLACE_WIDTH) for label in labels)
        blocks.append([heading, *(line + gap for line in _cards(place.cards, colour)), *notes])
    for start in range(0, len(blocks), _PLACES_IN_A_ROW):
        lines += map("".join, zip(*blocks[start : start + _PLACES_IN_A_ROW], strict=True))
    return "\n".join(line.rstrip() for line in lines).rstrip()


def _cards(cards: Sequence[str | None], colour: bool) -> list[str]:
    faces = []
    for card in cards:
        face = pretty(card).rjust(3) if card else "░░░"
        faces.append(f"{_RED}{face}{_PLAIN}" if colour and card and card[1] in "DH" else face)
    return ["╭───╮" * len(cards), "".join(f"│{face}│" for face in faces), "╰───╯" * len(cards)]
