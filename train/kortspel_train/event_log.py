"""Scalars for TensorBoard."""

import io
import os
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from kortspel.errors import KortspelError


class EventLog:
    """One file, which grows at each flush, in the caller's thread.

    The usual writer appends from a thread of its own, where a full disk cannot be caught, and a
    crash leaves it with steps that the resumed run logs again.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.kortspel"
        self._events: list[Event] = []

    def add(self, name: str, figure: float, step: int) -> None:
        summary = Summary(value=[Summary.Value(tag=name, simple_value=figure)])
        self._events.append(Event(wall_time=time.time(), step=step, summary=summary))

    def flush(self) -> None:
        """A crash in the middle leaves a last record cut short, which TensorBoard skips."""
        if not self._events:
            return
        if not self._path.exists():
            self._events.insert(0, Event(wall_time=time.time(), file_version="brain.Event:2"))
        records = io.BytesIO()
        writer = RecordWriter(records)
        for event in self._events:
            writer.write(event.SerializeToString())
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                file.write(records.getvalue())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise KortspelError(f"{self._path}: cannot be written: {error.strerror}.") from error
        self._events = []
