"""The report of runs and sweeps."""

from collections.abc import Sequence
from functools import partial

from kortspel import __version__
from kortspel.engine.game import get_game
from kortspel_agents.run_files.groups import RunGroup, RunGroups
from kortspel_agents.run_files.history import History, Score
from kortspel_agents.run_files.sweep_state import SweepState, Trial
from kortspel_app.reports.contents import run_verdicts, win_rates
from kortspel_app.reports.contents.phrases import counted, duration, joined
from kortspel_app.reports.contents.repeating import rules_as_typed
from kortspel_app.reports.layout import Content, Picture, Row, Section, Table

_MOST_CURVES = 10  # as many as there are colours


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
        run_verdicts.verdict(runs),
        _setting(groups),
        sections,
    )


def scores_table(scores: Sequence[Score]) -> Table:
    rows = [run_verdicts.as_win_rate(score).row([score.label]) for score in scores]
    return Table(["Against", *win_rates.HEADS], rows)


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
        run_verdicts.as_win_rate(score).row([group.name, score.label], [str(len(group.finished))])
        for group in groups
        for score in group.final
    ]
    return Section(
        "The chosen agents",
        "Each run's best agent, on deals used for neither training nor selection. The verdict is "
        "against that opponent. With several seeds, the interval covers their differences too.",
        Table(["Runs", "Against", *win_rates.HEADS, "Seeds"], rows, text_columns=2),
    )


def _trials(sweep: SweepState) -> Section:
    def row(trial: Trial) -> Row:
        settings = ", ".join(rules_as_typed({k: _short(v) for k, v in trial.settings.items()}))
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
        Table(["Trial", "Settings", "Won"], [row(trial) for trial in ranked], text_columns=2),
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


def _draw_curves(groups: Sequence[RunGroup]) -> list[Picture]:
    """A picture for each match-up, so that they can stand in one column or in several."""
    from kortspel_train.curves import as_png, learning_curves

    pictures = []
    for game in dict.fromkeys(group.game for group in groups):
        lines = {group.name: list(group.runs.values()) for group in groups if group.game == game}
        scores = (s for runs in lines.values() for run in runs for s in run.points[0].scores)
        for label in dict.fromkeys(score.label for score in scores):
            png = as_png(learning_curves(lines, only=label))
            pictures.append(Picture(f"The learning curve against {label}", png))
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
