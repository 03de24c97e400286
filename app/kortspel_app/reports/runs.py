"""The report of runs and sweeps. Runs that differ only in their seed form a group."""

import json
import math
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, stdev

from kortspel import __version__
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError
from kortspel_agents.arena.results import unused_name
from kortspel_agents.arena.statistics import student_t95
from kortspel_agents.stored.runs import (
    History,
    RunGroup,
    RunGroups,
    Score,
    SweepState,
    Trial,
    exploitability_ci95,
)
from kortspel_app.reports import win_rates, wording
from kortspel_app.reports.layout import Chart, Content, Grid, Row, Section
from kortspel_app.reports.win_rates import WinRate
from kortspel_app.reports.wording import counted, duration, joined

_MOST_CURVES = 10  # as many as there are colours


@dataclass(frozen=True)
class StoredRun:
    name: str
    config: str  # empty if it is not known
    history: History
    dependencies: tuple[str, ...] = ()  # the hashes of the checkpoints and code that it names


def grouped(runs: Iterable[StoredRun]) -> list[RunGroup]:
    """A seed that a group already has starts another. A run that is named twice counts once."""
    groups: list[tuple[object, RunGroup]] = []
    taken: dict[str, History] = {}
    for run in runs:
        if run.history in taken.values():  # even to the seconds that each evaluation took
            continue
        settings = settings_in(run.config, run.name) | {"seed": None} if run.config else run.history
        name, method = unused_name(run.name, taken), (settings, run.dependencies)
        alike = (group for known, group in groups if known == method)
        seed = run.history.seed
        group = next((g for g in alike if all(h.seed != seed for h in g.runs.values())), None)
        if group is None:
            group = RunGroup(name, run.config, {}, dependencies=run.dependencies)
            groups.append((method, group))
        group.runs[name] = taken[name] = run.history
    return [replace(group, final=_final_scores(group.finished)) for _, group in groups]


def settings_in(config: str, run: str) -> dict[str, object]:
    try:
        return tomllib.loads(config)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KortspelError(f"{run}: its config is not valid TOML: {error}.") from None


def reach_over_seeds(rates: Sequence[float]) -> float:
    """Half of Student's 95% interval for the mean, or 0 for a single seed."""
    seeds = len(rates)
    return student_t95(seeds - 1) * stdev(rates) / math.sqrt(seeds) if seeds > 1 else 0.0


def _final_scores(runs: Sequence[History]) -> tuple[Score, ...]:
    """One run's final scores, or their mean over seeds with Student's interval."""
    means = []
    for scores in zip(*(history.final for history in runs), strict=False):
        first, rates = scores[0], [score.win_rate for score in scores]
        mean, ci95 = fmean(rates), first.ci95
        if len(rates) > 1:
            # The runs share their deals, so the deals' own luck does not average out.
            reach = max(reach_over_seeds(rates), (ci95[1] - ci95[0]) / 2)
            ci95 = max(mean - reach, 0.0), min(mean + reach, 1.0)
        exploitability = None if first.exploitability is None else 1 - 2 * mean
        means.append(Score(first.opponent, first.num_players, mean, ci95, exploitability))
    return tuple(means)


def content(runs: RunGroups) -> Content:
    groups, sweep = runs.groups, runs.sweep
    games = list(dict.fromkeys(get_game(group.game).title for group in groups))
    kind = "sweep" if sweep else "training"
    sections = [_chosen_agents(groups)] if any(group.final for group in groups) else []
    if sweep and sweep.trials:
        sections.append(_trials(sweep))
    if groups:
        sections += [_curves(groups), _how_to_repeat(groups)]
    return Content(
        f"{joined(games)}: {kind}" if games else kind.capitalize(),
        _verdict(runs),
        _setting(groups),
        sections,
    )


def scores_table(scores: Sequence[Score]) -> Grid:
    rows = [_as_win_rate(score).row([score.label]) for score in scores]
    return Grid(["Against", *win_rates.HEADS], rows)


def _setting(groups: Sequence[RunGroup]) -> str:
    runs = [(name, run) for group in groups for name, run in group.runs.items()]
    sentences = [f"{counted(len(runs), 'run')}."] if runs else []
    if len(runs) > len(groups):
        sentences.append("Those that differ only in their seed go by the name of the first.")
    if unfinished := [name for name, run in runs if not run.final]:
        sentences.append(f"Unfinished, and so without final results: {', '.join(unfinished)}.")
    return " ".join(sentences)


def _chosen_agents(groups: Sequence[RunGroup]) -> Section:
    rows = [
        _as_win_rate(score).row([group.name, score.label], [str(len(group.finished))])
        for group in groups
        for score in group.final
    ]
    return Section(
        "The chosen agents",
        "Each run's best agent, on deals used for neither training nor selection. The verdict is "
        "against that opponent. With several seeds, the interval covers their differences too.",
        Grid(["Runs", "Against", *win_rates.HEADS, "Seeds"], rows, text_columns=2),
    )


