"""The parts that the reports of benchmarks, exploiters and tournaments share."""

import json

from kortspel.engine.game import get_game
from kortspel_agents.arena.results import Report, Result
from kortspel_app.reports.contents import win_rates
from kortspel_app.reports.contents.phrases import counted
from kortspel_app.reports.contents.repeating import rules_as_typed, trained_otherwise
from kortspel_app.reports.contents.win_rates import WinRate
from kortspel_app.reports.layout import Plot, Row, Section, Table


def title(report: Report, kind: str) -> str:
    return f"{get_game(report.game).title}: {kind}"


def setting(report: Report) -> str:
    games = counted(max(result.games for result in report.results), "game")
    usual = dict(get_game(report.game).rules().checked(report.num_players))
    changed = {k: v for k, v in report.rules.items() if json.dumps(v) != json.dumps(usual.get(k))}
    rules = f" House rules: {', '.join(rules_as_typed(changed))}." if changed else ""
    deals = (
        "a new deal for every game that needs one"
        if report.fresh_deals
        else "every deal played from every seat"
    )
    return (
        f"{report.num_players} players, and {'up to ' * report.interrupted}{games} for each "
        f"result, with {deals}.{rules}{trained_otherwise(report.agents)}"
    )


def win_rates_section(report: Report, on_screen: bool = True) -> Section:
    note = (
        f"An equal wins {1 / report.num_players:.1%}. The verdict is better or worse only if the "
        "whole 95% interval is on that side of an equal's share."
    )
    more_heads, results = ["Games"], report.results
    if any(result.lineup for result in results):
        note += (
            " A line-up is named in the order of play after the agent, who is held against the "
            "average of its players."
        )
    if any(result.truncated for result in results):
        more_heads.append("Truncated")
        note += " A truncated game reached the limit on length. Equals share only the others."
    rows = [
        WinRate.of(result).row(
            _names(report, result),
            [f"{result.games:,}", f"{result.truncated:,}"][: len(more_heads)],
        )
        for result in results
    ]
    heads = _name_heads(report)
    table = Table([*heads, *win_rates.HEADS, *more_heads], rows, len(heads))
    return Section("Win rates", note, table, on_screen=on_screen)


def details(report: Report) -> list[Section]:
    return [_by_seat(report), _lengths(report)]


def _by_seat(report: Report) -> Section:
    heads = _name_heads(report)
    seats = [f"Seat {seat}" for seat in range(report.num_players)]
    rows = [
        Row([*_names(report, result), *(f"{rate:.1%}" for rate in result.by_seat)])
        for result in report.results
    ]
    table = Table([*heads, *seats], rows, len(heads))
    return Section("By seat", "What the agent wins from each seat.", table, on_screen=False)


def _lengths(report: Report) -> Section:
    heads, rows = _name_heads(report), []
    for result in report.results:
        moves = result.lengths
        figures = (moves.median, moves.mean, moves.shortest, moves.longest)
        plot = Plot(moves.median, (moves.p25, moves.p75), whisker=(moves.p05, moves.p95))
        rows.append(Row([*_names(report, result), *(f"{each:,.0f}" for each in figures)], plot))
    end = max(1, *(result.lengths.p95 for result in report.results))
    all_heads = [*heads, "Median", "Mean", "Shortest", "Longest"]
    return Section(
        "Game lengths",
        "In decisions by all players. The box holds the middle half of the games, and the line "
        "nine in ten.",
        Table(all_heads, rows, len(heads), (0, end), f"0 to {end:,}"),
        on_screen=False,
    )


def _name_heads(report: Report) -> list[str]:
    return ["Agent", "Against"] if report.kind == "tournament" else ["Against"]


def _names(report: Report, result: Result) -> list[str]:
    return [result.agent, result.opponent] if report.kind == "tournament" else [result.opponent]
