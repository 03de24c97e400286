"""Puts measured tables into docs/score.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from kortspel import files

PAGE = Path(__file__).parent.parent / "docs" / "score.md"


def markdown(head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def rewrite(part: str, text: str) -> None:
    """Print the text, and put it between the page's marks for this part."""
    print(f"{text}\n", flush=True)
    between = re.compile(rf"(<!-- measured: {part} -->\n).*?(<!-- end -->)", re.DOTALL)
    page, found = between.subn(
        lambda marks: f"{marks[1]}{text}\n{marks[2]}", PAGE.read_text("utf-8")
    )
    assert found == 1, f"{PAGE} has no place for {part}"
    files.write_atomically(PAGE, page)
