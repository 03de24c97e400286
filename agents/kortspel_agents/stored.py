"""Checks a stored document against the dataclass that describes it."""

from typing import Any, TypeVar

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
