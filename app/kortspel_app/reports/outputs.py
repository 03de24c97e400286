"""Shows results, and writes the files that were asked for."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from kortspel import KortspelError, files
from kortspel_agents.arena.results import FORMAT_VERSION, Report
from kortspel_app.reports.page import report_page, runs_page
from kortspel_app.reports.runs import RunGroup
from kortspel_app.reports.screen import show_report, show_runs
from kortspel_app.reports.spreadsheet import as_csv, report_rows, run_rows


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    csv: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        paths = [path.resolve() for path in (self.json, self.csv, self.html) if path]
        if len(set(paths)) < len(paths):
            raise KortspelError("--json, --csv and --html each need a file of their own.")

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
