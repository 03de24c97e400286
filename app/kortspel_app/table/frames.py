"""A move as one or two pictures of the table, with words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kortspel.drawing.scene import Scene
from kortspel.engine.state import NOBODY
from kortspel.interfaces.table import Table


@dataclass(frozen=True)
class Frame:
    scene: Scene
    lines: tuple[str, ...]
    is_recap: bool = False  # a showdown, or a pile being taken


class Camera:
    """Follows a game as one seat sees it, or with all cards open."""

    def __init__(self, names: Sequence[str], seat: int | None) -> None:
        self._names = names
        self._seat = seat
        self._before: Scene | None = None

    def frames(self, table: Table) -> list[Frame]:
        """Of the move last made at the table. A secret choice has none."""
        game, state = table.config.game, table.state
        assert game.scene and game.narrate and game.recap
        if not (events := table.last_events()):
            return []
        scene = game.scene(table.view(self._seat or 0), state if self._seat is None else None)
        frames = []
        if self._before and (recap := game.recap(self._before, events)):
            ending, covered = recap
            frames.append(Frame(ending, tuple(game.narrate(events[:covered], self._names)), True))
            events = events[covered:]
        lines = game.narrate(events, self._names)
        if state.seen.to_act == NOBODY:
            winner = state.seen.winner
            outcome = (
                "Nobody won: the game ran too long"
                if winner == NOBODY
                else f"{self._names[winner]} won"
            )
            scene = replace(frames[0].scene if frames else scene, caption=outcome)
            lines.append(f"{outcome}.")
        self._before = scene
        return [*frames, Frame(scene, tuple(lines))]
