"""Writes a document as JSON, and checks a stored one against the dataclass that describes it."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeVar

from kortspel import files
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


def save_as_json(path: files.PathLike, document: Mapping[str, object]) -> None:
    path = files.as_path(path)
    if path.suffix.lower() in (".csv", ".html"):
        warnings.warn(f"{path} will hold JSON. `kortspel report` converts it.", stacklevel=3)
    files.write_json(path, document)
