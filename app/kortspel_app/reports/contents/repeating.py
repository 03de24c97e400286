"""The commands and versions with which results can be made again."""

import json
import re
import shlex
from collections.abc import Container, Iterable, Mapping

from kortspel.user_code import is_reference
from kortspel_agents.arena.exploitability import Exploitability
from kortspel_agents.arena.results import Report
from kortspel_agents.arena.score_results import ScoreReport
from kortspel_app.reports.layout import Section

Provenance = Mapping[str, Mapping[str, object]]


def how_to_repeat(report: Report | ScoreReport | Exploitability, command: str) -> Section:
    libraries = (f"{name} {version}" for name, version in report.versions.items())
    facts = {"Versions": ", ".join([f"{report.game}-v{report.game_version}", *libraries])}
    if isinstance(report, ScoreReport):
        facts[report.suite] = f"sha256 {report.suite_sha256}"
    for name, known in report.agents.items():
        if known:
            facts[name] = ", ".join(f"{key} {value}" for key, value in known.items())
    return Section("To repeat it", listings={"": command}, facts=facts, on_screen=False)


def command_to_repeat(report: Report) -> str:
    """A command takes one line-up, so each further one gets a line of its own."""

    def repeated(flag: str, names: Iterable[str]) -> list[str]:
        return [word for name in names for word in (flag, as_typed(name, report.agents))]

    start = ["kortspel", report.kind, report.game]
    options = own_code_flags(report.agents) + match_flags(report)
    if report.kind == "tournament":
        names = (as_typed(name, report.agents) for name in report.agents)
        return shlex.join([*start, *names, *options])
    agent = report.results[0].agent
    if report.agents.get(agent, {}).get("deterministic"):
        options.insert(0, "--deterministic")
    lines = [repeated("--table", r.lineup) for r in report.results if r.lineup] or [[]]
    lines[0][:0] = repeated("--against", (r.opponent for r in report.results if not r.lineup))
    return "\n".join(shlex.join([*start, agent, *opponents, *options]) for opponents in lines)


def as_typed(name: str, names: Container[str]) -> str:
    """Without the number that an agent gets when it is named twice."""
    unnumbered = re.sub(r" \(\d+\)$", "", name)
    return unnumbered if unnumbered in names else name


def own_code_flags(agents: Provenance) -> list[str]:
    encoders = (str(facts.get("encoder")) for facts in agents.values())
    own_encoder = next(filter(is_reference, encoders), None)
    words = ["--encoder", own_encoder] if own_encoder else []
    networks = dict.fromkeys(str(facts.get("network")) for facts in agents.values())
    return words + [word for name in filter(is_reference, networks) for word in ("--network", name)]


def match_flags(report: Report) -> list[str]:
    words = ["--players", str(report.num_players)]
    words += ["--games", str(max(result.games for result in report.results))]
    words += ["--seed", str(report.seed)]
    if report.kind == "benchmark" and not report.exploit_method:
        words += ["--fresh-deals"] * (
            report.fresh_deals and not any(r.variance_saved for r in report.results)
        )
    return words + rule_flags(report.rules)


def trained_otherwise(agents: Provenance) -> str:
    """A sentence, after a space, for each agent that played under other rules than its own."""
    return "".join(
        f" {name} was trained with {', '.join(rules_as_typed(own))}."
        for name, facts in agents.items()
        if isinstance(own := facts.get("trained_with"), dict)
    )


def rule_flags(rules: Mapping[str, object]) -> list[str]:
    return [word for rule in rules_as_typed(rules) for word in ("--rule", rule)]


def rules_as_typed(rules: Mapping[str, object]) -> list[str]:
    return [
        f"{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in rules.items()
    ]
