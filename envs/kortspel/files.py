"""Reading users' files within limits, and writing so that a crash leaves nothing half done."""

import json
import os
import re
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kortspel.errors import KortspelError, short_repr

PathLike = str | os.PathLike[str]

# How our files start. JSON and safetensors name their format first.
_STAMP = rb'(.{8}\{"__metadata__":\{"kortspel":")?\{\s*\\?"format\\?":\s*\\?"kortspel-%b\\?"'
_SIGNATURES = {
    "CSV": rb"[\w,.-]+,format_version[,\r]",
    "HTML": rb"\s*<!doctype html>.{,300}style-src 'unsafe-inline'; img-src data:\">\s<title>",
    "figure": rb"(%PDF|\x89PNG|<\?xml).*A Kortspel figure",
    "GIF": rb"GIF.{,1000}A Kortspel replay",
    "ONNX": rb"\x08.\x12\x08Kortspel",
}
_SIGNED_WITHIN = 2**22
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 3)  # in seconds


def as_path(path: PathLike) -> Path:
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise KortspelError(f"{short_repr(path)} is not a path.")
    return Path(os.path.expanduser(text))


def check_size(path: Path, limit: int) -> None:
    if not os.path.isfile(path):
        raise KortspelError(f"{path}: {'not a file' if os.path.exists(path) else 'no such file'}.")
    if path.stat().st_size > limit:
        raise KortspelError(f"{path}: larger than the limit of {limit / 2**20:g} MiB.")


def read_text(path: Path, limit: int) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with any line ends."""
    check_size(path, limit)
    try:
        return path.read_text(json.detect_encoding(path.read_bytes()))
    except OSError as error:
        raise KortspelError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KortspelError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from error


def parse_json(text: str, where: object) -> Any:
    def no_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found: dict[str, object] = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f"the key {short_repr(key)} is given twice")
            found[key] = value
        return found

    def bounded(digits: str) -> int:
        if abs(float(digits)) > 2**64:
            raise ValueError(f"the number {short_repr(digits)} is too large")
        return int(digits)

    try:
        return json.loads(text, object_pairs_hook=no_repeats, parse_int=bounded)
    except RecursionError:
        raise KortspelError(f"{where}: nested too deeply.") from None
    except ValueError as error:
        raise KortspelError(f"{where}: not valid JSON: {error}.") from error


def check_replaceable(path: Path, kind: str) -> None:
    """An output may replace only an earlier output of its own kind, or an empty file."""
    if not os.path.isfile(real := os.path.realpath(path)):  # which can pass folders yet to be made
        return
    try:
        with open(real, "rb") as file:
            content = file.read(_SIGNED_WITHIN)
    except OSError as error:
        raise KortspelError(f"{path}: cannot be read: {error.strerror}.") from error
    signature = _SIGNATURES.get(kind) or _STAMP % kind.encode()
    if content and not re.match(signature, content, re.DOTALL):
        raise KortspelError(
            f"{path} is not an earlier {kind} file of Kortspel's, so it is not replaced. "
            "Name another file, or delete that one."
        )


def write_atomically(path: Path, data: bytes | str) -> None:
    """The file is afterwards either what it was, or all of `data`."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            with path.open("wb") as stream:  # a pipe or a device must not be replaced
                stream.write(_encoded(data))
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(_encoded(data))
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise KortspelError(f"{path}: cannot be written: {error.strerror}.") from error


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while a reader, such as a virus scanner, has the file open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            os.replace(draft, path)
            return
        time.sleep(pause)
    os.replace(draft, path)


def write_json(path: Path, data: Mapping[str, object], indent: int | None = 2) -> None:
    separators = None if indent else (",", ":")
    text = json.dumps(data, indent=indent, separators=separators, ensure_ascii=False)
    write_atomically(path, text + "\n")


def _encoded(data: bytes | str) -> bytes:
    return data.encode("utf-8", "replace") if isinstance(data, str) else data