def _trials(sweep: SweepState) -> Section:
    def row(trial: Trial) -> Row:
        settings = wording.as_typed({k: _short(v) for k, v in trial.settings.items()})
        if trial.score is not None:
            return Row([trial.folder, settings, f"{trial.score:.1%}"])
        if trial.error:
            return Row([trial.folder, f"{settings}: {trial.error}", "failed"])
        return Row([trial.folder, settings, "unfinished"])

    ranked = sorted(sweep.trials, key=lambda trial: 1 if trial.score is None else -trial.score)
    return Section(
        "Trials",
        "Each one's best mean win rate on the selection deals, by which the best is chosen. Where "
        "a best response is among the opponents, only that counts. Being the best of many tries, "
        "it flatters.",
        Grid(["Trial", "Settings", "Won"], [row(trial) for trial in ranked], text_columns=2),
    )


def _short(value: object) -> object:
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _curves(groups: Sequence[RunGroup]) -> Section:
    note = (
        "On the selection deals, by which each run chooses its agent. The band is the range over "
        "seeds, or a single run's 95% interval. The dotted line is an equal's share."
    )
    if len(groups) > _MOST_CURVES:
        note += f" These are the {_MOST_CURVES} that did best on those deals."
        groups = sorted(groups, key=lambda g: -max(run.best.merit for run in g.runs.values()))
    pictures = partial(_draw_curves, groups[:_MOST_CURVES])
    return Section("Learning curves", note, pictures=pictures, on_screen=False)


def _draw_curves(groups: Sequence[RunGroup]) -> list[Chart]:
    """A picture for each match-up, so that they can stand in one column or in several."""
    from kortspel_train.run.curves import as_png, learning_curves

    pictures = []
    for game in dict.fromkeys(group.game for group in groups):
        lines = {group.name: list(group.runs.values()) for group in groups if group.game == game}
        scores = (s for runs in lines.values() for run in runs for s in run.points[0].scores)
        for label in dict.fromkeys(score.label for score in scores):
            png = as_png(learning_curves(lines, only=label))
            pictures.append(Chart(f"The learning curve against {label}", png))
    return pictures


def _how_to_repeat(groups: Sequence[RunGroup]) -> Section:
    return Section(
        "To repeat them",
        "Save a config, and give it to kortspel train with the run's --seed. "
        f"This report was written by Kortspel {__version__}.",
        listings={f"The config of {group.name}": group.config for group in groups if group.config},
        facts={name: _budget(run) for group in groups for name, run in group.runs.items()},
        on_screen=False,
    )


def _budget(run: History) -> str:
    last, unfinished = run.points[-1], "" if run.final else ", unfinished"
    return f"seed {run.seed}, {counted(last.steps, 'step')} in {duration(last.seconds)}{unfinished}"


def _verdict(runs: RunGroups) -> str:
    finished = [group for group in runs.groups if group.final]
    if len(finished) > 1:
        return _between(finished, runs.sweep)
    if finished:
        return against_opponents(_name_of(finished[0]), finished[0].final)
    for group in runs.groups:
        name, history = next(iter(group.runs.items()))
        return "Unfinished. So far: " + against_opponents(name, history.points[-1].scores)
    if runs.sweep and (best := runs.sweep.best):
        return f"{best.folder} won {best.score:.1%} on the selection deals."
    return "No trial has finished."


def against_opponents(name: str, scores: Sequence[Score]) -> str:
    several_sizes = len({score.num_players for score in scores}) > 1
    sentences = [
        win_rates.exploitable(name, score.exploitability, exploitability_ci95(score))
        for score in scores
        if score.exploitability is not None
    ]
    rates = [_as_win_rate(score, several_sizes) for score in scores if score.exploitability is None]
    return " ".join([*sentences, win_rates.against_opponents("It" if sentences else name, rates)])


def _as_win_rate(score: Score, with_size: bool = False) -> WinRate:
    opponent = score.opponent + f" ({score.num_players} players)" * with_size
    return WinRate(opponent, score.win_rate, score.ci95, 1 / score.num_players)


def _name_of(group: RunGroup) -> str:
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
    first = max(groups, key=lambda group: means[group.name][0])
    subject = _name_of(first)
    if sweep and sweep.searching and sweep.best:  # the final deals must not do the choosing
        first = next((each for each in groups if each.name.endswith(sweep.best.folder)), first)
        subject = f"{first.name} did best on the selection deals, and on new deals"
    mean, reach = means.pop(first.name)
    # Their luck is taken to be independent. They share their deals, so this errs wide.
    leads = {name: (mean - other, math.hypot(reach, its)) for name, (other, its) in means.items()}
    outcomes = [(name, wording.outcome_of((x - far, x + far))) for name, (x, far) in leads.items()]
    has_one_seed = min(len(group.finished) for group in groups) == 1
    return (
        f"{wording.verdict(subject, outcomes)} It wins "
        f"{wording.percent(mean, (mean - reach, mean + reach))} against {joined(sorted(shared))}."
        + " With a single seed, this compares the agents and not their settings."
        * has_one_seed
    )


def _mean_and_reach(group: RunGroup, labels: set[str]) -> tuple[float, float]:
    """A group's mean win rate against those opponents, and half of its 95% interval."""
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
