"""The disk cache: used when it can be, never stale, and not needed."""

import os
import sys
from types import ModuleType

import pytest

from helpers import python
from kortspel.engine import lanes
from kortspel.engine.compiling import fingerprint

TELLS_OF_COMPILING = """
from kortspel.engine.compiling import on_first_compile
on_first_compile(lambda: print("compiling"))
"""
FIRST_MOVE = f"""{TELLS_OF_COMPILING}
from kortspel import stop_the_bus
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


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: bytes(len(data))]
)
@pytest.mark.slow
def test_a_damaged_cache_file_is_compiled_again_and_mended(here, pattern, damage):
    (here / "caller.py").write_text(KERNEL)
    (here / "callee.py").write_text(CALLEE.format(3))
    code = TELLS_OF_COMPILING + "from caller import *; print(kernel(ask)())"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}
    python(code, env=environment)
    (path,) = (here / "cache").rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [python(code, env=environment) for _ in range(2)] == ["compiling\n3", "3"]


def test_a_full_disk_costs_only_the_cache(here):
    (here / "caller.py").write_text(KERNEL)
    (here / "callee.py").write_text(CALLEE.format(3))
    code = "import os\ndef full(*_): raise OSError(28, 'full')\nos.replace = full\n"
    assert python(code + "from caller import *; ask = kernel(ask); print(ask(), ask())") == "3 3"


@pytest.mark.slow
def test_another_processor_gets_files_of_its_own(here):
    (here / "caller.py").write_text(KERNEL)
    (here / "callee.py").write_text(CALLEE.format(3))
    for processor in ({}, {"NUMBA_CPU_NAME": "generic"}):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")} | processor
        assert python("from caller import *; print(kernel(ask)())", env=environment) == "3"
    assert len(list((here / "cache").rglob("*.nbi"))) == 2


def test_an_edit_to_an_operator_of_lanes_is_noticed(monkeypatch):
    before = fingerprint(lanes.lanes_of)
    monkeypatch.setattr(lanes, "_look_up", lambda *_: None)
    assert fingerprint(lanes.lanes_of) != before


PRELUDE = """
import enum, typing, numpy as np
from kortspel.engine.compiling import compiled, inlined, intrinsic
"""
# The other module, and the kernel's. EDIT becomes 1, and then 2.
EDITS = {
    "through a module": ("def f(): return EDIT", "def ask(): return other.f()"),
    "a module's constant": ("N = EDIT", "def ask(): return other.N"),
    "a module passed on": ("N = EDIT", "def f(m): return m.N\ndef ask(): return f(other)"),
    "by getattr": ("N = EDIT", "def ask(): return getattr(other, 'N')"),
    "in nested code": ("N = EDIT", "N = other.N\ndef ask(): return (lambda: N)()"),
    "a default": ("def f(n=EDIT): return n", "f = other.f\ndef ask(): return f()"),
    "a string": ("N = 'EDIT'", "N = other.N\ndef ask(): return N"),
    "a closure": ("def make(n): return lambda: n", "ask = other.make(EDIT)"),
    "deep in an array": ("A = np.zeros(9999); A[5000] = EDIT", "A = other.A\ndef ask(): return A"),
    "an array's shape": ("A = np.zeros(4).reshape(EDIT, -1)", "A = other.A\ndef ask(): return A"),
    "an array's type": ("A = np.zeros(4, ' ui'[EDIT] + '1')", "A = other.A\ndef ask(): return A"),
    "an array in a tuple": (
        "A = np.zeros(9999); A[5000] = EDIT",
        "T = (other.A, 0)\ndef ask(): return T",
    ),
    "a function in a tuple": ("def f(): return EDIT", "T = (other.f,)\ndef ask(): return T[0]()"),
    "an enum": ("class E(enum.Enum): A = EDIT", "E = other.E\ndef ask(): return E.A"),
    "the order of fields": (
        "P = typing.NamedTuple('P', [('a', int), ('b', int)][:: 3 - 2 * EDIT])",
        "P = other.P\ndef ask(): return P(1, 2).a",
    ),
    "a scalar type": ("K = np.dtype('iEDIT').type", "K = other.K\ndef ask(): return K(300)"),
    "inlining": (
        "f = [None, compiled, inlined][EDIT](lambda: 0)",
        "f = other.f\ndef ask(): return f()",
    ),
    "an intrinsic's instructions": (
        "@intrinsic(lambda: None, lambda *_: EDIT)\ndef f(): pass",
        "f = other.f\ndef ask(): return f()",
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit_changes_the_fingerprint_and_nothing_else_does(edit, monkeypatch):
    def of(number, remark=""):
        other, caller = ModuleType("other"), ModuleType("caller")
        monkeypatch.setitem(sys.modules, "other", other)
        caller.other = other
        for module, code in zip((other, caller), EDITS[edit], strict=True):
            exec(remark + PRELUDE + code.replace("EDIT", str(number)), vars(module))
        return fingerprint(caller.ask)

    assert of(1) == of(1, remark="# a comment\nUNUSED = 5") != of(2)
