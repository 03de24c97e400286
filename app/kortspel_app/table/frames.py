"""A move as one or two pictures of the table, with words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kortspel.drawing.scene import Scene
from kortspel.engine.game import Setup
from kortspel.engine.state import NOBODY, events_of
from kortspel.engine.tables import Tables


@dataclass(frozen=True)
class Frame:
    scene: Scene
    lines: tuple[str, ...]
    is_recap: bool = False  # a showdown, or a pile being taken


class Camera:
    """Follows a game as one seat sees it, or with all cards open."""

    def __init__(self, setup: Setup, names: Sequence[str], seat: int | None) -> None:
        self._tables = Tables([setup], 1)
        self._names = names
        self._seat = seat
        self._before: Scene | None = None

    def frames(self, states: np.ndarray) -> list[Frame]:
        """Of the move that led to this one-table state. A secret choice has none."""
        game, state = self._tables.game, states[0]
        assert game.scene and game.narrate and game.recap
        if not (events := events_of(state)):
            return []
        self._tables.states[:] = states
        scene = game.scene(
            self._tables.view(0, self._seat or 0), state if self._seat is None else None
        )
        frames = []
        if self._before and (recap := game.recap(self._before, events)):
            ending, covered = recap
            frames.append(Frame(ending, tuple(game.narrate(events[:covered], self._names)), True))
            events = events[covered:]
        lines = game.narrate(events, self._names)
        if state["seen"]["to_act"] == NOBODY:
            winner = state["seen"]["winner"]
            outcome = (
                "Nobody won: the game ran too long"
                if winner == NOBODY
                else f"{self._names[winner]} won"
            )
            scene = replace(frames[0].scene if frames else scene, caption=outcome)
            lines.append(f"{outcome}.")
        self._before = scene
        return [*frames, Frame(scene, tuple(lines))]
