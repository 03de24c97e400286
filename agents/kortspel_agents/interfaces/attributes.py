"""What setting an attribute does on a one-seat env: it takes effect, or it raises.

Wrappers do not pass assignments on. Yet `DummyVecEnv.set_attr` assigns to the outermost one, and
Stable-Baselines3 puts every env in a `Monitor`, so that is where a self-play callback's opponents
land. An env has no reference to its wrappers: it can see them only while they are calling it.
"""

import inspect
from collections.abc import Iterator

from kortspel.engine.tables import Rows
from kortspel.interfaces.config import fix_options, fixed_option
from kortspel_agents.interfaces.one_seat import OneSeat, Pool

# A user's own wrapper is left alone, since its attributes may mean something else.
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.")
_PASSED_ON = ("reset", "step", "step_wait")


def calling_wrappers(env: object) -> Iterator[object]:
    """The wrappers whose `reset` or `step` has led to the present call, innermost first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name in _PASSED_ON:
            caller = frame.f_locals.get("self")
            from_library = type(caller).__module__.startswith(_LIBRARIES)
            if from_library and getattr(caller, "unwrapped", None) is env:
                yield caller


LIVE_OPTIONS = ("opponents", "render_mode")


class LiveOptions:
    """The base of an env that stands for some of a core's tables."""

    def __init__(self, core: OneSeat, rows: Rows) -> None:
        fix_options(LiveOptions, core.settings.game, *core.fixed_options)
        self._core = core
        self._rows = rows

    @property
    def opponents(self) -> object:
        """An agent, or a tuple of those that each other seat is drawn from.

        Set it to anything that the `opponents` option takes. Each table finishes its game first.
        A vector env shows its first table's, and sets every table's.
        """
        return self._core.opponents.next_at(self._rows[0]).pool.as_given

    @opponents.setter
    def opponents(self, wanted: object) -> None:
        self._core.opponents.change(self._rows, Pool.of(wanted, self._core.settings))

    @property
    def render_mode(self) -> str | None:
        """None, "ansi", "human" or "rgb_array". It can be changed at any time."""
        mode: str | None = self._core.render_modes[self._rows[0]]
        return mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._core.set_render_mode(self._rows, mode)

    def _take_over_from_wrappers(self) -> None:
        """Move `opponents` here from a wrapper that it was set on, before a game is dealt."""
        for wrapper in calling_wrappers(self):
            attributes = vars(wrapper)
            if "opponents" in attributes:
                self.opponents = attributes.pop("opponents")
            for name in attributes.keys() & self._core.fixed_options:
                del attributes[name]
                raise fixed_option(name)
