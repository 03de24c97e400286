"""Figures and names as they stand in sentences and cells."""

from collections.abc import Sequence

from kortspel_app.reports.layout import Span

_MOST_NAMED = 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:,.1f} minutes"


def interval(ci95: Span) -> str:
    return f"{ci95[0]:.1%} to {ci95[1]:.1%}"


def points(share: float) -> str:
    """Without its sign, which the sentence gives."""
    return f"{100 * abs(share):.1f} points"


def signed_interval(ci95: Span) -> str:
    return f"{100 * ci95[0]:+z.1f} to {100 * ci95[1]:+z.1f}"


def joined(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


def some_of(names: Sequence[str]) -> str:
    """Few enough for a sentence."""
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return joined(names)
