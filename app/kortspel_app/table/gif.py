"""A replay as an animated GIF, with all that happened written under each picture."""

import io
from pathlib import Path

from PIL import Image

from kortspel import files
from kortspel.drawing.picture import as_picture, with_lines, wrapped
from kortspel.errors import KortspelError, whole_number
from kortspel_app.table.replay import Replay

MAX_FRAMES = 1000
_BEAT_MS, _LAST_FRAME_MS = 900, 5000


def write_gif(replay: Replay, path: Path, first: int, last: int | None) -> None:
    frames = replay.frames(replay.seat)
    first = whole_number("--first", first, 1, len(frames))
    last = len(frames) if last is None else whole_number("--last", last, first, len(frames))
    frames = frames[first - 1 : last]
    if len(frames) > MAX_FRAMES:
        raise KortspelError(
            f"Frames {first} to {last} are more than a GIF's limit of {MAX_FRAMES:,}. "
            "Choose a part with --first and --last."
        )
    texts = [wrapped(frame.lines) for frame in frames]
    rows = max(map(len, texts))
    opening, *rest = (
        with_lines(as_picture(frame.scene, replay.names, replay.seat or 0), text, rows).quantize(
            method=Image.Quantize.FASTOCTREE
        )
        for frame, text in zip(frames, texts, strict=True)
    )
    durations = [round(_BEAT_MS * frame.beats) for frame in frames[:-1]] + [_LAST_FRAME_MS]
    gif = io.BytesIO()
    opening.save(
        gif,
        "GIF",
        save_all=True,
        append_images=rest,
        duration=durations,
        loop=0,
        comment="A Kortspel replay",
    )
    files.write_atomically(path, gif.getvalue())
