"""The report of runs and sweeps. Runs that differ only in their seed form a group."""

import json
import math
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from statistics import fmean, stdev, variance

from kortspel import __version__
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError
from kortspel_agents.arena.results import unused_name
from kortspel_agents.arena.score.comparison import compared
from kortspel_agents.arena.statistics import (
    MANY_DEALS,
    Estimate,
    student_t95,
    variance_behind,
)
from kortspel_agents.stored.runs import (
    History,
    RunGroup,
    RunGroups,
    Score,
    SweepState,
    Trial,
    exploitability_ci95,
    headline,
)
from kortspel_app.reports import win_rates, wording
from kortspel_app.reports.layout import Chart, Content, Grid, Plot, Row, Section
from kortspel_app.reports.win_rates import WinRate
from kortspel_app.reports.wording import counted, duration, joined

_MOST_CURVES = 10  # as many as there are colours


@dataclass(frozen=True)
class StoredRun:
    name: str
    config: str  # empty if it is not known
    history: History
    dependencies: tuple[str, ...] = ()  # the hashes of the checkpoints and code that it names
    method: str = ""  # the name for its group, if that is not to be its first run's
    settings: dict[str, object] = field(default_factory=dict)  # that its sweep varies


def grouped(runs: Iterable[StoredRun]) -> list[RunGroup]:
    """A seed that a group already has starts another. A run that is named twice counts once."""
    groups: list[tuple[object, RunGroup]] = []
    taken: dict[str, History] = {}
    for run in runs:
        if run.history in taken.values():  # even to the seconds that each evaluation took
            continue
        ignored = dict.fromkeys(("seed", "ranges", "device", "threads"))
        settings = (
            {"workers": 1} | settings_in(run.config, run.name) | ignored
            if run.config
            else run.history
        )
        name, method = unused_name(run.name, taken), (settings, run.dependencies)
        alike = (group for known, group in groups if known == method)
        seed = run.history.seed
        group = next((g for g in alike if all(h.seed != seed for h in g.runs.values())), None)
        if group is None:
            label = unused_name(run.method or name, [each.name for _, each in groups])
            group = RunGroup(label, run.config, {}, (), run.dependencies, run.settings)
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
    finished = [group for group in groups if group.final]
    sections = [_chosen_agents(groups)] if finished else []
    if finished[1:] and not _why_incomparable(finished) and not (sweep and sweep.searching):
        sections = [*_methods(finished), replace(sections[0], on_screen=False)]
    if sweep and sweep.trials:
        sections.append(_trials(sweep) if groups else replace(_trials(sweep), on_screen=True))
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
        sentences.append("Those that differ only in their seed are one method.")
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
    rows = [row(trial) for trial in (ranked if sweep.searching else sweep.trials)]
    return Section(
        "Trials",
        "Each one's best mean win rate on the selection deals. Where a best response is among the "
        "opponents, only that counts. Being the best of many tries, it flatters.",
        Grid(["Trial", "Settings", "Won"], rows, text_columns=2),
        on_screen=sweep.searching or any(trial.score is None for trial in sweep.trials),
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
    done = sum(trial.score is not None for trial in runs.sweep.trials) if runs.sweep else 0
    return f"{counted(done, 'trial')} finished." if done else "No trial has finished."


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
    return wording.set_off(group.name) + f" (mean of {seeds} seeds)" * (seeds > 1)


def _why_incomparable(groups: Sequence[RunGroup]) -> str:
    if len({(group.game, _rules(group)) for group in groups}) > 1:
        return "These runs cannot be compared, since their games or rules differ."
    if not _shared_scores(groups):
        return "These runs cannot be compared, since no opponent and table size is common to all."
    return ""


def _shared_scores(groups: Sequence[RunGroup]) -> list[Score]:
    """The first group's scores in the match-ups by which all are compared."""
    shared = set.intersection(*({score.label for score in group.final} for group in groups))
    return headline([score for score in groups[0].final if score.label in shared])


def _estimates(groups: Sequence[RunGroup]) -> dict[str, Estimate]:
    """Each group's mean win rate in those match-ups, the best first."""
    labels, found = {score.label for score in _shared_scores(groups)}, {}
    for group in groups:
        by_run = [[score for score in run.final if score.label in labels] for run in group.finished]
        by_run = [scores for scores in by_run if scores] or [list(group.final)]
        rates = [fmean(score.win_rate for score in scores) for scores in by_run]
        # Seeds that agree better than the deals' luck allows have done so by chance.
        luck = fmean(variance_behind(score.ci95) for score in by_run[0])
        spread = max(variance(rates), luck) if rates[1:] else luck
        found[group.name] = Estimate(
            fmean(rates), [(spread / len(rates), len(rates) - 1 or MANY_DEALS)]
        )
    return dict(sorted(found.items(), key=lambda named: -named[1].mean))


def _interval(group: RunGroup, shared: Sequence[Score]) -> tuple[float, float]:
    """The mean of the match-ups' intervals, since they share their deals."""
    own = [score.ci95 for score in group.final if score.label in {each.label for each in shared}]
    return fmean(low for low, _ in own), fmean(high for _, high in own)


def _between(groups: list[RunGroup], sweep: SweepState | None) -> str:
    if reason := _why_incomparable(groups):
        return reason
    estimates, by_name = _estimates(groups), {group.name: group for group in groups}
    first = next(iter(estimates))
    subject, pairs = _name_of(by_name[first]), list(combinations(estimates, 2))
    if sweep and (best := sweep.best):  # the final deals must not do the choosing
        first = next((name for name in by_name if name.endswith(best.folder)), first)
        subject = f"{first} did best on the selection deals, and on new deals"
        pairs = [(first, other) for other in estimates if other != first]
    labels = sorted(score.label for score in _shared_scores(groups))
    claim = wording.verdict(subject, wording.outcomes_of(first, compared(estimates, pairs)))
    won = wording.percent(estimates[first].mean, _interval(by_name[first], _shared_scores(groups)))
    caveat = " With a single seed, this compares the agents and not their settings."
    has_one_seed = min(len(group.finished) for group in groups) == 1
    return f"{claim} It wins {won} against {joined(labels)}.{caveat * has_one_seed}"


def _methods(groups: Sequence[RunGroup]) -> list[Section]:
    estimates, by_name = _estimates(groups), {group.name: group for group in groups}
    shared = _shared_scores(groups)
    rows, heads = [], ["Method", "Seeds", "Won", "95% interval"]
    for name, estimate in estimates.items():
        seeds, ci95 = len(by_name[name].finished), _interval(by_name[name], shared)
        cells = [
            name,
            str(seeds),
            f"{estimate.mean:.1%}",
            wording.interval(ci95),
        ]
        cells += [f"{1 - 2 * estimate.mean:.4f}"] * (shared[0].exploitability is not None)
        rows.append(Row(cells, Plot(estimate.mean, ci95)))
    pairs = compared(estimates, list(combinations(estimates, 2)))
    return [
        Section(
            "Methods",
            f"The mean win rate against {joined([score.label for score in shared])}, on deals used "
            "for neither training nor selection.",
            Grid([*heads, "Exploitability"][: len(rows[0].cells)], rows),
        ),
        Section(
            "Differences",
            "In percentage points, by Welch's t-test over the seeds.",
            wording.comparisons_table(pairs, 100, 1),
            on_screen=len(groups) <= _MOST_CURVES,
        ),
    ]


def _rules(group: RunGroup) -> str:
    env = settings_in(group.config, group.name).get("env")
    env = env if isinstance(env, dict) else {}
    usual = get_game(group.game).rules()
    return json.dumps([env.get(name, value) for name, value in usual.items()], default=str)
