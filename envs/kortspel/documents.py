"""The base of every stored format: a dataclass that pydantic checks when it is read."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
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
Row = dict[str, object]

FIGURE_ENDINGS = (".pdf", ".svg", ".png")
_APP = "kortspel_app"  # which draws reports, and is not in the light distribution


class Document:
    """A subclass is a dataclass, whose fields are the keys of its JSON."""

    KIND: ClassVar[str]
    __pydantic_config__: ClassVar[Any] = {"allow_inf_nan": False}

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as plain data."""
        stamp = {"format": f"kortspel-{self.KIND}", "format_version": FORMAT_VERSION}
        return stamp | asdict(self)  # type: ignore[call-overload, no-any-return]

    def save(self, path: files.PathLike) -> None:
        """Write the kind of file that its name ends in.

        Args:
            path: A file ending in `.json`, which `kortspel report` reads, in `.csv` or `.html`,
                or for a curve in `.pdf`, `.svg` or `.png`. Missing folders are made, and only a
                file of this kind is replaced.
        """
        save_by_ending(self, files.as_path(path), self.save_json)

    def save_json(self, path: Path) -> None:
        files.check_replaceable(path, self.KIND)
        files.write_json(path, self.to_dict())

    def rows(self) -> list[Row]:
        """The figures as flat dicts, which `pandas.DataFrame` takes. The CSV has the same rows."""
        return as_table(self._rows())

    def _rows(self) -> Iterable[Row]:
        raise NotImplementedError

    def _repr_html_(self) -> str | None:
        return _reports().as_notebook_cell(self) if find_spec(_APP) else None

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


def as_table(rows: Iterable[Row]) -> list[Row]:
    """Every row gets every column, and a list or a dict becomes its JSON."""
    stamped = [row | {"format_version": FORMAT_VERSION} for row in rows]
    blank = {column: None for row in stamped for column in row}
    return [blank | {column: _flat(cell) for column, cell in row.items()} for row in stamped]


def _flat(cell: object) -> object:
    return json.dumps(cell) if isinstance(cell, list | tuple | dict) else cell


def with_interval(name: str, figure: float, ci95: Interval) -> Row:
    return {name: figure, "ci95_low": ci95[0], "ci95_high": ci95[1]}


def with_settings(row: Row, settings: Row) -> Row:
    """A setting with the name of a measured column, such as `steps`, gets "config." before it."""
    return row | {f"config.{key}" if key in row else key: each for key, each in settings.items()}


def as_typed(settings: Mapping[str, object]) -> str:
    """Rule options or config keys, as the command line takes them."""
    return ", ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in settings.items()
    )


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else ["row", "format_version"])
    writer.writeheader()
    writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell


def save_by_ending(report: Any, path: Path, save_json: Callable[[Path], None]) -> None:
    ending = path.suffix.lower()
    if ending == ".json" or not ending[1:].isalpha():
        save_json(path)
    elif ending == ".csv":
        files.check_replaceable(path, "CSV")
        files.write_atomically(path, as_csv(report.rows()))
    elif ending in (".html", *FIGURE_ENDINGS):
        _reports().save_drawn(report, path)
    else:
        raise KortspelError(
            f"{path}: end its name in .json, .csv or .html, or for a curve in .pdf, .svg or .png. "
            "For another kind of file, give rows() to pandas.DataFrame."
        )


def _reports() -> Any:
    if not find_spec(_APP):
        raise KortspelError("Pages and figures need all of Kortspel. Save it as .json or .csv.")
    return import_module(f"{_APP}.reports.outputs")
