"""The reports of benchmarks, exploiters and tournaments, which are all made of win rates."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from kortspel.engine.game import get_game
from kortspel_agents.arena.exploit import Exploitability
from kortspel_agents.arena.results import PairingResult, Report
from kortspel_app.reports import wording
from kortspel_app.reports.layout import Content, Grid, Plot, Row, Section, Span
from kortspel_app.reports.wording import Outcome, counted, interval, outcome_of, percent

HEADS = ("Won", "95% interval", "Verdict")
_WIDE_LEAD = 0.05  # if an exploiter's lead is this wide and may still be luck, the games were few
_MOST_PAIRS_SHOWN = 45  # those of ten agents


@dataclass(frozen=True)
class WinRate:
    opponent: str
    rate: float
    ci95: Span
    even: float  # what an equal would win

    @classmethod
    def of(cls, result: PairingResult) -> "WinRate":
        opponent = f"the line-up ({result.opponent})" if result.lineup else result.opponent
        # Nobody wins a truncated game, so equals share only the others.
        even = (1 - result.truncated / result.games) / len(result.by_seat)
        return cls(opponent, result.win_rate, result.ci95, even)

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.ci95, self.even)

    @property
    def lead(self) -> float:
        """-1 for no wins, 0 for an equal's share and 1 for all, whatever the size of the table."""
        return (self.rate - self.even) / (1 - self.even if self.rate >= self.even else self.even)

    def row(self, names: Sequence[str], more: Sequence[str] = ()) -> Row:
        """The cells under `HEADS`, between those given."""
        cells = f"{self.rate:.1%}", interval(self.ci95), self.outcome if self.even else "no winner"
        return Row([*names, *cells, *more], Plot(self.rate, self.ci95, self.even))


def against_opponents(agent: str, rates: Sequence[WinRate]) -> str:
    if doubt := _no_verdict(rates):
        return doubt
    rates = [rate for rate in rates if rate.even]
    worst = min(rates, key=lambda rate: rate.lead)
    who = f"Its hardest opponent is {worst.opponent}, against which it" if rates[1:] else "It"
    claim = wording.verdict(agent, [(rate.opponent, rate.outcome) for rate in rates])
    return f"{claim} {who} wins {percent(worst.rate, worst.ci95)}."


def _no_verdict(rates: Sequence[WinRate]) -> str:
    if not any(rate.even for rate in rates):
        return "No verdict: every game reached the limit on length, so nobody won."
    return "Too few games for a verdict." * all(rate.ci95 == (0, 1) for rate in rates if rate.even)


def content(report: Report) -> Content:
    agent = report.results[0].agent
    rates = [WinRate.of(result) for result in report.results if result.agent == agent]
    ranking = [_ratings(report), _cross_play(report), *_pairs(report)] if report.ratings else []
    verdict = _no_verdict(list(map(WinRate.of, report.results)))
    if report.exploit_method:
        verdict = _of_an_exploiter(report, rates[0]) if rates[0].even else verdict
    elif report.ratings:
        verdict = verdict or _of_a_tournament(report)
    return Content(
        f"{get_game(report.game).title}: {'exploiter' if report.exploit_method else report.kind}",
        "Unfinished. So far: " * report.interrupted + (verdict or against_opponents(agent, rates)),
        _setting(report),
        [*ranking, *_results(report, on_screen=not ranking), wording.how_to_repeat(report)],
    )


def exploitability_content(found: Exploitability) -> Content:
    method = f"From {counted(found.samples, 'draw')}" if found.samples else "Over every deal"
    caveat = " It chose at random in its own code, so this is too high." * found.samples_its_moves
    return Content(
        f"{get_game(found.game).title}: exploitability",
        exploitable(found.agent, found.value, found.ci95) + caveat,
        f"{method}, with {wording.as_typed(found.rules)}. The figure is a best response's mean "
        "payoff over moving first and second, and is 0 against an equilibrium."
        + wording.trained_otherwise(found.agents),
        [wording.how_to_repeat(found)],
    )


def exploitable(agent: str, value: float, ci95: Span) -> str:
    figure = wording.with_reach(value, ci95, 4) if ci95[0] < ci95[1] else f"exactly {value:.6f}"
    wins = (1 + value) / 2
    return f"{agent} is exploitable by {figure}: a best response wins {wins:.1%} of the games."


def _of_an_exploiter(report: Report, found: WinRate) -> str:
    claim = f"No way to exploit {found.opponent} was shown"
    if found.outcome == "better":
        claim = f"{found.opponent} can be exploited"
    elif found.rate > found.even + _WIDE_LEAD or found.ci95 == (0, 1):
        claim = f"Too few games to tell whether {found.opponent} can be exploited"
    facts = report.agents.get(report.results[0].agent, {})
    budget = wording.as_typed({key: facts[key] for key in facts if key.startswith("budget_")})
    return (
        f"{claim}. The exploiter wins {percent(found.rate, found.ci95)}, a lower bound ({budget})."
    )


def _of_a_tournament(report: Report) -> str:
    """A rating weighs close pairings more than a win rate does, so the first may be "worse"."""
    best, *others = (rating.agent for rating in report.ratings)
    level = {name for pair in report.too_close if best in pair for name in pair}
    by_rating: list[tuple[str, Outcome]] = [
        (n, "unclear" if n in level else "better") for n in others
    ]
    outcomes = wording.outcomes_of(best, report.comparisons) or by_rating
    own = (WinRate.of(result) for result in report.results if result.agent == best)
    beaten_by = [rate.opponent for rate in own if rate.outcome == "worse"]
    exception = f" Head to head, it loses to {wording.some_of(beaten_by)}." if beaten_by else ""
    return wording.verdict(f"{best} is rated first, and", outcomes) + exception


