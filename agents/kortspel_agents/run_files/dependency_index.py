"""The checkpoints and code that a run or a sweep began with."""

import re
from dataclasses import dataclass
from pathlib import Path

from kortspel.errors import KortspelError
from kortspel_agents.run_files.document import Document


@dataclass(frozen=True)
class Identity:
    sha256: str  # of weights, or of code
    label: str  # what scores call it: its first name, so that a curve goes on after a move


@dataclass
class DependencyIndex(Document):
    KIND = "dependencies"

    names: dict[str, Identity]

    def check(self, path: Path) -> None:
        for name, identity in self.names.items():
            if not re.fullmatch("[0-9a-f]{64}", identity.sha256):  # it becomes a file's name
                raise KortspelError(f"{path}: {name}.sha256 is not a hash.")
