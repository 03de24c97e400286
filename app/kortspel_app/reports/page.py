"""Results as one HTML file that needs nothing else."""

import base64
from collections.abc import Sequence

import jinja2

from kortspel import __version__
from kortspel.engine.game import get_game
from kortspel_agents.arena.results import Report
from kortspel_app.reports.runs import RunGroup
from kortspel_app.reports.wording import (
    COMPARISON_HEADS,
    COMPARISON_METHOD,
    INTERRUPTED,
    command_to_repeat,
    comparison_cells,
    verdict,
)
from kortspel_app.terminal import interval


def report_page(report: Report) -> str:
    ends = [end for rating in report.ratings for end in rating.ci95] or [0.0]
    return _render(
        "results.html",
        report=report,
        game=get_game(report.game).title,
        even=1 / report.num_players,
        cells={(result.agent, result.opponent): result for result in report.results},
        elo_low=min(ends) - 10,
        elo_span=max(ends) - min(ends) + 20,
        longest=max(1, *(result.lengths.p95 for result in report.results)),
        interrupted=INTERRUPTED,
        comparison_method=COMPARISON_METHOD,
        comparison_heads=COMPARISON_HEADS,
        comparisons=[comparison_cells(pair) for pair in report.comparisons],
        verdict=verdict(report),
        command=command_to_repeat(report),
    )


def runs_page(groups: Sequence[RunGroup]) -> str:
    from kortspel_train.curves import as_png, learning_curves

    curves = learning_curves({group.name: list(group.runs.values()) for group in groups})
    picture = base64.b64encode(as_png(curves)).decode()
    return _render("runs.html", groups=groups, curves=picture, version=__version__)


def _heat(rate: float, even: float) -> str:
    """Blue above an equal's share and orange below, which colour-blind readers can tell apart."""
    lead = (rate - even) / (1 - even if rate > even else even)
    colour = "47 111 190" if lead > 0 else "226 120 40"
    return f"background: rgb({colour} / {0.72 * abs(lead) ** 0.6:.2f})"


def _render(template: str, **values: object) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("kortspel_app.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": "{:.1%}".format, "count": "{:,.0f}".format}
    pages.filters |= {"interval": interval, "heat": _heat}
    return pages.get_template(template).render(values)
