"""Sentences that the screen and the HTML report share."""

import json
import re
import shlex
from collections.abc import Iterable

from kortspel.engine.game import get_game
from kortspel.user_code import is_reference
from kortspel_agents.arena.results import Comparison, Report

INTERRUPTED = "Unfinished: the play was cut short, and these are the results so far."
COMPARISON_METHOD = (
    "The lead is in percentage points of all games played, paired by deal. Its interval is for "
    "the pair alone; p is adjusted for the number of pairs, and a pair differs if it is below 0.05."
)
COMPARISON_HEADS = ("Agent", "Compared with", "Lead", "95% interval", "Adjusted p", "Differ")


def heading(report: Report) -> str:
    subject = "Tournament" if report.kind == "tournament" else report.results[0].agent
    return (
        f"{subject}: {get_game(report.game).title}, {report.num_players} players. "
        f"An equal wins {1 / report.num_players:.1%}."
    )


def comparison_cells(pair: Comparison) -> list[str]:
    lead, low, high = (f"{100 * share:+.1f}" for share in (pair.difference, *pair.ci95))
    p_value = "<0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}"
    differ = "yes" if pair.differ else "cannot tell"
    return [pair.first, pair.second, lead, f"{low} to {high}", p_value, differ]


def verdict(report: Report) -> str:
    if report.too_close:
        pairs = "; ".join(f"{first} and {second}" for first, second in report.too_close)
        return f"These games cannot tell apart: {pairs}."
    if report.comparisons:
        return "These games tell every two agents apart, at 95% for all pairs together."
    return "These games tell every two agents' ratings apart, each at 95%."


def command_to_repeat(report: Report) -> str:
    """A command takes one line-up, so each further one gets a line of its own."""

    def as_typed(name: str) -> str:
        unnumbered = re.sub(r" \(\d+\)$", "", name)
        return unnumbered if unnumbered in report.agents else name

    def repeated(flag: str, names: Iterable[str]) -> list[str]:
        return [word for name in names for word in (flag, as_typed(name))]

    start, options = ["kortspel", report.kind, report.game], _options_to_repeat(report)
    if report.kind == "tournament":
        return shlex.join([*start, *map(as_typed, report.agents), *options])
    agent = report.results[0].agent
    if report.agents.get(agent, {}).get("deterministic"):
        options.insert(0, "--deterministic")
    lines = [repeated("--table", r.lineup) for r in report.results if r.lineup] or [[]]
    lines[0][:0] = repeated("--against", (r.opponent for r in report.results if not r.lineup))
    return "\n".join(shlex.join([*start, agent, *opponents, *options]) for opponents in lines)


def _options_to_repeat(report: Report) -> list[str]:
    encoders = (str(facts.get("encoder")) for facts in report.agents.values())
    own_encoder = next(filter(is_reference, encoders), None)
    words = ["--encoder", own_encoder] if own_encoder else []
    networks = dict.fromkeys(str(facts.get("network")) for facts in report.agents.values())
    words += [word for name in filter(is_reference, networks) for word in ("--network", name)]
    words += ["--players", str(report.num_players)]
    words += ["--games", str(max(result.games for result in report.results))]
    words += ["--seed", str(report.seed)]
    for name, value in report.rules.items():
        words += ["--rule", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return words
