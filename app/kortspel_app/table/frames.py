"""Follows a game, and turns each move into frames."""

from collections.abc import Sequence
from dataclasses import replace

from kortspel import CardEnv, View
from kortspel.drawing.story import Frame
from kortspel.engine.game import Sight
from kortspel.engine.state import StateRecord
from kortspel.engine.structs import Structs
from kortspel.facade import core_of

_LAST_FRAME_BEATS = 5


class Camera:
    """Sees a game as one seat does, or with all cards open."""

    def __init__(self, names: Sequence[str], seat: int | None) -> None:
        self._names = names
        self._seat = seat
        self._before: Sight[View, StateRecord] | None = None

    def frames(self, env: CardEnv[View]) -> list[Frame]:
        """Of the move that the env has just made. A secret choice has none."""
        table = core_of(env)
        game, events = table.config.game, table.last_events()
        assert game.tell
        if not events and not env.result:
            return []
        state = Structs(game.state, table.tables.states.copy())[0] if self._seat is None else None
        after = table.view(self._seat or 0), state
        frames = game.tell(self._before, after, events, self._names)
        self._before = after
        if env.result:
            frames[-1] = self._with_outcome(frames[-1], env.result.winner)
        return frames

    def _with_outcome(self, frame: Frame, winner: int | None) -> Frame:
        outcome = (
            "Nobody won: the game ran too long" if winner is None else f"{self._names[winner]} won"
        )
        places = tuple(
            replace(place, active=seat == winner) for seat, place in enumerate(frame.scene.places)
        )
        return replace(
            frame,
            scene=replace(frame.scene, places=places, caption=outcome),
            lines=(*frame.lines, f"{outcome}."),
            news=f"{outcome}.",
            topics=(*frame.topics, "no winner") if winner is None else frame.topics,
            beats=_LAST_FRAME_BEATS,
        )
