"""The verdict of a report, and the phrases that all reports share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from kortspel.documents import as_typed as as_typed
from kortspel.drawing.scene import joined as joined
from kortspel_agents.arena.exploit import Exploitability
from kortspel_agents.arena.results import Comparison, Report
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_app.reports.layout import Grid, Row, Section, Span

Outcome = Literal["better", "worse", "unclear"]

_RELATIONS = {
    "better": "better than",
    "worse": "worse than",
    "unclear": "too close to call against",
}
_MOST_NAMED = 3


def verdict(subject: str, outcomes: Iterable[tuple[str, Outcome]]) -> str:
    """One sentence that says whom the subject is better and worse than."""
    rivals: dict[str, list[str]] = {outcome: [] for outcome in _RELATIONS}
    for rival, outcome in dict.fromkeys(outcomes):
        rivals[outcome].append(rival)
    clauses = [
        f"{_RELATIONS[outcome]} {some_of(names)}" for outcome, names in rivals.items() if names
    ]
    return f"{subject} is {', '.join(clauses[:-1])}{', and ' * (len(clauses) > 1)}{clauses[-1]}."


def outcome_of(ci95: Span, even: float = 0) -> Outcome:
    return "better" if ci95[0] > even else "worse" if ci95[1] < even else "unclear"


def outcomes_of(subject: str, pairs: Iterable[Comparison]) -> list[tuple[str, Outcome]]:
    """What the tests of these pairs say of the subject against each other one."""
    return [
        (rival, ("better" if lead > 0 else "worse") if pair.differ else "unclear")
        for pair in pairs
        for name, rival, lead in (
            (pair.first, pair.second, pair.difference),
            (pair.second, pair.first, -pair.difference),
        )
        if name == subject
    ]


def comparisons_table(pairs: Iterable[Comparison], scale: float, digits: int) -> Grid:
    def row(pair: Comparison) -> Row:
        lead, low, high = (f"{scale * each:+z.{digits}f}" for each in (pair.difference, *pair.ci95))
        p_value = "<0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}"
        differ = "yes" if pair.differ else "unclear"
        return Row([pair.first, pair.second, lead, f"{low} to {high}", p_value, differ])

    heads = "Name", "Compared with", "Lead", "95% interval", "Adjusted p", "Differ"
    return Grid(heads, [row(pair) for pair in pairs], text_columns=2)


def by_game(note: str, columns: Mapping[str, Sequence[float]], style: str) -> list[Section]:
    """A section with a row for each game of a match, or none for single games."""
    rows = [
        Row([str(game), *(f"{figure:{style}}" for figure in figures)])
        for game, figures in enumerate(zip(*columns.values(), strict=False), 1)
    ]
    return [Section("By game", note, Grid(["Game", *columns], rows))] * (len(rows) > 1)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float, ci95: Span) -> str:
    return f"{rate:.1%} ± {50 * (ci95[1] - ci95[0]):.1f}"


def with_reach(figure: float, ci95: Span, digits: int = 3) -> str:
    return f"{figure:z.{digits}f} ± {(ci95[1] - ci95[0]) / 2:.{digits}f}"


def interval(ci95: Span, style: str = ".1%") -> str:
    return f"{ci95[0]:{style}} to {ci95[1]:{style}}"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:,.1f} minutes"


def some_of(names: Sequence[str]) -> str:
    """The names, cut down to few enough for a sentence."""
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return joined(list(map(set_off, names)))


def set_off(name: str) -> str:
    """A method's name may be a list of settings, which must not run into the sentence."""
    return f'"{name}"' if "=" in name and ", " in name else name


def trained_otherwise(agents: Mapping[str, Mapping[str, object]]) -> str:
    """A sentence, after a space, for each agent that played under other rules than its own."""
    return "".join(
        f" {name} was trained with {as_typed(own)}."
        for name, facts in agents.items()
        if isinstance(own := facts.get("trained_with"), dict)
    )


def how_to_repeat(report: Report | ScoreReport | Exploitability) -> Section:
    libraries = (f"{name} {version}" for name, version in report.versions.items())
    facts = {"Versions": ", ".join([f"{report.game}-v{report.game_version}", *libraries])}
    if report.seed is not None:
        facts["Seed"] = str(report.seed)
    if isinstance(report, ScoreReport):
        facts[report.suite] = f"sha256 {report.suite_sha256}"
    else:
        facts["Rules"] = as_typed(report.rules)
    facts |= {name: as_typed(known) for name, known in report.agents.items() if known}
    listings = {"": report.command} if report.command else {}
    return Section("To repeat it", listings=listings, facts=facts, on_screen=False)
