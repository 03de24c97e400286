"""Results as CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import asdict

from kortspel import Record
from kortspel.documents import FORMAT_VERSION
from kortspel_agents.arena.exploit import Exploitability
from kortspel_agents.arena.results import Report
from kortspel_agents.arena.score.comparison import ScoreComparison, ScoreCurve
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_agents.stored.runs import DependencyIndex, RunGroups
from kortspel_app.reports.sources import Findings
from kortspel_app.reports.wording import as_typed

CsvRow = dict[str, object]


def as_csv(found: Findings) -> str:
    table = [row | {"format_version": FORMAT_VERSION} for row in _rows(found)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for row in table for column in row}))
    writer.writeheader()
    writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in table)
    return text.getvalue()


def _rows(found: Findings) -> Iterator[CsvRow]:
    match found:
        case Report():
            return _report_rows(found)
        case ScoreReport():
            return _score_rows(found)
        case ScoreComparison():
            return _compared_rows(found)
        case ScoreCurve():
            return _curve_rows(found)
        case Exploitability():
            return _exploitability_rows(found)
        case RunGroups():
            return _run_rows(found)
        case Record():
            return ({"step": step, "action": each} for step, each in enumerate(found.actions, 1))
        case DependencyIndex():
            return ({"name": name} | asdict(identity) for name, identity in found.names.items())


def _report_rows(report: Report) -> Iterator[CsvRow]:
    ratings = {rating.agent: rating for rating in report.ratings}
    comparisons = dict(_comparison_columns(report))
    for result in report.results:
        row = asdict(result)
        del row["lineup"], row["opponent_wins"], row["by_game"]
        row["ci95_low"], row["ci95_high"] = row.pop("ci95")
        row |= {f"seat_{seat}": rate for seat, rate in enumerate(row.pop("by_seat"))}
        row |= {f"length_{name}": length for name, length in row.pop("lengths").items()}
        if rating := ratings.get(result.agent):
            row |= {"elo": rating.elo, "elo_low": rating.ci95[0], "elo_high": rating.ci95[1]}
        row |= {"game": report.game, "num_players": report.num_players, "seed": report.seed}
        # Columns that not every report has come last, so that the others keep their places.
        row |= {"format_version": FORMAT_VERSION}
        row |= comparisons.get((result.agent, result.opponent), {})
        if result.lineup:
            row |= {f"opponent_{n}_wins": wins for n, wins in enumerate(result.opponent_wins, 1)}
        if report.match_games > 1:
            row |= {f"game_{n}": rate for n, rate in enumerate(result.by_game, 1)}
        yield row | ({"interrupted": True} if report.interrupted else {})


def _comparison_columns(report: Report) -> Iterator[tuple[tuple[str, str], CsvRow]]:
    """The columns for each pair's test, from both sides."""
    for pair in report.comparisons:
        for names, sign in (((pair.first, pair.second), 1), ((pair.second, pair.first), -1)):
            low, high = sorted(sign * end for end in pair.ci95)
            lead = {"difference": sign * pair.difference, "difference_low": low}
            yield (
                names,
                {**lead, "difference_high": high, "p_value": pair.p_value, "differ": pair.differ},
            )


def _score_rows(report: ScoreReport) -> Iterator[CsvRow]:
    """A row for each scenario, then for each mean and each agent. `row` says which it is."""
    rows: list[CsvRow] = []
    for scenario in report.scenarios:
        row = {"row": "scenario", "name": scenario.name} | _scored(scenario.score, scenario.ci95)
        row |= {"held_out": scenario.held_out, "num_players": scenario.num_players}
        row |= {"opponents": ", ".join(scenario.opponents)}
        row |= {"rules": as_typed(scenario.rules), "games": scenario.games}
        rows.append(row | {"win_rate": scenario.win_rate, "truncated": scenario.truncated})
    for name, mean in (
        ("all", report),
        ("training", report.training),
        ("held_out", report.held_out),
    ):
        if mean and mean.score is not None and mean.ci95:
            rows.append({"row": "mean", "name": name} | _scored(mean.score, mean.ci95))
    rows += ({"row": "agent", "name": s.agent} | _scored(s.score, s.ci95) for s in report.seeds)
    shared: CsvRow = {"game": report.game, "suite": report.suite, "fraction": report.fraction}
    shared |= {"met_held_out": ", ".join(report.met_held_out), "interrupted": report.interrupted}
    if report.match_games > 1:
        shared["match_games"] = report.match_games
        rows += ({"row": "game", "name": n, "score": x} for n, x in enumerate(report.by_game, 1))
    return (row | shared for row in rows)


def _compared_rows(found: ScoreComparison) -> Iterator[CsvRow]:
    """A row for each score, each of its seeds and each difference. `row` says which it is."""
    for name, report in found.all.items():
        assert report.score is not None and report.ci95
        about = {"name": name, "baseline": name in found.baselines, "track": report.track}
        yield {"row": "score", **about} | _scored(report.score, report.ci95)
        for seed in report.seeds:
            yield {"row": "seed", **about, "agent": seed.agent} | _scored(seed.score, seed.ci95)
    for pair in found.comparisons():
        test = {"against": pair.second, "p_value": pair.p_value, "differ": pair.differ}
        yield {"row": "difference", "name": pair.first, **test} | _scored(
            pair.difference, pair.ci95
        )


def _curve_rows(curve: ScoreCurve) -> Iterator[CsvRow]:
    for mean in curve.means():
        yield {"row": "mean", "run": "", "steps": mean.steps} | _scored(mean.score, mean.ci95)
    for run, points in curve.runs.items():
        for point in points:
            row = {"row": "snapshot", "run": run, "steps": point.steps}
            halves = {"training": point.training, "held_out": point.held_out}
            yield row | _scored(point.score, point.ci95) | halves


def _scored(score: float, ci95: tuple[float, float]) -> CsvRow:
    return {"score": score, "ci95_low": ci95[0], "ci95_high": ci95[1]}


def _exploitability_rows(found: Exploitability) -> Iterator[CsvRow]:
    yield {
        "agent": found.agent,
        "exploitability": found.value,
        "ci95_low": found.ci95[0],
        "ci95_high": found.ci95[1],
        "samples": found.samples,
        "samples_its_moves": found.samples_its_moves,
        "game": found.game,
        "rules": as_typed(found.rules),
        "seed": found.seed,
    }


def _run_rows(runs: RunGroups) -> Iterator[CsvRow]:
    if runs.sweep and not runs.groups:
        for trial in runs.sweep.trials:
            yield {"run": trial.folder, "deals": "selection", "win_rate": trial.score}
    for group in runs.groups:
        for name, history in group.runs.items():
            stages = [("selection", point, point.scores) for point in history.points]
            stages.append(("final", history.best, history.final))
            for deals, point, scores in stages:
                for score in scores:
                    row: CsvRow = {"run": name, "seed": history.seed, "deals": deals}
                    row |= asdict(score)
                    del row["ci95"], row["exploitability"]
                    row["ci95_low"], row["ci95_high"] = score.ci95
                    row |= {"steps": point.steps, "seconds": point.seconds}
                    is_measured = score.exploitability is not None
                    yield row | ({"exploitability": score.exploitability} if is_measured else {})


def _inert(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
