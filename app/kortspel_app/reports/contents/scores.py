"""The report of a score on a suite."""

import shlex

from kortspel.engine.game import get_game
from kortspel_agents.arena.score_results import ScenarioScore, ScoreReport
from kortspel_app.reports.contents import repeating
from kortspel_app.reports.contents.phrases import counted, joined, some_of
from kortspel_app.reports.layout import Content, Plot, Row, Section, Span, Table

_HEADS = ("Score", "95% interval")


def content(report: ScoreReport) -> Content:
    sections = [
        _means(report),
        _seeds(report),
        _scenarios(report, held_out=False),
        _scenarios(report, held_out=True),
    ]
    return Content(
        f"{get_game(report.game).title}: score on {report.suite}",
        " ".join([_verdict(report), *caveats(report)]),
        " ".join([_setting(report), *_what_was_scored(report)])
        + repeating.trained_otherwise(report.agents),
        [
            *(section for section in sections if section.table and section.table.rows),
            _tables_played(report),
            repeating.how_to_repeat(report, command_to_repeat(report)),
        ],
    )


def command_to_repeat(report: ScoreReport) -> str:
    names = (repeating.as_typed(name, report.agents) for name in report.agents)
    words = ["kortspel", "score", report.game, *names, "--suite", report.suite]
    if report.fraction < 1:
        words += ["--fraction", str(report.fraction)]
    if report.seed is not None:
        words += ["--seed", str(report.seed)]
    if any(facts.get("deterministic") for facts in report.agents.values()):
        words.append("--deterministic")
    return shlex.join(words + repeating.own_code_flags(report.agents))


def _verdict(report: ScoreReport) -> str:
    if report.score is None or report.ci95 is None:
        return (
            f"Unfinished, so there is no score: {next(iter(report.agents))} was stopped after "
            f"{counted(len(report.scenarios), 'scenario')} of {report.suite}."
        )
    names, (low, high) = [seed.agent for seed in report.seeds], report.ci95
    subject = names[0] if len(names) == 1 else f"The method of {len(names)} seeds"
    relation = (
        "better than" if low > 0 else "worse than" if high < 0 else "too close to call against"
    )
    return (
        "Unfinished, so from the agents so far: "
        * report.interrupted
        + f"{subject} scores {report.score:z.3f} on {report.suite} "
        f"(95% interval {interval(report.ci95)}), and so is {relation} the suite's opponents on "
        "average: 0 is an equal share of the games, and 1 is winning them all. "
        f"Its worst scenario is {report.worst_scenario}, at {report.worst:z.3f}."
    )


def caveats(report: ScoreReport) -> list[str]:
    """What must go wherever the score is quoted."""
    warnings = []
    if report.fraction < 1:
        warnings.append(
            f"Only {100 * report.fraction:g}% of the suite's deals were played, so this is an "
            "estimate of the score."
        )
    if report.met_held_out:
        warnings.append(
            f"It was trained against {some_of(report.met_held_out)}, which the suite holds out."
        )
    if report.differences:
        warnings.append(
            f"The agents differ in their {joined(report.differences)}, so they are not the seeds "
            "of one method."
        )
    return warnings


def _what_was_scored(report: ScoreReport) -> list[str]:
    sentences = [f"It is on the {report.track} track." if report.track else "It is on no track."]
    agents = list(report.agents.values())
    steps = [count for facts in agents if isinstance(count := facts.get("total_steps"), int)]
    if len(steps) == len(agents):
        inherited = any(facts.get("ancestry") for facts in agents)
        sentences.append(
            f"It learnt from {'up to ' * (len(set(steps)) > 1)}{max(steps):,} steps"
            f"{', with those of the agents that it started from' * inherited}."
        )
    else:
        sentences.append("How many steps it learnt from in all is not recorded.")
    if report.fresh_deals:
        sentences.append(
            "Your own code played fresh deals, each only once, so that it could not remember an "
            "opponent's cards."
        )
    return sentences


def _setting(report: ScoreReport) -> str:
    games = counted(sum(scenario.games for scenario in report.scenarios), "game")
    played = f"{counted(len(report.scenarios), 'scenario')} and {games}"
    if len(report.seeds) > 1:
        return (
            f"{played} for each seed. The intervals cover the differences between seeds and the "
            "luck of the deals."
        )
    return (
        f"{played}. The intervals cover the luck of the deals, but not what another seed of "
        "training would give."
    )


def _means(report: ScoreReport) -> Section:
    rows = []
    if report.score is not None and report.ci95 and report.training and report.held_out:
        rows = [
            _row("All", report.score, report.ci95),
            _row("Training", report.training.score, report.training.ci95),
            _row("Held-out", report.held_out.score, report.held_out.ci95),
        ]
    return Section(
        "Means",
        "An agent may train against the opponents of the training scenarios, and not against "
        "those that are held out.",
        _table(report, ["Scenarios", *_HEADS], rows),
    )


def _seeds(report: ScoreReport) -> Section:
    rows = [
        _row(seed.agent, seed.score, seed.ci95, f"{seed.training:z.3f}", f"{seed.held_out:z.3f}")
        for seed in report.seeds
        if len(report.seeds) > 1
    ]
    heads = ["Agent", *_HEADS, "Training", "Held-out"]
    return Section("Seeds", "Each agent on its own.", _table(report, heads, rows))


def _scenarios(report: ScoreReport, held_out: bool) -> Section:
    scenarios = [each for each in report.scenarios if each.held_out == held_out]
    rows = [
        _row(each.name, each.score, each.ci95, f"{each.win_rate:.1%}", str(each.num_players))
        for each in scenarios
    ]
    truncated = sum(each.truncated for each in scenarios)
    return Section(
        "Held-out scenarios" if held_out else "Training scenarios",
        f"Nobody won {counted(truncated, 'game')} that ran too long." if truncated else "",
        _table(report, ["Scenario", *_HEADS, "Won", "Players"], rows),
    )


def _tables_played(report: ScoreReport) -> Section:
    return Section(
        "The scenarios",
        "Opponents are named in the order of play after the agent.",
        facts={scenario.name: _described(scenario) for scenario in report.scenarios},
        on_screen=False,
    )


def _described(scenario: ScenarioScore) -> str:
    opponents, rules = scenario.opponents, repeating.rules_as_typed(scenario.rules)
    are_copies = len(opponents) > 1 and len(set(opponents)) == 1
    against = f"{len(opponents)} copies of {opponents[0]}" if are_copies else joined(opponents)
    house_rules = f", with {joined(rules)}" if rules else ""
    return f"{counted(scenario.games, 'game')} against {against}{house_rules}"


def _table(report: ScoreReport, heads: list[str], rows: list[Row]) -> Table:
    """All on one axis, which reaches as far below 0 as the intervals do."""
    start = max(-1, min(0, *(round(each.ci95[0] - 0.05, 1) for each in report.scenarios)))
    return Table(heads, rows, axis=(start, 1), axis_label=f"{start:zg} to 1")


def _row(name: str, score: float, ci95: Span, *more: str) -> Row:
    return Row([name, f"{score:z.3f}", interval(ci95), *more], Plot(score, ci95, even=0))


def interval(ci95: Span) -> str:
    return f"{ci95[0]:z.3f} to {ci95[1]:z.3f}"
