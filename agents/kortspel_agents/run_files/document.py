"""A dataclass that is the whole of a JSON file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from kortspel import files
from kortspel_agents.stored.documents import parse_as, save_as_json

MAX_BYTES = 64 * 2**20


@dataclass
class Document:
    KIND: ClassVar[str]
    FORMAT_VERSION: ClassVar[int] = 1

    def to_dict(self) -> dict[str, Any]:
        return files.stamp(self.KIND, self.FORMAT_VERSION) | asdict(self)

    def save(self, path: files.PathLike) -> None:
        save_as_json(path, self.to_dict())

    def write(self, path: Path) -> None:
        """In a run's or a sweep's own folder, over whatever is there."""
        files.write_json(path, self.to_dict())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(files.parse_json(files.read_text(path, MAX_BYTES), path), path)

    @classmethod
    def parse(cls, stored: object, path: Path) -> Self:
        content = files.check_stamp(stored, cls.KIND, cls.FORMAT_VERSION, path)
        document = parse_as(cls, content, path)
        document.check(path)
        return document

    def check(self, path: Path) -> None:
        """Refuse what has the right types but cannot be right."""
