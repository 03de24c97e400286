"""The disk cache: used when it can be, never stale, and not needed."""

import os

from helpers import python

FIRST_MOVE = """
from kortspel import stop_the_bus
from kortspel.engine.compiling import on_first_compile
on_first_compile(lambda: print("compiling"))
env = stop_the_bus.env()
env.reset(seed=0)
env.last()
env.step(0)
"""
KERNEL = """
from kortspel.engine.compiling import kernel
from callee import answer
def ask():
    return answer()
"""
CALLEE = "from kortspel.engine.compiling import compiled\n@compiled\ndef answer():\n    return {}\n"


def test_a_second_start_compiles_nothing():
    python(FIRST_MOVE)
    assert python(FIRST_MOVE) == ""


def test_a_change_in_another_file_is_noticed(here):
    (here / "caller.py").write_text(KERNEL)
    for answer in (1, 22):
        (here / "callee.py").write_text(CALLEE.format(answer))
        assert python("from caller import *; print(kernel(ask)())") == str(answer)


def test_it_works_where_no_cache_can_be_written(here):
    (here / "caller.py").write_text(KERNEL)
    (here / "callee.py").write_text(CALLEE.format(3))
    (here / "__pycache__").touch()  # a file in the way stops even root
    blocked = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(here / "__pycache__")
    )
    assert python("from caller import *; print(kernel(ask)())", env=os.environ | blocked) == "3"
