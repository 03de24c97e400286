"""Our short cuts through Numba's compiler give what Python gives."""

import gc
import os

import numpy as np
import pytest

from helpers import python
from kortspel.engine.compiling import kernel

GRID = np.arange(24, dtype=np.int16).reshape(2, 3, 4)


def _index(grid, i, j, found):
    found[0], found[1], found[2] = grid[i, j, 3], grid[i][j][1], grid[i, j][2]
    found[3], found[4], found[5] = GRID[i][j, 1], len(grid[i]), grid[i].size
    found[6], found[-1] = grid[i, j][-1], grid[i, j][1:][1]


def _builtins(small, single, found):
    found[0], found[1] = min(small, 300), max(small, single, -7)
    found[2], found[3] = int(single), int(small > 0) + int(small)
    found[4] = min(single, np.float32(0.25), single * single)


@pytest.mark.parametrize("grid", [GRID * 2, GRID[:, :, ::-1], np.asfortranarray(GRID)])
def test_arrays_of_any_layout_are_indexed_as_in_python(grid):
    found, expected = np.zeros((2, 8))
    kernel(_index)(grid, 1, 2, found)
    _index(grid, 1, 2, expected)
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize(("small", "single"), [(-3, -2.5), (100, 0.375)])
def test_min_max_and_int_take_any_mix_of_numbers(small, single):
    found, expected = np.zeros((2, 5))
    kernel(_builtins)(np.int8(small), np.float32(single), found)
    _builtins(small, single, expected)
    assert found.tolist() == expected.tolist()
    assert gc.isenabled()


def test_the_bounds_check_reaches_into_called_functions_and_refuses_negative_indices(here):
    (here / "reader.py").write_text(
        "from kortspel.engine.compiling import compiled, kernel\n"
        "@compiled\ndef inner(array, i): return array[i]\n"
        "@kernel\ndef read(array, i): return inner(array, i)\n"
    )
    code = (
        "import numpy, reader\n"
        "for i in (2, 3, -1):\n"
        "    try: print(reader.read(numpy.arange(3), i))\n"
        "    except IndexError: print('out')"
    )
    assert python(code, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}).split() == ["2", "out", "out"]
