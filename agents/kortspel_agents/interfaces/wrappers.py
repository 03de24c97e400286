"""Finds the libraries' wrappers around an env, so that what was set on them is not ignored.

Wrappers do not pass assignments on. Yet `DummyVecEnv.set_attr` assigns to the outermost one, and
Stable-Baselines3 puts every env in a `Monitor`, so that is where a self-play callback's opponents
land. An env has no reference to its wrappers: it can see them only while they are calling it.
"""

import inspect
from collections.abc import Iterator

# A user's own wrapper is left alone, since its attributes may mean something else.
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.")
_PASSED_ON = ("reset", "step", "step_wait")


def calling_wrappers(env: object) -> Iterator[object]:
    """Those whose `reset` or `step` has led to the present call, innermost first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name in _PASSED_ON:
            caller = frame.f_locals.get("self")
            from_library = type(caller).__module__.startswith(_LIBRARIES)
            if from_library and getattr(caller, "unwrapped", None) is env:
                yield caller
