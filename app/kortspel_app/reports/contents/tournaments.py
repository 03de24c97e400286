"""The report of a tournament."""

from itertools import pairwise

from kortspel_agents.arena.results import Comparison, Report
from kortspel_app.reports.contents import matches, win_rates
from kortspel_app.reports.contents.phrases import counted, points, signed_interval, some_of
from kortspel_app.reports.contents.repeating import command_to_repeat, how_to_repeat
from kortspel_app.reports.contents.win_rates import WinRate
from kortspel_app.reports.layout import Content, Plot, Row, Section, Span, Table

_MOST_PAIRS_SHOWN = 45  # those of ten agents
_COMPARISON_HEADS = ("Agent", "Compared with", "Lead", "95% interval", "Adjusted p", "Differ")
_COMPARISON_NOTE = (
    "The lead is in percentage points of all games played, and its interval is for that pair "
    "alone. p is how often equals would differ as much by luck, allowing for the number of pairs. "
    "A pair differs if p is below 0.05."
)


def content(report: Report) -> Content:
    ranking = [_ratings(report), _cross_play(report), *_pairs(report)] if report.ratings else []
    return Content(
        matches.title(report, "tournament"),
        _verdict(report) if report.ratings else _verdict_so_far(report),
        matches.setting(report),
        [
            *ranking,
            matches.win_rates_section(report, on_screen=not ranking),
            *matches.details(report),
            how_to_repeat(report, command_to_repeat(report)),
        ],
    )


def _verdict(report: Report) -> str:
    rates = [WinRate.of(result) for result in report.results]
    if not any(rate.even for rate in rates):
        return win_rates.NO_WINNER
    if all(rate.is_unbounded for rate in rates):
        return "Too few games to rank the agents: one deal cannot tell skill from luck."
    best, *others = (rating.agent for rating in report.ratings)
    leads = {pair.second: pair for pair in report.comparisons if pair.first == best}
    level = [name for name in others if {(best, name), (name, best)} & set(report.too_close)]
    # A rating weighs close matches more than a win rate does, so the two can disagree.
    ahead = [name for name, pair in leads.items() if pair.differ and pair.difference < 0]
    opponent = (ahead or level or others)[0]
    evidence = _lead(leads[opponent]) if leads else _rating_lead(report, opponent)
    if ahead:
        claim = f"No agent is best by every measure: {best} is rated first, but {evidence}"
    elif level:
        claim = (
            f"Too close to call: {best} is rated first, but these games cannot tell it from "
            f"{some_of(level)}; {evidence}"
        )
        if leads and leads[opponent].ci95[0] > 0:
            claim += f", which may be luck ({_p_value(leads[opponent], 'adjusted p ')})"
    elif len(others) == 1:
        claim = f"{best} is better than {opponent}: {evidence}"
    else:
        claim = f"{best} is the best of {len(others) + 1} agents, at 95% confidence: {evidence}"
    own = (WinRate.of(result) for result in report.results if result.agent == best)
    if beaten_by := [rate.opponent for rate in own if rate.outcome == "worse"]:
        return f"{claim}. Against {some_of(beaten_by)} it wins less than an equal would."
    return f"{claim}."


def _lead(pair: Comparison) -> str:
    return (
        f"over all games its win rate is {points(pair.difference)} "
        f"{'under' if pair.difference < 0 else 'over'} that of {pair.second} "
        f"(95% interval {signed_interval(pair.ci95)})"
    )


def _rating_lead(report: Report, opponent: str) -> str:
    """For the files of the first release, which have no comparisons."""
    best, other = report.ratings[0], next(each for each in report.ratings if each.agent == opponent)
    return (
        f"its rating is {best.elo - other.elo:,.0f} Elo points over that of {opponent} "
        f"(95% intervals {_elo_interval(best.ci95)} and {_elo_interval(other.ci95)})"
    )


