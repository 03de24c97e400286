"""Results as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from kortspel_agents.arena.results import FORMAT_VERSION, Report
from kortspel_app.reports.runs import RunGroup

Row = dict[str, object]


def report_rows(report: Report) -> Iterator[Row]:
    ratings = {rating.agent: rating for rating in report.ratings}
    comparisons = dict(_comparison_columns(report))
    for result in report.results:
        row = asdict(result)
        del row["lineup"]  # the opponent's name spells it out
        row["ci95_low"], row["ci95_high"] = row.pop("ci95")
        row |= {f"seat_{seat}": rate for seat, rate in enumerate(row.pop("by_seat"))}
        row |= {f"length_{name}": length for name, length in row.pop("lengths").items()}
        if rating := ratings.get(result.agent):
            row |= {"elo": rating.elo, "elo_low": rating.ci95[0], "elo_high": rating.ci95[1]}
        row |= {"game": report.game, "num_players": report.num_players, "seed": report.seed}
        # Columns that not every report has come last, so that the others keep their places.
        row |= {"format_version": FORMAT_VERSION}
        row |= comparisons.get((result.agent, result.opponent), {})
        yield row | ({"interrupted": True} if report.interrupted else {})


def _comparison_columns(report: Report) -> Iterator[tuple[tuple[str, str], Row]]:
    """Each pair from both sides."""
    for pair in report.comparisons:
        for names, sign in (((pair.first, pair.second), 1), ((pair.second, pair.first), -1)):
            low, high = sorted(sign * end for end in pair.ci95)
            lead = {"difference": sign * pair.difference, "difference_low": low}
            yield (
                names,
                {**lead, "difference_high": high, "p_value": pair.p_value, "differ": pair.differ},
            )


def run_rows(groups: Sequence[RunGroup]) -> Iterator[Row]:
    for group in groups:
        for name, history in group.runs.items():
            stages = [("selection", point, point.scores) for point in history.points]
            stages.append(("final", history.best, history.final))
            for deals, point, scores in stages:
                for score in scores:
                    row: Row = {"run": name, "seed": history.seed, "deals": deals} | asdict(score)
                    del row["ci95"]
                    row["ci95_low"], row["ci95_high"] = score.ci95
                    yield row | {"steps": point.steps, "seconds": point.seconds}


def as_csv(rows: Iterator[Row]) -> str:
    table = [row | {"format_version": FORMAT_VERSION} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for row in table for column in row}))
    writer.writeheader()
    writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in table)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
