"""Sentences that the screen and the HTML report share."""

import json
import re
import shlex

from kortspel.registry import get_game
from kortspel.user_code import is_reference
from kortspel_agents.arena.results import Report


def heading(report: Report) -> str:
    subject = "Tournament" if report.ratings else report.results[0].agent
    return (
        f"{subject}: {get_game(report.game).title}, {report.num_players} players. "
        f"An equal wins {1 / report.num_players:.1%}."
    )


def verdict(report: Report) -> str:
    if not report.too_close:
        return "These games tell every two agents' ratings apart, each at 95%."
    pairs = "; ".join(f"{first} and {second}" for first, second in report.too_close)
    return f"These games cannot tell apart: {pairs}."


def command_to_repeat(report: Report) -> str:
    first = report.results[0]
    words = ["kortspel", report.kind, report.game]

    def as_typed(name: str) -> str:
        unnumbered = re.sub(r" \(\d+\)$", "", name)
        return unnumbered if unnumbered in report.agents else name

    if report.ratings:
        words += map(as_typed, report.agents)
    else:
        words.append(first.agent)
        words += [word for r in report.results for word in ("--against", as_typed(r.opponent))]
        if report.agents.get(first.agent, {}).get("deterministic"):
            words.append("--deterministic")
    encoders = (str(facts.get("encoder")) for facts in report.agents.values())
    if own_encoder := next(filter(is_reference, encoders), None):
        words += ["--encoder", own_encoder]
    words += ["--players", str(report.num_players), "--games", str(first.games)]
    words += ["--seed", str(report.seed)]
    for name, value in report.rules.items():
        words += ["--rule", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(words)
