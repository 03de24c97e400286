"""What there is to see at a table, whatever the game and however it is drawn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    cards: tuple[str | None, ...]  # None lies face down
    tags: tuple[str, ...]
    active: bool
    tokens: int | None = None
    stack: int | None = None  # its size, where `cards` shows only the top


@dataclass(frozen=True)
class Scene:
    places: tuple[Place, ...]
    middle: tuple[str, ...]
    caption: str
    piled: bool = False  # the middle is a pile's bottom card and its top ones
    marked: tuple[str, ...] = ()  # the cards that decided something


def tags(**flags: bool) -> tuple[str, ...]:
    return tuple(name.replace("_", " ") for name, applies in flags.items() if applies)


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}" + "s" * (number != 1)


def holdings(place: Place) -> str:
    if place.tokens is not None:
        return counted(place.tokens, "token")
    return counted(place.stack or 0, "card")