def _verdict_so_far(report: Report) -> str:
    agent, pairings = report.results[0].agent, len(report.agents) * (len(report.agents) - 1)
    rates = [WinRate.of(result) for result in report.results if result.agent == agent]
    return (
        f"Unfinished, so there is no ranking: {len(report.results)} of "
        f"{counted(pairings, 'pairing')} had begun. So far: {win_rates.verdict(agent, rates)}"
    )


def _ratings(report: Report) -> Section:
    rows = [
        Row(
            [f"{place}. {rating.agent}", f"{rating.elo:z,.0f}", _elo_interval(rating.ci95)],
            Plot(rating.elo, rating.ci95),
        )
        for place, rating in enumerate(report.ratings, 1)
    ]
    ends = [end for rating in report.ratings for end in rating.ci95]
    axis = min(ends) - 10, max(ends) + 10
    return Section(
        "Ratings",
        "On the Elo scale, with a mean of 0. An agent that is 100 points ahead of another is 1.8 "
        "times as likely to win a game that both are in.",
        Table(["Agent", "Elo", "95% interval"], rows, axis=axis, axis_label=_elo_interval(axis)),
    )


def _cross_play(report: Report) -> Section:
    names = [rating.agent for rating in report.ratings]
    rates = {(result.agent, result.opponent): WinRate.of(result) for result in report.results}
    rows = []
    for place, name in enumerate(names, 1):
        own = {column: rates.get((name, other)) for column, other in enumerate(names, 1)}
        cells = (f"{found.rate:.1%}" if found else "" for found in own.values())
        tints = {
            column: win_rates.on_equal_scale(found.rate, found.even)
            for column, found in own.items()
            if found
        }
        rows.append(Row([f"{place}. {name}", *cells], tints=tints))
    copies = f"{report.num_players - 1} copies of " * (report.num_players > 2)
    note = (
        f"What each agent wins against {copies}each other one. "
        f"An equal wins {1 / report.num_players:.1%}."
    )
    if truncated := max(result.truncated for result in report.results):
        note += f" Up to {truncated:,} games of a pairing reached the limit on length: nobody won."
    heads = ["Agent", *(f"v {place}" for place in range(1, len(names) + 1))]
    long_heads = ["Agent", *(f"v {name}" for name in names)]
    return Section("Cross-play", note, Table(heads, rows, long_heads=long_heads))


def _pairs(report: Report) -> list[Section]:
    title, pairs = "Which agents differ", report.comparisons
    if not pairs:
        level = "; ".join(f"{first} and {second}" for first, second in report.too_close)
        told = "These games tell every two agents' ratings apart, each at 95%."
        return [Section(title, f"These games cannot tell apart: {level}." if level else told)]
    if len(pairs) <= _MOST_PAIRS_SHOWN:
        return [Section(title, _COMPARISON_NOTE, _pair_table(pairs))]
    neighbours = set(pairwise(rating.agent for rating in report.ratings))
    few = tuple(pair for pair in pairs if (pair.first, pair.second) in neighbours)
    remark = "These are the neighbours in the ranking. --json, --csv and --html have every pair."
    return [
        Section(title, _COMPARISON_NOTE, _pair_table(pairs), on_screen=False),
        Section(title, f"{_COMPARISON_NOTE} {remark}", _pair_table(few), on_page=False),
    ]


def _pair_table(pairs: tuple[Comparison, ...]) -> Table:
    rows = [
        Row(
            [
                *(pair.first, pair.second, f"{100 * pair.difference:+z.1f}"),
                *(signed_interval(pair.ci95), _p_value(pair), "yes" if pair.differ else "unclear"),
            ]
        )
        for pair in pairs
    ]
    return Table(_COMPARISON_HEADS, rows, text_columns=2)


def _p_value(pair: Comparison, label: str = "") -> str:
    return label + ("<0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}")


def _elo_interval(ci95: Span) -> str:
    return f"{ci95[0]:z,.0f} to {ci95[1]:z,.0f}"
