"""The right report for each kind of result."""

from kortspel import Record
from kortspel_agents.arena.exploitability import Exploitability
from kortspel_agents.arena.results import Report
from kortspel_agents.arena.score_comparisons import ScoreComparison
from kortspel_agents.arena.score_curves import ScoreCurve
from kortspel_agents.arena.score_results import ScoreReport
from kortspel_agents.run_files.dependency_index import DependencyIndex
from kortspel_agents.run_files.groups import RunGroups
from kortspel_app.reports.contents import (
    benchmarks,
    dependencies,
    exploitability,
    exploits,
    records,
    runs,
    score_comparisons,
    score_curves,
    scores,
    tournaments,
)
from kortspel_app.reports.layout import Content
from kortspel_app.reports.sources import Findings


def content_of(found: Findings) -> Content:
    match found:
        case Report(kind="tournament"):
            return tournaments.content(found)
        case Report():
            return (exploits.content if found.exploit_method else benchmarks.content)(found)
        case ScoreReport():
            return scores.content(found)
        case ScoreComparison():
            return score_comparisons.content(found)
        case ScoreCurve():
            return score_curves.content(found)
        case Exploitability():
            return exploitability.content(found)
        case RunGroups():
            return runs.content(found)
        case Record():
            return records.content(found)
        case DependencyIndex():
            return dependencies.content(found)
