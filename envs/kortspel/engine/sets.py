"""Sets of seats, cards and actions, each held in one number with a bit for each member.

`a | b` is their union, and an empty set is false.
"""

from typing import TypeAlias

from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import lowest
from kortspel.engine.structs import Int32, Int64

SeatSet: TypeAlias = Int32
CardSet: TypeAlias = Int64
ActionSet: TypeAlias = int
NONE = 0


def set_of(*members: int) -> int:
    """The set of these members, for callers in Python."""
    return sum(1 << member for member in set(members))


def members_of(members: int) -> tuple[int, ...]:
    """A set's members, lowest first, for callers in Python."""
    return tuple(member for member in range(members.bit_length()) if members >> member & 1)


@inlined
def has(members: int, member: int) -> bool:
    return (members >> member) & 1 != 0


@inlined
def only(member: int) -> int:
    return 1 << int(member)


@inlined
def only_if(condition: bool, member: int) -> int:
    """The set of that one member, or else the empty set."""
    return (1 if condition else 0) << int(member)


@inlined
def all_below(limit: int) -> int:
    return (1 << int(limit)) - 1


@inlined
def without(members: int, member: int) -> int:
    return members & ~(1 << int(member))


@inlined
def without_lowest(members: int) -> int:
    return members & (members - 1)


@inlined
def nth(members: int, place: int) -> int:
    """Counting from 0 for the lowest."""
    for _ in range(place):
        members = without_lowest(members)
    return lowest(members)


@inlined
def minus(members: int, others: int) -> int:
    return members & ~others


@inlined
def in_both(members: int, others: int) -> int:
    return members & others
