"""Lanes mean the same in compiled code as NumPy's arrays do in Python."""

import numpy as np
import pytest
from numba import TypingError

from kortspel.engine.compiling import kernel
from kortspel.engine.intrinsics import scratch
from kortspel.engine.lanes import (
    as_floats,
    greatest,
    how_many,
    lanes_of,
    larger,
    places,
    read_lanes,
    smaller,
    total,
    where,
    write_columns,
    write_lanes,
)

SQUARES, HALVES = np.arange(64, dtype=np.uint16) ** 2, np.arange(64, dtype=np.float32) / 2
BACKWARDS, NEIGHBOURS = places([4, 3, 2, 1, 0]), places([[1, 2, 3, 4, 0], [4, 0, 1, 2, 3]])
TOO_FAR = places([0, 1])


def _everything(n, row):
    a = lanes_of((n[0], n[1], n[2], n[3], n[4]))
    b, (c, d) = a[BACKWARDS], a[NEIGHBOURS]
    x, y = HALVES[a & 63], as_floats(SQUARES[b & 63])
    write_columns(row, 0, 12, (as_floats((a + b * 3 - 7 << 2 | c) ^ d >> 1),))
    write_columns(row, 1, 12, (as_floats(larger(a, c)), smaller(x, y)))
    write_columns(
        row, 3, 12, (as_floats(a < b), as_floats(x >= y), as_floats((c > d) + (a == 3) * 2))
    )
    write_columns(row, 7, 12, (x * y, np.float32(1) - x, x + y, x * (a > 0)))
    row[60], row[61] = greatest(a), how_many(a > c)
    shorts = scratch(8, np.int16)
    write_lanes(shorts, 0, a)
    write_lanes(shorts, 3, where(a < b, -2, c))
    write_columns(row, 11, 12, (as_floats(read_lanes(shorts, 2, 5)),))
    row[62] = total(where(a > d, b, 7))


def test_every_operation_agrees_and_nothing_else_is_written():
    compiled = kernel(_everything)
    for numbers in np.random.default_rng(0).integers(-9, 9, (50, 5)):
        found, expected = np.full((2, 64), np.pi, np.float32)
        compiled(numbers, found)
        _everything(numbers, expected)
        assert found.tolist() == expected.tolist()


def _two_lengths():
    return greatest(lanes_of((1, 2)) + lanes_of((1, 2, 3)))


def _two_kinds():
    return how_many(lanes_of((1, 2)) > as_floats(lanes_of((1, 2))))


def _past_the_end():
    return greatest(lanes_of((1,))[TOO_FAR])


@pytest.mark.parametrize("function", [_two_lengths, _two_kinds, _past_the_end])
def test_what_has_no_plain_meaning_does_not_compile(function):
    with pytest.raises(TypingError):
        kernel(function)()
