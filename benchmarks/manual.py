"""Puts measured tables into the manual."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from kortspel import files

DOCS = Path(__file__).parent.parent / "docs"


def markdown(head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def with_reach(mean: object) -> str:
    """A score, and half of its interval."""
    return f"{mean.score:.3f} ± {(mean.ci95[1] - mean.ci95[0]) / 2:.3f}".replace("-", "−")


def rewrite(part: str, text: str) -> None:
    """Print the text, and put it between the marks for this part, on whichever page has them."""
    print(f"{text}\n", flush=True)
    between = re.compile(rf"(<!-- measured: {part} -->\n).*?(<!-- end -->)", re.DOTALL)
    pages = DOCS.parent / "README.md", *DOCS.rglob("*.md")
    (page,) = (page for page in pages if between.search(page.read_text("utf-8")))
    rewritten = between.sub(lambda marks: f"{marks[1]}{text}\n{marks[2]}", page.read_text("utf-8"))
    files.write_atomically(page, rewritten)
