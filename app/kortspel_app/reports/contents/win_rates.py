"""One agent's win rates, each held against what an equal would win."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kortspel_agents.arena.results import Result
from kortspel_app.reports.contents.phrases import counted, interval, points, some_of
from kortspel_app.reports.layout import Plot, Row, Span

Verdict = Literal["better", "worse", "unclear"]

HEADS = ("Won", "95% interval", "Verdict")
NO_WINNER = "No verdict: every game reached the limit on length, so nobody won."
_RELATIONS: dict[Verdict, str] = {
    "better": "better than",
    "worse": "worse than",
    "unclear": "too close to call against",
}


@dataclass(frozen=True)
class WinRate:
    opponent: str
    rate: float
    ci95: Span
    even: float  # what an equal would win
    games: int | None = None
    players: int | None = None  # where the same opponent is met at tables of several sizes

    @classmethod
    def of(cls, result: Result) -> "WinRate":
        opponent = f"the line-up ({result.opponent})" if result.lineup else result.opponent
        # Nobody wins a truncated game, so equals share only the others.
        even = (1 - result.truncated / result.games) / len(result.by_seat)
        return cls(opponent, result.win_rate, result.ci95, even, result.games)

    @property
    def label(self) -> str:
        return f"{self.opponent} ({self.players} players)" if self.players else self.opponent

    @property
    def outcome(self) -> Verdict:
        low, high = self.ci95
        return "better" if low > self.even else "worse" if high < self.even else "unclear"

    @property
    def is_unbounded(self) -> bool:
        """As after a single deal, which says nothing of the spread between deals."""
        return self.ci95 == (0, 1)

    def evidence(self) -> str:
        games = counted(self.games, "game") if self.games else "its games"
        lead = self.rate - self.even
        return (
            f"wins {self.rate:.1%} of {games} (95% interval {interval(self.ci95)}), "
            f"{points(lead)} {'under' if lead < 0 else 'over'} an equal's {self.even:.1%}"
        )

    def row(self, names: Sequence[str], more: Sequence[str] = ()) -> Row:
        """The cells under `HEADS`, between those given."""
        cells = f"{self.rate:.1%}", interval(self.ci95), self.outcome if self.even else "no winner"
        return Row([*names, *cells, *more], Plot(self.rate, self.ci95, self.even))


def verdict(agent: str, rates: Sequence[WinRate]) -> str:
    rates = [rate for rate in rates if rate.even]
    if not rates:
        return NO_WINNER
    if all(rate.is_unbounded for rate in rates):
        return f"Too few games to judge {agent}: one deal cannot tell skill from luck."
    clauses = [
        f"{relation} {some_of(list(dict.fromkeys(opponents)))}"
        for outcome, relation in _RELATIONS.items()
        if (opponents := [_named(rate, rates) for rate in rates if rate.outcome == outcome])
    ]
    claim = f"{agent} is {', '.join(clauses[:-1])}{', and ' * (len(clauses) > 1)}{clauses[-1]}"
    if len(rates) == 1:
        return f"{claim}: it {rates[0].evidence()}."
    hardest = min(rates, key=lambda rate: on_equal_scale(rate.rate, rate.even))
    return f"{claim}: at its worst, against {hardest.label}, it {hardest.evidence()}."


def _named(rate: WinRate, rates: Sequence[WinRate]) -> str:
    """With the size of the table only if that matters."""
    outcomes = {other.outcome for other in rates if other.opponent == rate.opponent}
    return rate.label if len(outcomes) > 1 else rate.opponent


def on_equal_scale(rate: float, even: float) -> float:
    """-1 for no wins, 0 for an equal's share and 1 for all, whatever the size of the table."""
    return (rate - even) / (1 - even if rate >= even else even)
