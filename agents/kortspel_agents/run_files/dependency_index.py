"""The checkpoints and code that a run or a sweep began with."""

import re
from dataclasses import dataclass
from typing import Self

from kortspel.documents import Document
from kortspel.errors import KortspelError


@dataclass(frozen=True)
class Identity:
    sha256: str  # of weights, or of code
    label: str  # what scores call it: its first name, so that a curve goes on after a move


@dataclass
class DependencyIndex(Document):
    KIND = "dependencies"

    names: dict[str, Identity]

    def checked(self) -> Self:
        for name, identity in self.names.items():
            if not re.fullmatch("[0-9a-f]{64}", identity.sha256):  # it becomes a file's name
                raise KortspelError(f"{name}.sha256 is not a hash.")
        return self
