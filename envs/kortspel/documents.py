"""The base of every stored format: a dataclass that pydantic checks when it is read."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from annotated_types import Ge, Le

from kortspel import files
from kortspel.errors import KortspelError, error_prefix, short_repr
from kortspel.migrations import migrated

FORMAT_VERSION = 1  # of every format
MAX_BYTES = 64 * 2**20

Share = Annotated[float, Ge(0), Le(1)]
Count = Annotated[int, Ge(0)]
Interval = tuple[float, float]


class Document:
    """A subclass is a dataclass, whose fields are the keys of its JSON."""

    KIND: ClassVar[str]
    __pydantic_config__: ClassVar[Any] = {"allow_inf_nan": False}

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as plain data."""
        stamp = {"format": f"kortspel-{self.KIND}", "format_version": FORMAT_VERSION}
        return stamp | asdict(self)  # type: ignore[call-overload, no-any-return]

    def save(self, path: files.PathLike) -> None:
        """Write it as JSON, which `kortspel report` reads.

        Args:
            path: The file to write. Missing folders are made, and only a file of this kind is
                replaced.
        """
        files.check_replaceable(path := files.as_path(path), self.KIND)
        files.write_json(path, self.to_dict())

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(files.parse_json(files.read_text(path, MAX_BYTES), path), path)

    @classmethod
    def parse(cls, stored: object, where: object) -> Self:
        """Reads what `to_dict` gave, in this release or an earlier one."""
        import pydantic  # slow to import, and only readers need it

        with error_prefix(where):
            if not isinstance(stored, dict) or stored.get("format") != f"kortspel-{cls.KIND}":
                other = stored.get("format") if isinstance(stored, dict) else None
                hint = f" Its format is {short_repr(other)}." if other else ""
                raise KortspelError(f"not a Kortspel {cls.KIND} file.{hint}")
            check_version(stored.get("format_version"), cls.KIND)
            try:
                document = pydantic.TypeAdapter(cls).validate_python(migrated(cls.KIND, stored))
            except pydantic.ValidationError as errors:
                first = errors.errors()[0]
                raise KortspelError(
                    f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
                ) from None
            return document.checked()

    def checked(self) -> Self:
        """Itself, unless its fields have the right types but contradict each other."""
        return self


def check_version(found: object, kind: str) -> None:
    if type(found) is not int or found < 1:
        raise KortspelError(f"format_version {short_repr(found)} is not a version.")
    if found > FORMAT_VERSION:
        raise KortspelError(
            f"this {kind} has format version {short_repr(found)}, from a later Kortspel. "
            f"This one reads up to version {FORMAT_VERSION}: upgrade it."
        )