def _setting(report: Report) -> str:
    games = counted(max(result.games for result in report.results), "game")
    usual = dict(get_game(report.game).rules().checked(report.num_players))
    changed = {k: v for k, v in report.rules.items() if json.dumps(v) != json.dumps(usual.get(k))}
    rules = f" House rules: {wording.as_typed(changed)}." if changed else ""
    deals = "every deal played from every seat"
    if report.fresh_deals:
        are_all_fresh = not any(result.variance_saved for result in report.results)
        deals = "a new deal for every game" + " of your own code's" * (not are_all_fresh)
    if report.match_games > 1:
        deals = f"a new deal for every game, in matches of {report.match_games}"
    return (
        f"{report.num_players} players, and {'up to ' * report.interrupted}{games} for each "
        f"result, with {deals}.{rules}{wording.trained_otherwise(report.agents)}"
    )


def _results(report: Report, on_screen: bool) -> list[Section]:
    """The win rates, those from each seat, and the games' lengths."""
    heads = ["Agent", "Against"][report.kind != "tournament" :]
    note, more = f"An equal wins {1 / report.num_players:.1%}.", ["Games"]
    if report.exploit_method:
        note += f' These are the wins of "{report.results[0].agent}".'
    if any(result.lineup for result in report.results):
        note += " A line-up is named in the order of play after the agent."
    if any(result.truncated for result in report.results):
        note += " A truncated game reached the limit on length. Equals share only the others."
        more.append("Truncated")
    rates, seats, lengths = [], [], []
    for result in report.results:
        names, moves = [result.agent, result.opponent][-len(heads) :], result.lengths
        counts = [f"{result.games:,}", f"{result.truncated:,}"][: len(more)]
        rates.append(WinRate.of(result).row(names, counts))
        seats.append(Row([*names, *(f"{rate:.1%}" for rate in result.by_seat)]))
        figures = moves.median, moves.mean, moves.shortest, moves.longest
        plot = Plot(moves.median, (moves.p25, moves.p75), whisker=(moves.p05, moves.p95))
        lengths.append(Row([*names, *(f"{each:,.0f}" for each in figures)], plot))
    end = max(1, *(result.lengths.p95 for result in report.results))
    seat_heads = [*heads, *(f"Seat {seat}" for seat in range(report.num_players))]
    length_heads = [*heads, "Median", "Mean", "Shortest", "Longest"]
    return [
        Section(
            "Win rates",
            note,
            Grid([*heads, *HEADS, *more], rates, len(heads)),
            on_screen=on_screen,
        ),
        *_by_game(report),
        *_lineups(report),
        Section("By seat", table=Grid(seat_heads, seats, len(heads)), on_screen=False),
        Section(
            "Game lengths",
            "In decisions by all players. The box holds the middle half of the games, and the line "
            "nine in ten.",
            Grid(length_heads, lengths, len(heads), (0, end), f"0 to {end:,}"),
            on_screen=False,
        ),
    ]


def _by_game(report: Report) -> list[Section]:
    columns = {result.opponent: result.by_game for result in report.results}
    note = "The win rate in the matches' first games, in their second, and so on."
    return wording.by_game(note, columns, ".1%")


def _lineups(report: Report) -> list[Section]:
    rows = [
        Row([result.opponent, name, f"{wins / result.games:.1%}"])
        for result in report.results
        if result.lineup and result.opponent_wins
        for name, wins in zip(
            (result.agent, *result.lineup), (result.wins, *result.opponent_wins), strict=False
        )
    ]
    return [Section("Every seat's wins", table=Grid(["Line-up", "Player", "Won"], rows, 2))] * bool(
        rows
    )


def _ratings(report: Report) -> Section:
    rows = [
        Row(
            [f"{place}. {rating.agent}", f"{rating.elo:z,.0f}", interval(rating.ci95, "z,.0f")],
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
        Grid(["Agent", "Elo", "95% interval"], rows, axis=axis, axis_label=interval(axis, "z,.0f")),
    )


def _cross_play(report: Report) -> Section:
    names = [rating.agent for rating in report.ratings]
    rates = {(result.agent, result.opponent): WinRate.of(result) for result in report.results}
    rows = []
    for place, name in enumerate(names, 1):
        own = {column: rates.get((name, other)) for column, other in enumerate(names, 1)}
        cells = (f"{found.rate:.1%}" if found else "" for found in own.values())
        tints = {column: found.lead for column, found in own.items() if found and found.even}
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
    return Section("Cross-play", note, Grid(heads, rows, long_heads=long_heads))


def _pairs(report: Report) -> list[Section]:
    title, pairs = "Which agents differ", report.comparisons
    if not pairs:
        level = "; ".join(map(" and ".join, report.too_close)) or "none"
        return [Section(title, f"Pairs whose ratings cannot be told apart: {level}.")]
    note = (
        "The lead is in percentage points of all games, and its interval is for that pair alone. "
        "A pair differs if p, which allows for the number of pairs, is below 0.05."
    )
    fits = len(pairs) <= _MOST_PAIRS_SHOWN
    every = Section(title, note, wording.comparisons_table(pairs, 100, 1), on_screen=fits)
    neighbours = set(pairwise(rating.agent for rating in report.ratings))
    few = wording.comparisons_table((p for p in pairs if (p.first, p.second) in neighbours), 100, 1)
    note += " These are the neighbours in the ranking. --json, --csv and --html have every pair."
    return [every] if fits else [every, Section(title, note, few, on_page=False)]
