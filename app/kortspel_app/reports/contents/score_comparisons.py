"""The report of several scores, side by side."""

from collections.abc import Iterator

from kortspel.engine.game import get_game
from kortspel_agents.arena.results import Comparison
from kortspel_agents.arena.score_comparisons import ScoreComparison
from kortspel_agents.arena.score_results import ScoreReport
from kortspel_app.reports.contents.phrases import joined
from kortspel_app.reports.contents.scores import caveats, interval
from kortspel_app.reports.layout import Content, Plot, Row, Section, Table


def content(found: ScoreComparison) -> Content:
    model, comparisons = next(iter(found.scores.values())), found.comparisons()
    ranked = dict(sorted(found.all.items(), key=lambda named: -(named[1].score or 0)))
    best = next(name for name in ranked if name in found.scores)
    return Content(
        f"{get_game(model.game).title}: scores on {model.suite}",
        " ".join([_verdict(best, ranked[best], comparisons), *_caveats(found)]),
        "A score of 0 is an equal share of the games, and 1 is winning them all.",
        [_scores(found, ranked), _differences(comparisons), _seeds(ranked), _scenarios(found)],
    )


def _verdict(best: str, report: ScoreReport, comparisons: list[Comparison]) -> str:
    others: dict[str, list[str]] = {
        "better than": [],
        "too close to call against": [],
        "worse than": [],
    }
    for pair in (pair for pair in comparisons if best in (pair.first, pair.second)):
        other, leads = (
            (pair.second, pair.difference > 0)
            if pair.first == best
            else (pair.first, pair.difference < 0)
        )
        relation = (
            ("better than" if leads else "worse than")
            if pair.differ
            else "too close to call against"
        )
        others[relation].append(other)
    told = [f"It is {relation} {joined(names)}." for relation, names in others.items() if names]
    return " ".join([f"{best} scores {report.score:z.3f}.", *told])


def _caveats(found: ScoreComparison) -> Iterator[str]:
    for name, report in found.scores.items():
        yield from (f"{name}: {caveat}" for caveat in caveats(report))
        if report.interrupted:
            yield f"{name} was cut short, so it lacks some of its seeds."
    if single := [name for name, report in found.scores.items() if len(report.seeds) == 1]:
        yield (
            f"With one seed, the tests of {joined(single)} cover only the luck of the deals. They "
            "tell of that agent, and not of the method that made it."
        )
    if len({report.track for report in found.scores.values()}) > 1:
        yield "The scores are not all on one track."


def _scores(found: ScoreComparison, ranked: dict[str, ScoreReport]) -> Section:
    rows = []
    for name, report in ranked.items():
        assert report.score is not None and report.ci95 and report.held_out
        label = name + " (baseline)" * (name in found.baselines)
        figures = f"{report.score:z.3f}", interval(report.ci95), f"{report.held_out.score:z.3f}"
        cells = label, report.track or "", str(len(report.seeds)), *figures
        rows.append(Row(cells, Plot(report.score, report.ci95, even=0)))
    start = -1 if min(report.score or 0 for report in ranked.values()) < 0 else 0
    heads = ["Name", "Track", "Seeds", "Score", "95% interval", "Held-out"]
    return Section("Scores", table=Table(heads, rows, 2, (start, 1), f"{start} to 1"))


def _differences(comparisons: list[Comparison]) -> Section:
    rows = [
        Row(
            [
                *(pair.first, pair.second, f"{pair.difference:+z.3f}", interval(pair.ci95)),
                "under 0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}",
                "yes" if pair.differ else "no",
            ]
        )
        for pair in comparisons
    ]
    return Section(
        "Differences",
        "Each is Welch's t-test over the seeds, with the luck of the deals added. The p-values "
        "are raised by Holm's method, since there are several tests. The intervals are not.",
        Table(["Name", "Against", "Lead", "95% interval", "p", "Differs"], rows, text_columns=2),
    )


def _seeds(ranked: dict[str, ScoreReport]) -> Section:
    facts = {
        name: ", ".join(f"{seed.score:z.3f}" for seed in report.seeds)
        for name, report in ranked.items()
    }
    return Section("Seeds", "The score of each seed.", facts=facts, on_screen=False)


def _scenarios(found: ScoreComparison) -> Section:
    by_scenario = zip(*(report.scenarios for report in found.scores.values()), strict=True)
    rows = [Row([each[0].name, *(f"{one.score:z.3f}" for one in each)]) for each in by_scenario]
    return Section("Scenarios", table=Table(["Scenario", *found.scores], rows), on_screen=False)
