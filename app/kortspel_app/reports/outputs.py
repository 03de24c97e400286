"""Shows results, and writes the files that were asked for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import chain, count
from pathlib import Path

from kortspel import files
from kortspel_agents.arena.results import FORMAT_VERSION, Report
from kortspel_app.reports.destinations import checked_outputs
from kortspel_app.reports.page import report_page, runs_page
from kortspel_app.reports.runs import RunGroup
from kortspel_app.reports.screen import show_report, show_runs
from kortspel_app.reports.spreadsheet import as_csv, report_rows, run_rows
from kortspel_app.terminal import note


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    csv: Path | None = None
    html: Path | None = None

    @classmethod
    def checked(
        cls,
        json: str | None,
        csv: str | None = None,
        html: str | None = None,
        *,
        reads: Iterable[Path],
        also_writes: Iterable[Path] = (),
    ) -> "Outputs":
        """From the flags as they were typed. The keywords are those of `checked_outputs`."""
        names = {"--json": json, "--csv": csv, "--html": html}
        return cls(*map(checked_outputs(names, reads, also_writes).get, names))

    @contextmanager
    def keeping_partial_results(self) -> Iterator[None]:
        """Presents what a benchmark or tournament had finished, if something stops it."""
        try:
            yield
        except BaseException as stop:
            if report := getattr(stop, "partial_report", None):
                paths = [path and _partial_path(path) for path in (self.json, self.csv, self.html)]
                Outputs(*paths).present(report)
                for path in filter(None, paths):
                    note(f"The results so far are in {path}")
            raise

    def present(self, report: Report) -> None:
        """The files come first and the screen regardless, so that one failing loses no results."""
        try:
            if self.json:
                report.save(self.json)
            if self.csv:
                files.write_atomically(self.csv, as_csv(report_rows(report)))
            if self.html:
                files.write_atomically(self.html, report_page(report))
        finally:
            show_report(report)

    def present_runs(self, groups: Sequence[RunGroup]) -> None:
        if self.json:
            summaries = [
                asdict(group) | {"final": [asdict(score) for score in group.final_scores()]}
                for group in groups
            ]
            files.write_json(self.json, files.stamp("runs", FORMAT_VERSION) | {"groups": summaries})
        if self.csv:
            files.write_atomically(self.csv, as_csv(run_rows(groups)))
        if self.html:
            files.write_atomically(self.html, runs_page(groups))
        show_runs(groups)


def _partial_path(path: Path) -> Path:
    """A new file beside it, so that unfinished results neither replace nor pass for whole ones."""
    if path.exists() and not path.is_file():
        return path  # a pipe or a device
    marks = chain(["partial"], (f"partial-{number}" for number in count(2)))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return next(name for name in names if not os.path.lexists(name))
