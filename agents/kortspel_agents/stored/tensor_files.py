"""Safetensors files that carry one JSON document as their metadata."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from kortspel import files
from kortspel.errors import KortspelError, quoted

MAX_BYTES = 2**31
_KEY = "kortspel"


def write_tensors(path: Path, tensors: dict[str, Any], document: dict[str, Any]) -> None:
    files.write_atomically(path, safetensors.numpy.save(tensors, {_KEY: json.dumps(document)}))


def read_tensors(
    path: Path, kind: str, version: int, limit: int = MAX_BYTES
) -> tuple[dict[str, Any], dict[str, Any]]:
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
                "so Kortspel does not open it. If you trust it, load it yourself and wrap it:\n"
                "  model = MaskablePPO.load(path)\n"
                "  agent = kortspel_agents.from_policy(\n"
                "      lambda obs, masks: model.predict(obs, action_masks=masks)[0], game=GAME)"
            ) from None
        raise KortspelError(f"{path}: not a whole safetensors file ({quoted(error)}).") from error
    document = files.check_stamp(files.parse_json(text, path), kind, version, path)
    for name, tensor in tensors.items():
        if tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise KortspelError(f"{path}: tensor {name!r} does not hold finite float32 numbers.")
    return tensors, document


def check_shapes(tensors: dict[str, Any], expected: dict[str, tuple[int, ...]]) -> None:
    for name in sorted(tensors.keys() | expected.keys()):
        found = tensors[name].shape if name in tensors else None
        if found != expected.get(name):
            raise KortspelError(f"tensor {name!r} has shape {found}, not {expected.get(name)}.")
