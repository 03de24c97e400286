"""Safetensors files that carry one JSON document as their metadata."""

import json
import zipfile
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy

from kortspel import files
from kortspel.documents import Document
from kortspel.errors import KortspelError, quoted

_MAX_BYTES = 2**31
_KEY = "kortspel"

Metadata = TypeVar("Metadata", bound=Document)


def write_tensors(path: Path, tensors: dict[str, Any], document: Document) -> None:
    files.write_atomically(
        path, safetensors.numpy.save(tensors, {_KEY: json.dumps(document.to_dict())})
    )


def read_tensors(
    path: Path, kind: type[Metadata], limit: int = _MAX_BYTES
) -> tuple[dict[str, Any], Metadata]:
    """The tensors, all finite float32, and the document."""
    files.check_size(path, limit)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY, "null")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except Exception as error:  # the library has no one class for a file that it cannot read
        if path.suffix == ".zip" or zipfile.is_zipfile(path):
            raise KortspelError(
                f"{path}: a zip, as Stable-Baselines3 and torch save, can run code when opened, "
                "so Kortspel does not open it. If you trust it, load it yourself, as in "
                "MaskablePPO.load(path), and give the model as the agent."
            ) from None
        raise KortspelError(f"{path}: not a whole safetensors file ({quoted(error)}).") from error
    document = kind.parse(files.parse_json(text, path), path)
    for name, tensor in tensors.items():
        if tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise KortspelError(f"{path}: tensor {name!r} does not hold finite float32 numbers.")
    return tensors, document


def check_shapes(tensors: dict[str, Any], expected: dict[str, tuple[int, ...]]) -> None:
    for name in sorted(tensors.keys() | expected.keys()):
        found = tensors[name].shape if name in tensors else None
        if found != expected.get(name):
            raise KortspelError(f"tensor {name!r} has shape {found}, not {expected.get(name)}.")
