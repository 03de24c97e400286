"""Checks a command's output files before any work, and then shows and writes its results."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from kortspel import KortspelError, files
from kortspel.documents import FIGURE_ENDINGS, as_csv
from kortspel_agents.arena.exploit import Exploitability
from kortspel_agents.arena.report_files import Stored
from kortspel_agents.arena.results import Report
from kortspel_agents.arena.score.comparison import ScoreComparison
from kortspel_agents.arena.score.curves import ScoreCurve
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_app.reports.layout import as_page, show
from kortspel_app.reports.scores import figure_of
from kortspel_app.reports.sources import Findings, as_findings, content_of
from kortspel_app.terminal import note


def checked_outputs(
    names: Mapping[str, str | None], reads: Iterable[Path] = (), also_writes: Iterable[Path] = ()
) -> dict[str, Path]:
    """The path of each output by its kind of file, if it is safe to write there.

    `reads` are the inputs that could be of an output's kind. `also_writes` are the other files and
    folders that the command will make, and their names may have wildcards.
    """
    paths = {kind: _writable(name) for kind, name in names.items() if name is not None}
    inputs, taken = set(map(_identity, reads)), list(also_writes)
    for path in paths.values():
        if _identity(path) in inputs:
            raise KortspelError(f"{path} is an input of this command. Name another file.")
        for other in (other for other in taken if _clash(path, other)):
            raise KortspelError(
                f"{path} clashes with {other}. Outputs each need a file of their own."
            )
        taken.append(path)
    for kind, path in paths.items():
        files.check_replaceable(path, kind)
    return paths


def _writable(name: str) -> Path:
    path = files.as_path(name)
    existing = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
    if existing.is_dir() == (existing == path) or not os.access(existing, os.W_OK):
        raise KortspelError(f"{path}: cannot be written as a file.")
    return path


def _identity(path: Path) -> object:
    """A key that is equal for all names of one file, such as links and paths with `..`."""
    for spelling in (path, os.path.realpath(path)):  # the second can pass folders yet to be made
        if os.path.exists(spelling):
            status = os.stat(spelling)
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _clash(path: Path, other: Path) -> bool:
    """Whether they are one file, or one would have to be a folder for the other to lie in."""
    real, other_real = Path(os.path.realpath(path)), Path(os.path.realpath(other))
    return (
        _identity(path) == _identity(other)
        or (real.parent == other_real.parent and "*" in other.name and real.match(other.name))
        or real in other_real.parents
        or other_real in real.parents
    )


@dataclass(frozen=True)
class OutputFiles:
    json: Path | None = None
    csv: Path | None = None
    html: Path | None = None
    figure: Path | None = None  # only for a score's curve
    command: str | None = None  # that is measuring, for the report to store

    @classmethod
    def checked(
        cls,
        kind: str,
        json: str | None,
        csv: str | None = None,
        html: str | None = None,
        figure: str | None = None,
        *,
        command: str | None = None,
        reads: Iterable[Path] = (),
        also_writes: Iterable[Path] = (),
    ) -> "OutputFiles":
        """The files that the flags name. The keywords are those of `checked_outputs`."""
        if figure is not None and Path(figure).suffix.lower() not in FIGURE_ENDINGS:
            raise KortspelError(f"--figure {figure}: end its name in {', '.join(FIGURE_ENDINGS)}.")
        names = {kind: json, "CSV": csv, "HTML": html, "figure": figure}
        paths = checked_outputs(names, reads, also_writes)
        for ending, name in {".json": json, ".csv": csv, ".html": html}.items():
            if name and Path(name).suffix.lower() in {".json", ".csv", ".html"} - {ending}:
                raise KortspelError(f"--{ending[1:]} {name}: end its name in {ending}.")
        return cls(
            paths.get(kind), paths.get("CSV"), paths.get("HTML"), paths.get("figure"), command
        )

    @contextmanager
    def keeping_partial_results(self) -> Iterator[None]:
        """Presents what a command had finished, if something stops it."""
        try:
            yield
        except BaseException as stop:
            if report := getattr(stop, "partial_report", None):
                given = {name: path for name, path in vars(self).items() if isinstance(path, Path)}
                paths: dict[str, Any] = {name: _partial_path(path) for name, path in given.items()}
                replace(self, **paths).present(report)
                for path in paths.values():
                    note(f"The results so far are in {path}")
            raise

    def present(self, found: Findings) -> None:
        """The files come first and the screen regardless, so that one failing loses no results."""
        if self.command and isinstance(found, Report | ScoreReport | Exploitability):
            is_drawn = isinstance(found, ScoreReport) and found.seed is not None
            seed = f" --seed {found.seed}" * (is_drawn and "--seed" not in self.command)
            found = replace(found, command=self.command + seed)
        if self.command and isinstance(found, ScoreComparison):
            scores = {name: replace(s, command=self.command) for name, s in found.scores.items()}
            found = replace(found, scores=scores)
        try:
            if self.json:
                found.save_json(self.json)
        finally:
            content = content_of(found)
            try:
                if self.csv:
                    files.write_atomically(self.csv, as_csv(found.rows()))
                if self.html:
                    files.write_atomically(self.html, as_page(content))
                if self.figure:
                    _draw(found, self.figure)
                    note(f"The figure is in {self.figure}")
            finally:
                show(content)


def save_drawn(report: Stored, path: Path) -> None:
    """A report's own `save` calls this for a page or a figure."""
    is_page = path.suffix.lower() == ".html"
    files.check_replaceable(path, "HTML" if is_page else "figure")
    if is_page:
        files.write_atomically(path, as_page(content_of(as_findings(report))))
    else:
        _draw(as_findings(report), path)


def as_notebook_cell(report: Stored) -> str:
    return as_page(content_of(as_findings(report)), "notebook.html")


def _draw(found: Findings, path: Path) -> None:
    if not isinstance(found, ScoreCurve):
        raise KortspelError(
            "Only a curve is drawn as a figure. `kortspel score --curve` measures one."
        )
    import matplotlib

    drawn = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        figure_of(found).savefig(
            drawn,
            format=path.suffix[1:].lower(),
            dpi=300,
            metadata={"Creator": "A Kortspel figure"},
        )
    files.write_atomically(path, drawn.getvalue())


def _partial_path(path: Path) -> Path:
    """A new file beside it, so that unfinished results neither replace nor pass for whole ones."""
    if path.exists() and not path.is_file():
        return path  # a pipe or a device
    marks = chain(["partial"], (f"partial-{number}" for number in count(2)))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return next(name for name in names if not os.path.lexists(name))
