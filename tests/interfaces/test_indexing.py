"""An index means the same in compiled code as in Python."""

import os

import numpy as np
import pytest

from helpers import python
from kortspel.engine.compiling import compiled, kernel
from kortspel.engine.lanes import as_floats, lanes_of, read_lanes, write_columns, write_lanes

SHORTS = np.arange(10, 20, dtype=np.int16)


@compiled
def _item(array, index):
    return array[index]


def _index(at, shorts, row):
    row[0] = _item(SHORTS, at)
    write_lanes(shorts, at, SHORTS[lanes_of((at, at + 1))])
    write_columns(row, at, 1, (as_floats(read_lanes(SHORTS, at, 2)),))


@pytest.mark.parametrize("at", [3, -2, -7])
def test_a_negative_index_counts_from_the_end_in_arrays_and_lanes(at):
    found, expected = ((np.zeros(10, np.int16), np.zeros(10, np.float32)) for _ in range(2))
    kernel(_index)(at, *found)
    _index(at, *expected)
    assert np.array_equal(found, expected)
    assert found[0][at] == found[1][at] == found[1][0] == SHORTS[at]


def test_the_bounds_check_reaches_into_called_functions_and_lanes(here):
    (here / "reader.py").write_text(
        "from kortspel.engine.compiling import compiled, kernel\n"
        "from kortspel.engine.lanes import read_lanes\n"
        "from kortspel.engine.lanes import lanes_of, total\n"
        "@compiled\ndef inner(array, i): return array[i]\n"
        "@kernel\ndef item(array, i): return inner(array, i)\n"
        "@kernel\ndef looked_up(array, i): return total(array[lanes_of((0, i))])\n"
        "@kernel\ndef pair(array, i): return total(read_lanes(array, i, 2))\n"
    )
    code = (
        "import numpy\nfrom reader import *\n"
        "for read in (item, looked_up, pair):\n"
        "  for i in (1, 2, 3, -2, -4):\n"
        "    try: print(read(numpy.arange(3, dtype='i2'), i))\n"
        "    except IndexError: print('out')"
    )
    found = python(code, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}).split()
    assert " ".join(found) == "1 2 out 1 out 1 2 out 1 out 3 out out 3 out"
