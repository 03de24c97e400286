"""Turns a game's moves into frames, as it is played or from its record."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache

from kortspel import CardEnv, Record, View
from kortspel.drawing.scene import Frame
from kortspel.engine.game import Sight
from kortspel.engine.state import StateRecord
from kortspel.engine.structs import Structs
from kortspel.errors import KortspelError, whole_number
from kortspel.facade import core_of
from kortspel.interfaces.table import Table
from kortspel_app.table.games import GUIDES

_LAST_FRAME_BEATS = 5


class Camera:
    """Sees a game as one seat does, or with all cards open."""

    def __init__(self, names: Sequence[str], seat: int | None, joined: Table | None = None) -> None:
        """`joined` is a game that is under way, for a camera with a seat."""
        self._names = names
        self._seat = seat
        self._before: Sight[View, StateRecord] | None = (
            (joined.view(seat or 0), None) if joined else None
        )

    def frames(self, env: CardEnv[View]) -> list[Frame]:
        return self.frames_at(core_of(env))

    def frames_at(self, table: Table) -> list[Frame]:
        """The frames of the move that has just been made. A secret choice has none."""
        game, events = table.config.game, table.last_events()
        assert game.tell
        if not events and not table.result:
            return []
        state = Structs(game.state, table.tables.states.copy())[0] if self._seat is None else None
        after = table.view(self._seat or 0), state
        frames = game.tell(self._before, after, events, self._names)
        self._before = after
        if table.result:
            frames[-1] = self._with_outcome(frames[-1], table.result.winner)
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


_FRAMES_OF_LOG = 12


class Replay:
    def __init__(self, record: Record, seat: int | None) -> None:
        self.setup = record.setup
        if self.setup.game.tell is None:
            raise KortspelError(f"{self.setup.game.title} cannot be drawn.")
        self.seat = self._checked(seat)
        players = record.players
        self.names = [
            name if players.count(name) == 1 else f"{name} {i}" for i, name in enumerate(players)
        ]
        self.frames = lru_cache(maxsize=2)(self._film)
        self._record = record

    def _checked(self, seat: object) -> int | None:
        return None if seat is None else whole_number("seat", seat, 0, self.setup.num_players - 1)

    def _film(self, seat: int | None) -> list[Frame]:
        camera = Camera(self.names, seat)
        return [frame for env in self._record.replay() for frame in camera.frames(env)]

    def opening(self) -> dict[str, object]:
        frames, guide = self.frames(self.seat), GUIDES.get(self.setup.game.name)
        recaps = [index for index, frame in enumerate(frames) if frame.is_recap]
        return self.status(0, self.seat) | {
            "chapter": guide.chapter if guide else "round",
            "chapters": [0, *(index + 1 for index in recaps if index + 2 < len(frames))],
        }

    def status(self, index: object, seat: object) -> dict[str, object]:
        game, frames = self.setup.game, self.frames(self._checked(seat))
        at = whole_number("frame", index, 0, len(frames) - 1)
        recent = frames[max(at - _FRAMES_OF_LOG, 0) : at + 1]
        return {
            "mode": "replay",
            "game": game.name,
            "title": game.title,
            "names": self.names,
            "seat": seat,
            "index": at,
            "length": len(frames),
            "frame": asdict(frames[at]),
            "log": [line for frame in recent for line in frame.lines],
        }
