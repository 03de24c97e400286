"""The reports of a score, of several scores side by side, and of a score over steps."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from kortspel.engine.game import get_game
from kortspel_agents.arena.score.comparison import ScoreComparison
from kortspel_agents.arena.score.curves import EXPLOITABILITY, MeanPoint, ScoreCurve, SnapshotScore
from kortspel_agents.arena.score.report import ScenarioScore, ScoreReport
from kortspel_app.reports import wording
from kortspel_app.reports.layout import Chart, Content, Grid, Plot, Row, Section, Span
from kortspel_app.reports.wording import counted, interval, joined, with_reach

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADS = ("Score", "95% interval")
_STYLES = ("o-", "s--", "^-.", "D:", "v-", "P--", "X-.")  # which tell lines apart without colour
_LOG_FROM = 10  # times as many steps in one run as in another, which a linear axis would squash
_SCALE = "A score of 0 is an equal share of the games, and 1 is winning them all."


def content(report: ScoreReport) -> Content:
    names = list(report.agents)
    verdict = f"{names[0]} has no score after {counted(len(report.scenarios), 'scenario')}."
    means = []
    if report.score is not None and report.ci95 and report.training and report.held_out:
        subject = f"The method of {len(names)} seeds" if names[1:] else names[0]
        subject += f" scores {with_reach(report.score, report.ci95)}, and"
        verdict = wording.verdict(
            subject, [("the suite's opponents", wording.outcome_of(report.ci95))]
        )
        verdict += f" Its worst scenario is {report.worst_scenario}, at {report.worst:z.3f}."
        halves = {"Training": report.training, "Held-out": report.held_out}
        means = [_row("All", report.score, report.ci95)]
        means += [_row(name, half.score, half.ci95) for name, half in halves.items()]
    seeds = [
        _row(seed.agent, seed.score, seed.ci95, f"{seed.training:z.3f}", f"{seed.held_out:z.3f}")
        for seed in report.seeds * (len(names) > 1)
    ]
    start = max(-1, min(0, *(round(each.ci95[0] - 0.05, 1) for each in report.scenarios)))
    tables = {
        "Means": (["Scenarios", *_HEADS], means),
        "Seeds": (["Agent", *_HEADS, "Training", "Held-out"], seeds),
    }
    for title, held_out in (("Training scenarios", False), ("Held-out scenarios", True)):
        own = (each for each in report.scenarios if each.held_out == held_out)
        rows = [_row(s.name, s.score, s.ci95, f"{s.win_rate:.1%}", str(s.num_players)) for s in own]
        tables[title] = ["Scenario", *_HEADS, "Won", "Players"], rows
    described = {scenario.name: _described(scenario) for scenario in report.scenarios}
    return Content(
        f"{get_game(report.game).title}: score on {report.suite}",
        " ".join([verdict, *_caveats(report)]),
        " ".join(_setting(report)) + wording.trained_otherwise(report.agents),
        [
            *(
                Section(title, table=Grid(heads, rows, 1, (start, 1), f"{start:zg} to 1"))
                for title, (heads, rows) in tables.items()
                if rows
            ),
            *wording.by_game("", {"Score": report.by_game}, "z.3f"),
            Section("Opponents, in the order of play", facts=described, on_screen=False),
            wording.how_to_repeat(report),
        ],
    )


def _caveats(found: ScoreReport | ScoreCurve) -> Iterator[str]:
    """What must go wherever the score is quoted."""
    if found.interrupted:
        yield "Unfinished, so some agents are missing."
    if found.fraction < 1:
        played = f"Only {100 * found.fraction:g}% of the suite's deals were played."
        sampled = "The figures that were measured with --fraction are estimates."
        yield sampled if found.suite == EXPLOITABILITY else played
    if found.match_games > 1:
        yield f"It played matches of {found.match_games} games."
    if found.met_held_out:
        met = wording.some_of(found.met_held_out)
        yield f"It was trained against {met}, which the suite holds out."
    if found.differences:
        yield f"Differing in {joined(found.differences)}, these are not the seeds of one method."


def _setting(report: ScoreReport) -> Iterator[str]:
    games = counted(sum(scenario.games for scenario in report.scenarios), "game")
    fresh = f", on fresh deals from seed {report.seed}" * (report.seed is not None)
    covered = "and the differences between seeds" if report.seeds[1:] else "for this one agent"
    yield f"{_SCALE} Each agent played {games}{fresh}."
    yield f"The intervals cover the luck of the deals {covered}."
    yield f"It is on the {report.track} track." if report.track else "It is on no track."
    steps = [facts.get("total_steps") for facts in report.agents.values()]
    if all(isinstance(count, int) for count in steps):
        yield f"It learnt from {max(steps):,} steps at most, counting its ancestors'."  # type: ignore[type-var]
    if truncated := sum(each.truncated for each in report.scenarios):
        yield f"Nobody won {counted(truncated, 'game')} that ran too long."


def _described(scenario: ScenarioScore) -> str:
    house_rules = f", with {wording.as_typed(scenario.rules)}" if scenario.rules else ""
    return f"{counted(scenario.games, 'game')} against {joined(scenario.opponents)}{house_rules}"


def _row(name: str, score: float, ci95: Span, *more: str) -> Row:
    return Row([name, f"{score:z.3f}", interval(ci95, "z.3f"), *more], Plot(score, ci95, even=0))


def comparison_content(found: ScoreComparison) -> Content:
    model, pairs = next(iter(found.scores.values())), found.comparisons()
    ranked = dict(sorted(found.all.items(), key=lambda named: -(named[1].score or 0)))
    best = next(name for name in ranked if name in found.scores)
    subject, outcomes = (
        f"{wording.set_off(best)} scores {ranked[best].score:z.3f}",
        wording.outcomes_of(best, pairs),
    )
    said = [wording.verdict(f"{subject}, and", outcomes) if outcomes else f"{subject}."]
    caveats = {name: list(_caveats(own)) for name, own in found.scores.items()}
    shared = [each for each in caveats[best] if all(each in own for own in caveats.values())]
    said += shared + [f"{n}: {each}" for n in caveats for each in caveats[n] if each not in shared]
    if single := [name for name, report in found.scores.items() if len(report.seeds) == 1]:
        said.append(
            f"With one seed, the tests of {joined(single)} tell of the agent, not the method."
        )
    if len({report.track for report in found.scores.values()}) > 1:
        said.append("The scores are not all on one track.")
    rows = []
    for name, report in ranked.items():
        assert report.score is not None and report.ci95 and report.held_out
        row = _row(
            str(len(report.seeds)), report.score, report.ci95, f"{report.held_out.score:z.3f}"
        )
        label = name + " (baseline)" * (name in found.baselines)
        rows.append(Row([label, report.track or "", *row.cells], row.plot))
    start = -1 if min(report.score or 0 for report in ranked.values()) < 0 else 0
    heads = ["Name", "Track", "Seeds", *_HEADS, "Held-out"]
    seeds = {name: ", ".join(f"{s.score:z.3f}" for s in own.seeds) for name, own in ranked.items()}
    by_scenario = zip(*(report.scenarios for report in found.scores.values()), strict=True)
    scenarios = [
        Row([each[0].name, *(f"{one.score:z.3f}" for one in each)]) for each in by_scenario
    ]
    note = "Each is Welch's t-test over the seeds, with the luck of the deals added."
    return Content(
        f"{get_game(model.game).title}: scores on {model.suite}",
        " ".join(said),
        _SCALE,
        [
            Section("Scores", table=Grid(heads, rows, 2, (start, 1), f"{start} to 1")),
            Section("Differences", note, wording.comparisons_table(pairs, 1, 3)),
            Section("The score of each seed", facts=seeds, on_screen=False),
            Section(
                "Scenarios", table=Grid(["Scenario", *found.scores], scenarios), on_screen=False
            ),
        ],
    )


def curve_content(curve: ScoreCurve) -> Content:
    def pictures() -> list[Chart]:
        from kortspel_train.run.curves import as_png

        return [Chart(f"The {curve.measure} over the steps of training", as_png(figure_of(curve)))]

    said, sections, measure = [], [], curve.measure
    for method in curve.each_method():
        means, runs = curve.means(method), counted(len(method.runs), "run")
        subject = f"{wording.set_off(method.name)}, over {runs}," if method.name else runs
        for last in means[-1:]:
            figure = with_reach(last.score, last.ci95)
            said.append(f"After {last.steps:,} steps, the mean {measure} of {subject} is {figure}.")
            sections.append(Section(method.name or "Snapshots", "", _table(means, measure)))
        if not means:
            said.append(f"The runs of {method.name or 'this curve'} cover no steps in common.")
            sections += [Section(run, "", _table(curve.runs[run], measure)) for run in method.runs]
    return Content(
        f"{get_game(curve.game).title}: {_axis_of(curve)} over steps",
        " ".join([*said, *_caveats(curve)]),
        "The curve is for reporting. Do not choose a snapshot by it.",
        [Section("Figure", pictures=pictures, on_screen=False), *sections],
    )


def _axis_of(curve: ScoreCurve) -> str:
    return f"score on {curve.suite}" if curve.measure == "score" else curve.measure


def _table(points: Sequence[MeanPoint | SnapshotScore], measure: str) -> Grid:
    rows = [Row([f"{at.steps:,}", f"{at.score:z.3f}", interval(at.ci95, "z.3f")]) for at in points]
    return Grid(["Steps", measure.capitalize(), "95% interval"], rows, 0)


def figure_of(curve: ScoreCurve) -> "Figure":
    """A line and a band for each method, in a figure as wide as one column of a paper."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    methods, lines, labels = curve.each_method(), [], []
    figure = Figure((4.2, 2.9 + 0.19 * len(methods)), layout="constrained")
    axes = figure.add_subplot()
    for number, method in enumerate(methods):
        means, colour = curve.means(method), f"C{number % 10}"
        steps, style = [point.steps for point in means], _STYLES[number % len(_STYLES)]
        for run in (curve.runs[name] for name in method.runs if len(methods) == 1 or not means):
            axes.plot([p.steps for p in run], [p.score for p in run], colour, alpha=0.35, lw=0.7)
        lines += axes.plot(steps, [point.score for point in means], style, color=colour, ms=3.5)
        lows, highs = ([point.ci95[end] for point in means] for end in (0, 1))
        axes.fill_between(steps, lows, highs, color=colour, alpha=0.18, linewidth=0)
        labels.append(method.name or f"mean of {counted(len(method.runs), 'seed')}, 95% interval")
    axes.set(xlabel="steps", ylabel=_axis_of(curve), title=get_game(curve.game).title)
    reached = [run[-1].steps for run in curve.runs.values()]
    if max(reached) > _LOG_FROM * min(reached):
        axes.set_xscale("log", nonpositive="mask")
    if curve.measure == EXPLOITABILITY:
        axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(lines, labels, frameon=False, loc="outside lower center")
    size = min(8, 520 / max(map(len, labels)))  # so that the longest name fits
    for text in legend.get_texts():
        text.set(parse_math=False, fontsize=size)
    return figure
