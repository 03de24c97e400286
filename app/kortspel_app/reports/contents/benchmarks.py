"""The report of a benchmark."""

from kortspel_agents.arena.results import Report
from kortspel_app.reports.contents import matches, win_rates
from kortspel_app.reports.contents.repeating import command_to_repeat, how_to_repeat
from kortspel_app.reports.layout import Content


def content(report: Report) -> Content:
    verdict = win_rates.verdict(
        report.results[0].agent, [win_rates.WinRate.of(result) for result in report.results]
    )
    return Content(
        matches.title(report, "benchmark"),
        f"Unfinished, so from the games so far: {verdict}" if report.interrupted else verdict,
        matches.setting(report),
        [
            matches.win_rates_section(report),
            *matches.details(report),
            how_to_repeat(report, command_to_repeat(report)),
        ],
    )
