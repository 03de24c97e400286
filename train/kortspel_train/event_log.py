"""Scalars for TensorBoard."""

import io
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from kortspel import files


class EventLog:
    """Writes a whole file at each flush, in the caller's thread.

    The usual writer appends from a thread of its own, where a full disk cannot be caught, and a
    crash leaves it with steps that the resumed run logs again.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._events: list[Any] = []

    def add(self, name: str, figure: float, step: int) -> None:
        summary = Summary(value=[Summary.Value(tag=name, simple_value=figure)])
        self._events.append(Event(wall_time=time.time(), step=step, summary=summary))

    def flush(self) -> None:
        if not self._events:
            return
        stream = io.BytesIO()
        writer = RecordWriter(stream)
        for event in (Event(wall_time=time.time(), file_version="brain.Event:2"), *self._events):
            writer.write(event.SerializeToString())
        name = f"events.out.tfevents.{time.time_ns()}.kortspel"
        files.write_atomically(self._folder / name, stream.getvalue())
        self._events = []
