"""Writes a document as JSON, and checks a stored one against the dataclass that describes it."""

import platform
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, TypeVar

from kortspel import __version__, files
from kortspel.errors import KortspelError

Document = TypeVar("Document")


def parse_as(kind: type[Document], stored: Any, where: object) -> Document:
    import pydantic  # slow to import, and only readers need it

    try:
        return pydantic.TypeAdapter(kind).validate_python(stored)
    except pydantic.ValidationError as errors:
        first = errors.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise KortspelError(f"{where}: {key}: {first['msg']}.") from None


def versions() -> dict[str, str]:
    """Of what results depend on."""
    libraries = {name: version(name) for name in ("numpy", "numba")}
    return {"kortspel": __version__, "python": platform.python_version(), **libraries}


def save_as_json(path: files.PathLike, document: Mapping[str, object]) -> None:
    path = files.as_path(path)
    if path.suffix.lower() in (".csv", ".html"):
        warnings.warn(f"{path} will hold JSON. `kortspel report` converts it.", stacklevel=3)
    files.check_replaceable(path, str(document["format"]).removeprefix("kortspel-"))
    files.write_json(path, document)
