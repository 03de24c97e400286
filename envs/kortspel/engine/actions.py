"""Checks on actions, made before any reaches compiled code."""

import operator
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.view import View
from kortspel.errors import ForfeitWarning, KortspelError, quoted, short_repr


def action_in_space(action: object, num_actions: int) -> int | None:
    """The action as an int, or None if it is outside the action space."""
    if isinstance(action, bool | np.bool_) or not hasattr(action, "__index__"):
        return None
    try:
        number = operator.index(action)
    except TypeError:
        return None
    return number if 0 <= number < num_actions else None


def actions_array(actions: object, size: int) -> NDArray[np.int64]:
    """One whole number per table. Whether they are legal is yet to be checked."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise KortspelError(
            f"Cannot read {short_repr(actions)} as actions: {quoted(error)}"
        ) from error
    if array.shape != (size,) or array.dtype.kind not in "iu":
        raise KortspelError(
            f"Expected {size} whole numbers as actions, one per table, "
            f"but got shape {array.shape} of {array.dtype}."
        )
    return array if array.dtype == np.int64 and array.flags.carray else array.astype(np.int64)


def not_allowed(actions: NDArray[np.int64], legal: NDArray[np.int64]) -> NDArray[np.intp]:
    """The places of the actions that are not in their bit set."""
    # NumPy shifts everything out for a count past 63, as a negative one is when unsigned.
    allowed = (legal.view(np.uint64) >> actions.view(np.uint64)).astype(np.uint8) & 1
    return np.empty(0, np.intp) if allowed.all() else np.flatnonzero(allowed == 0)


def refusal(action: object, view: View, table: int | None = None) -> str:
    if isinstance(action, np.generic):
        action = action.item()
    where = "" if table is None else f" at table {table}"
    why = "" if type(action) is int else ": it must be one whole number"
    return (
        f"Action {short_repr(action)} is not legal for player_{view.seat}{where}{why}. "
        f"The legal actions are {_listing(view.legal_actions)}."
    )


def forfeit_or_raise(on_illegal: str, message: str) -> None:
    if on_illegal == "raise":
        raise KortspelError(message)
    warnings.warn(f"{message} The game is forfeited.", ForfeitWarning, stacklevel=3)


def _listing(actions: Sequence[int]) -> str:
    return "[" + ", ".join(map(str, actions)) + "]"
