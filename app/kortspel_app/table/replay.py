"""A recorded game as frames, to step through or to write as a GIF."""

import io
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from kortspel import Record, files
from kortspel.errors import KortspelError, whole_number
from kortspel.facade import core_of
from kortspel_app.table.frames import Camera, Frame

MAX_GIF_FRAMES = 1000
_FRAME_MS, _RECAP_MS = 900, 2200
_FRAMES_OF_LOG = 12


class Replay:
    def __init__(self, record: Record, seat: int | None) -> None:
        self._record = record
        self._seat = self._checked(seat)
        self._frames = lru_cache(maxsize=2)(self._film)

    def _checked(self, seat: Any) -> int | None:
        last = core_of(self._record).num_players - 1
        return None if seat is None else whole_number("seat", seat, 0, last)

    def _names(self) -> list[str]:
        players = self._record.players
        return [
            name if players.count(name) == 1 else f"{name} {i}" for i, name in enumerate(players)
        ]

    def _film(self, seat: int | None) -> list[Frame]:
        camera = Camera(self._names(), seat)
        return [frame for env in self._record.replay() for frame in camera.frames(core_of(env))]

    def opening(self) -> dict[str, Any]:
        return self.status(0, self._seat)

    def status(self, index: Any, seat: Any) -> dict[str, Any]:
        game, frames = core_of(self._record).game, self._frames(self._checked(seat))
        index = whole_number("frame", index, 0, len(frames) - 1)
        recent = frames[max(index - _FRAMES_OF_LOG, 0) : index + 1]
        return {
            "mode": "replay",
            "game": game.name,
            "title": game.title,
            "names": self._names(),
            "seat": seat,
            "index": index,
            "length": len(frames),
            "frame": asdict(frames[index]),
            "log": [line for frame in recent for line in frame.lines],
        }

    def write_gif(self, path: Path, first: int, last: int | None) -> None:
        from PIL import Image

        from kortspel.drawing.picture import as_picture

        frames = self._frames(self._seat)
        first = whole_number("--first", first, 1, len(frames))
        last = len(frames) if last is None else whole_number("--last", last, first, len(frames))
        frames = frames[first - 1 : last]
        if len(frames) > MAX_GIF_FRAMES:
            raise KortspelError(
                f"Frames {first} to {last} are more than a GIF's limit of {MAX_GIF_FRAMES:,}. "
                "Choose a part with --first and --last."
            )
        opening, *rest = (
            as_picture(frame.scene, self._names(), self._seat or 0, frame.lines).quantize(
                method=Image.Quantize.FASTOCTREE
            )
            for frame in frames
        )
        durations = [_RECAP_MS if frame.is_recap else _FRAME_MS for frame in frames]
        gif = io.BytesIO()
        opening.save(gif, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        files.write_atomically(path, gif.getvalue())
