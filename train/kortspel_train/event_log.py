"""A run's log, for TensorBoard."""

import io
import os
import time
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import KVWriter, TensorBoardOutputFormat
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from kortspel.errors import KortspelError


class EventLog(KVWriter):
    """One file, which grows at each flush, in the caller's thread.

    The usual writer appends from a thread of its own, where a full disk cannot be caught, and a
    crash leaves it with steps that the resumed run logs again.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.kortspel"
        self._events: list[Event] = []
        self._stock: TensorBoardOutputFormat | None = None  # for a user's text, images and so on

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        for name, value in key_values.items():
            if "tensorboard" in (key_excluded.get(name) or ()):
                continue
            is_array = isinstance(value, np.ndarray | np.bool_ | torch.Tensor)
            if isinstance(value, Real) or (is_array and len(value.reshape(-1)) == 1):
                self.add(name, float(value.item() if is_array else value), step)
            else:
                self._stock = self._stock or TensorBoardOutputFormat(str(self._path.parent))
                self._stock.write({name: value}, {name: ()}, step)

    def close(self) -> None:
        if self._stock:
            self._stock.close()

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
