"""Learning curves, drawn without pyplot so that the caller's figures are left alone."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray

from kortspel_agents.stored.runs import History, Score, exploitability_ci95

_LONGEST_NAME = 34


def learning_curves(groups: Mapping[str, Sequence[History]], only: str | None = None) -> Figure:
    """A panel per opponent and table size, or `only` that label's, and a line per group of runs.

    The band is the 95% interval of a single run, or the range over several.
    """
    runs = [history for group in groups.values() for history in group]
    panels = {score.label: score for run in runs for score in run.points[0].scores}
    panels = {only: panels[only]} if only else panels
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    legend_height = 0.2 * len(groups) if len(runs) > 1 else 0
    size = 4.2 if only else max(4.2 * columns, 6), (3.3 + legend_height) * rows
    figure = Figure(size, layout="constrained")
    for place, (label, example) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        for colour, (name, group) in enumerate(groups.items()):
            if curves := [curve for run in group if len(curve := _curve(run, label))]:
                _draw(axes, curves, name, f"C{colour % 10}")
        _label(axes, example)
        if len(runs) > 1:
            lines = axes.get_lines()[:-1]
            names = [str(line.get_gid()) for line in lines]
            legend = axes.legend(
                lines, names, frameon=False, loc="upper left", bbox_to_anchor=(-0.15, -0.18)
            )
            for text in legend.get_texts():
                text.set(parse_math=False, fontsize=9)
    return figure


def _label(axes: Axes, example: Score) -> None:
    is_win_rate = example.exploitability is None
    even = 1 / example.num_players if is_win_rate else 0
    axes.axhline(even, color="0.6", linestyle=":", linewidth=1)
    axes.set_title(f"against {_tail(example.label)}", fontsize=10, parse_math=False)
    axes.set(xlabel="steps", ylabel="games won" if is_win_rate else "exploitability")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if is_win_rate:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)


def _figures(score: Score) -> tuple[float, float, float]:
    if score.exploitability is None:
        return score.win_rate, *score.ci95
    return score.exploitability, *exploitability_ci95(score)


def _curve(run: History, label: str) -> NDArray[np.float64]:
    """Rows of steps, figure, low and high."""
    return np.array(
        [(p.steps, *_figures(s)) for p in run.points for s in p.scores if s.label == label]
    )


def _draw(axes: Axes, curves: list[NDArray[np.float64]], name: str, colour: str) -> None:
    steps, rate, low, high = min(curves, key=lambda curve: curve[-1, 0]).T
    if len(curves) > 1:
        rates = np.array([np.interp(steps, curve[:, 0], curve[:, 1]) for curve in curves])
        rate, low, high = rates.mean(axis=0), rates.min(axis=0), rates.max(axis=0)
        name += f" ({len(curves)} seeds)"
    axes.plot(steps, rate, color=colour, marker=".", gid=_tail(name))
    axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)


def _tail(name: str) -> str:
    """Paths differ at their ends."""
    return name if len(name) <= _LONGEST_NAME else f"...{name[-_LONGEST_NAME:]}"


def as_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=160)
    return picture.getvalue()
