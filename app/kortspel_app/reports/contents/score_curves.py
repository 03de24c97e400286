"""The report of a score over the steps of training, and its figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kortspel.engine.game import get_game
from kortspel_agents.arena.score_curves import MeanPoint, ScoreCurve, SnapshotScore
from kortspel_app.reports.contents.phrases import counted, joined, some_of
from kortspel_app.reports.contents.scores import interval
from kortspel_app.reports.layout import Content, Picture, Row, Section, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def content(curve: ScoreCurve) -> Content:
    def pictures() -> list[Picture]:
        from kortspel_train.curves import as_png

        return [Picture("The score over the steps of training", as_png(figure_of(curve)))]

    means = curve.means()
    sections = (
        [Section("Snapshots", _band(curve), _table(means), pictures)]
        if means
        else [
            Section(name, "The interval is over the deals.", _table(run))
            for name, run in curve.runs.items()
        ]
    )
    verdict = ["Unfinished, so some snapshots are missing."] * curve.interrupted
    verdict += [
        f"After {last.steps:,} steps, the mean score of {counted(len(curve.runs), 'run')} is "
        f"{last.score:z.3f} (95% interval {interval(last.ci95)})."
        for last in means[-1:]
    ] or ["The runs cover no steps in common, so they have no mean."]
    if curve.fraction < 1:
        verdict.append(f"Only {100 * curve.fraction:g}% of the suite's deals were played.")
    if curve.met_held_out:
        verdict.append(f"Training met {some_of(curve.met_held_out)}, which the suite holds out.")
    if curve.differences:
        verdict.append(
            f"The runs differ in their {joined(curve.differences)}, so they are not the seeds of "
            "one method."
        )
    return Content(
        f"{get_game(curve.game).title}: score on {curve.suite} over steps",
        " ".join(verdict),
        "The curve is for reporting. Choosing a snapshot by it would be selecting on the suite.",
        sections,
    )


def _table(points: Sequence[MeanPoint | SnapshotScore]) -> Table:
    rows = [Row([f"{at.steps:,}", f"{at.score:z.3f}", interval(at.ci95)]) for at in points]
    return Table(["Steps", "Score", "95% interval"], rows, 0)


def _runs(curve: ScoreCurve) -> str:
    return counted(len(curve.runs), "unlike run" if curve.differences else "seed")


def _band(curve: ScoreCurve) -> str:
    covered = _runs(curve) if len(curve.runs) > 1 else "the deals"
    return f"The interval is over {covered}."


def figure_of(curve: ScoreCurve) -> "Figure":
    """As wide as one column of a paper."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure, means = Figure((4.2, 3), layout="constrained"), curve.means()
    axes, steps = figure.add_subplot(), [point.steps for point in means]
    for run in curve.runs.values():
        axes.plot([p.steps for p in run], [p.score for p in run], "C0", alpha=0.35, linewidth=0.7)
    label = f"mean of {_runs(curve)}" if len(curve.runs) > 1 else "one seed"
    axes.plot(steps, [point.score for point in means], "C0", marker=".", label=label)
    lows, highs = ([point.ci95[end] for point in means] for end in (0, 1))
    axes.fill_between(steps, lows, highs, color="C0", alpha=0.2, linewidth=0, label="95% interval")
    axes.set(xlabel="steps", ylabel=f"score on {curve.suite}", title=get_game(curve.game).title)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    return figure
