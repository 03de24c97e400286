"""Results as tables in the terminal."""

from collections.abc import Sequence
from itertools import pairwise

from kortspel_agents.arena.results import Report
from kortspel_app.reports.runs import RunGroup
from kortspel_app.reports.wording import (
    COMPARISON_HEADS,
    COMPARISON_METHOD,
    INTERRUPTED,
    comparison_cells,
    heading,
    verdict,
)
from kortspel_app.terminal import interval, say, show_table
from kortspel_train.history import Score

_MOST_PAIRS_SHOWN = 45  # those of ten agents


def show_report(report: Report) -> None:
    say(heading(report))
    if report.ratings:
        _show_tournament(report)
    else:
        _show_results(report)
    if report.interrupted:
        say(INTERRUPTED)


def _show_results(report: Report) -> None:
    heads = ["Agent", "Against", "Games", "Won", "95% interval", "Truncated"]
    rows = (
        [
            *(result.agent, result.opponent, f"{result.games:,}", f"{result.win_rate:.1%}"),
            *(interval(result.ci95), f"{result.truncated:,}"),
        ]
        for result in report.results
    )
    if report.kind == "tournament":
        show_table(heads, rows, text_columns=2)
    else:  # the heading has named the one agent
        show_table(heads[1:], (row[1:] for row in rows))


def _show_tournament(report: Report) -> None:
    cells = {(result.agent, result.opponent): f"{result.win_rate:.1%}" for result in report.results}
    names = [rating.agent for rating in report.ratings]
    show_table(
        ["", "Agent", "Elo", "95% interval", *(f"v {i + 1}" for i in range(len(names)))],
        (
            [
                *(str(place), rating.agent, f"{rating.elo:.0f}"),
                f"{rating.ci95[0]:.0f} to {rating.ci95[1]:.0f}",
                *(cells.get((rating.agent, name), "") for name in names),
            ]
            for place, rating in enumerate(report.ratings, 1)
        ),
        text_columns=2,
    )
    if truncated := max(result.truncated for result in report.results):
        say(f"Up to {truncated:,} games of a pairing were truncated. They are nobody's wins.")
    if report.comparisons:
        _show_comparisons(report)
    say(verdict(report))


def _show_comparisons(report: Report) -> None:
    pairs = report.comparisons
    say(COMPARISON_METHOD)
    if len(pairs) > _MOST_PAIRS_SHOWN:
        neighbours = set(pairwise(rating.agent for rating in report.ratings))
        pairs = tuple(pair for pair in pairs if (pair.first, pair.second) in neighbours)
        say("These are the neighbours in the ranking. --json, --csv and --html have every pair.")
    show_table(COMPARISON_HEADS, map(comparison_cells, pairs), text_columns=2)


def show_scores(scores: Sequence[Score]) -> None:
    show_table(
        ["Against", "Players", "Won", "95% interval"],
        ([s.opponent, str(s.num_players), f"{s.win_rate:.1%}", interval(s.ci95)] for s in scores),
    )


def show_runs(groups: Sequence[RunGroup]) -> None:
    say("The chosen agents, on deals used for neither training nor selection:")
    show_table(
        ["Runs", "Against", "Seeds", "Won", "95% interval"],
        (
            [
                group.name,
                score.label,
                str(len(group.finished)),
                f"{score.win_rate:.1%}",
                interval(score.ci95),
            ]
            for group in groups
            for score in group.final_scores()
        ),
        text_columns=2,
    )
    if names := [name for group in groups for name, run in group.runs.items() if not run.final]:
        say(f"Unfinished, and so left out: {', '.join(names)}")
