"""Which of some runs is better, by how much, and how sure that is."""

import json
import math
from collections.abc import Sequence
from statistics import fmean

from kortspel.engine.game import get_game
from kortspel_agents.run_files.groups import RunGroup, RunGroups
from kortspel_agents.run_files.history import Score, exploitability_ci95
from kortspel_agents.run_files.sweep_state import SweepState
from kortspel_app.reports.contents import exploitability, win_rates
from kortspel_app.reports.contents.phrases import counted, points, signed_interval, some_of
from kortspel_app.reports.contents.win_rates import WinRate
from kortspel_app.reports.runs import reach_over_seeds, settings_in


def verdict(runs: RunGroups) -> str:
    finished = [group for group in runs.groups if group.final]
    if len(finished) > 1:
        return _between(finished, runs.sweep)
    if finished:
        return against_opponents(name_of(finished[0]), finished[0].final)
    if runs.groups:
        name, history = next(iter(runs.groups[0].runs.items()))
        latest = history.points[-1]
        return (
            f"Unfinished, so from the selection deals after {counted(latest.steps, 'step')}: "
            + against_opponents(name, latest.scores)
        )
    assert runs.sweep
    return _of_trials_alone(runs.sweep)


def against_opponents(name: str, scores: Sequence[Score]) -> str:
    several_sizes = len({score.num_players for score in scores}) > 1
    sentences = [
        exploitability.verdict(name, score.exploitability, _interval_if_any(score))
        for score in scores
        if score.exploitability is not None
    ]
    rates = [as_win_rate(score, several_sizes) for score in scores if score.exploitability is None]
    return " ".join([*sentences, win_rates.verdict("It" if sentences else name, rates)])


def _interval_if_any(score: Score) -> tuple[float, float] | None:
    return exploitability_ci95(score) if score.ci95[0] < score.ci95[1] else None


def as_win_rate(score: Score, with_size: bool = False) -> WinRate:
    even, players = 1 / score.num_players, score.num_players if with_size else None
    return WinRate(score.opponent, score.win_rate, score.ci95, even, players=players)


def name_of(group: RunGroup) -> str:
    seeds = len(group.finished)
    return f"{group.name} (mean of {seeds} seeds)" if seeds > 1 else group.name


def _between(groups: list[RunGroup], sweep: SweepState | None) -> str:
    if len({(group.game, _rules(group)) for group in groups}) > 1:
        return "These runs cannot be compared, since their games or rules differ."
    shared = set.intersection(*({score.label for score in group.final} for group in groups))
    if not shared:
        return "These runs cannot be compared, since no opponent and table size is common to all."
    worst_cases = {score.label for score in groups[0].final if score.exploitability is not None}
    shared = shared & worst_cases or shared
    means = {group.name: _mean_and_reach(group, shared) for group in groups}
    ranked = sorted(groups, key=lambda group: -means[group.name][0])
    chosen = None
    if sweep and sweep.searching and sweep.best:  # the final deals must not do the choosing
        chosen = next((each for each in groups if each.name.endswith(sweep.best.folder)), None)
    first = chosen or ranked[0]
    mean, reach = means[first.name]

    def lead_over(other: RunGroup) -> tuple[float, tuple[float, float]]:
        """As if their luck were independent. They share their deals, so this errs wide."""
        lead, both = mean - means[other.name][0], math.hypot(reach, means[other.name][1])
        return lead, (max(lead - both, -1), min(lead + both, 1))

    others = [group for group in ranked if group is not first]
    ahead = [group for group in others if lead_over(group)[1][1] < 0]
    level = [group for group in others if lead_over(group)[1][0] <= 0]
    relation, opponents = "better than", others
    if ahead or level:
        relation, opponents = (
            ("worse than", ahead) if ahead else ("too close to call against", level)
        )
    subject = name_of(first)
    if chosen:
        subject += (
            f" is the best of {len(groups)} trials on the selection deals, and on new deals it"
        )
    lead, ci95 = lead_over(opponents[0])
    where = f"on average in {len(shared)} match-ups"
    if len(shared) == 1:
        where = f"against {min(shared)}"
    sentence = (
        f"{subject} is {relation} {some_of([group.name for group in opponents])}: it wins "
        f"{mean:.1%} {where}, {points(lead)} {'under' if lead < 0 else 'over'} {opponents[0].name} "
        f"(95% interval {signed_interval(ci95)})."
    )
    if min(len(first.finished), len(opponents[0].finished)) == 1:
        sentence += " With a single seed, this compares the agents and not their settings."
    return sentence


def _mean_and_reach(group: RunGroup, labels: set[str]) -> tuple[float, float]:
    """Its mean win rate in those match-ups, and how far the 95% interval reaches from it."""
    by_run = [[score for score in run.final if score.label in labels] for run in group.finished]
    by_run = [scores for scores in by_run if scores] or [list(group.final)]
    rates = [fmean(score.win_rate for score in scores) for scores in by_run]
    # The match-ups share their deals, so their luck is not taken to average out.
    luck = fmean(max(s.win_rate - s.ci95[0], s.ci95[1] - s.win_rate) for s in by_run[0])
    return fmean(rates), max(reach_over_seeds(rates), luck)


def _rules(group: RunGroup) -> str:
    env = settings_in(group.config, group.name).get("env")
    env = env if isinstance(env, dict) else {}
    usual = get_game(group.game).rules()
    return json.dumps([env.get(name, value) for name, value in usual.items()], default=str)


def _of_trials_alone(sweep: SweepState) -> str:
    if not (best := sweep.best):
        failed = sum(bool(trial.error) for trial in sweep.trials)
        return f"No trial has finished: {len(sweep.trials)} began, and {failed} failed."
    return (
        f"{best.folder} did best of {counted(len(sweep.trials), 'trial')}, and won "
        f"{best.score:.1%} on the selection deals. How sure that is cannot be told without the "
        "trials' folders beside this file."
    )
