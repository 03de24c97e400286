"""The report of what a run depends on."""

from kortspel_agents.run_files.dependency_index import DependencyIndex
from kortspel_app.reports.layout import Content, Row, Section, Table


def content(index: DependencyIndex) -> Content:
    rows = [Row([name, identity.sha256[:16]]) for name, identity in index.names.items()]
    return Content(
        "What a run depends on",
        "This file holds no results: it lists the checkpoints and code that a run began with.",
        "For the run's results, name its folder.",
        [Section("Checkpoints and code", table=Table(["Name", "Start of its SHA-256"], rows))],
    )
