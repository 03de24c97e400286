"""A recorded game as frames, to step through."""

from dataclasses import asdict
from functools import lru_cache

from kortspel import Record
from kortspel.drawing.story import Frame
from kortspel.errors import KortspelError, whole_number
from kortspel_app.table.frames import Camera
from kortspel_app.table.games import GUIDES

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
