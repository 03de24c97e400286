"""Reads what `kortspel report` is given: a file of any kind, several scores, or runs and sweeps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kortspel import Record, files
from kortspel.errors import KortspelError
from kortspel_agents.arena.exploit import Exploitability
from kortspel_agents.arena.report_files import Stored, file_for, read_stored
from kortspel_agents.arena.results import Report, unused_name
from kortspel_agents.arena.score.comparison import (
    ScoreComparison,
    published_baselines,
    published_curves,
)
from kortspel_agents.arena.score.curves import ScoreCurve, side_by_side
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_agents.stored.runs import (
    HISTORY_FILE,
    SWEEP_FILE,
    DependencyIndex,
    History,
    RunGroups,
    SweepState,
)
from kortspel_app.reports import runs, scores, win_rates
from kortspel_app.reports.layout import Content, Grid, Row, Section
from kortspel_app.reports.runs import StoredRun, grouped
from kortspel_app.reports.wording import as_typed, counted
from kortspel_train.config.dependencies import DependencyRecord
from kortspel_train.config.reading import MAX_BYTES
from kortspel_train.folder import RunFolder

Findings = (
    Report
    | ScoreReport
    | ScoreComparison
    | ScoreCurve
    | Exploitability
    | RunGroups
    | Record
    | DependencyIndex
)


def read_sources(paths: Sequence[Path], with_baselines: bool = False) -> Findings:
    sources = [(file, read_stored(file)) for file in map(file_for, paths)]
    if len({file.resolve() for file, _ in sources}) < len(sources) and not all(
        isinstance(stored, History | SweepState | RunGroups) for _, stored in sources
    ):
        raise KortspelError("One file is named twice. Name each of them once.")
    curves = {file: stored for file, stored in sources if isinstance(stored, ScoreCurve)}
    if len(curves) == len(sources) and (len(curves) > 1 or with_baselines):
        found = published_curves(next(iter(curves.values())).game) if with_baselines else {}
        # The label travels with the figure, where a curve on `features` would else look better.
        published = {f"{name} (baseline, on bare cards)": found[name] for name in found}
        names = _names_of(list(curves), list(published))
        return side_by_side(dict(zip(names, curves.values(), strict=True)) | published)
    scored = {file: s for file, s in sources if isinstance(s, ScoreReport | ScoreComparison)}
    if with_baselines or (len(sources) > 1 and scored):
        for file in (file for file, _ in sources if file not in scored):
            raise KortspelError(
                f"{file} is not a score, so it cannot stand beside scores. "
                "`kortspel score GAME AGENT --json FILE` writes one."
            )
        return _compared(scored, with_baselines)
    alone = sources[0][1] if len(sources) == 1 else None
    if alone and not isinstance(alone, History | SweepState):
        return alone
    stored_runs = [run for file, stored in sources for run in _runs_in(stored, file)]
    sweep = alone if isinstance(alone, SweepState) else None
    if not (stored_runs or sweep):
        raise KortspelError(f"{paths[0]}: no trial has finished yet.")
    return RunGroups(grouped(stored_runs), sweep)


def _compared(
    scored: Mapping[Path, ScoreReport | ScoreComparison], with_baselines: bool
) -> ScoreComparison:
    """A score is named for its file. Those of a comparison keep their names."""
    first = next(iter(scored.values()))
    model = first if isinstance(first, ScoreReport) else next(iter(first.scores.values()))
    found = ScoreComparison(
        {}, published_baselines(model.game, model.match_games) if with_baselines else {}
    )
    for name, stored in zip(
        _names_of(list(scored), list(found.baselines)), scored.values(), strict=True
    ):
        own = ScoreComparison({name: stored}, {}) if isinstance(stored, ScoreReport) else stored
        for method, report in own.scores.items():
            found.scores[label := unused_name(method, found.all)] = report
            found.settings.update({label: own.settings[method]} if method in own.settings else {})
    return found.checked()


def _names_of(paths: Sequence[Path], taken: Sequence[str] = ()) -> list[str]:
    """A name for each file, as brief as tells them all apart."""
    stems = [*(file.stem for file in paths), *taken]
    return [
        file.stem if stems.count(file.stem) == 1 else "./" * (file.stem == str(file)) + str(file)
        for file in paths
    ]


def home_of(path: Path) -> Path:
    """The folder for the file that stands for a run or a sweep, and else the path itself."""
    return path.parent if path.name in (HISTORY_FILE, SWEEP_FILE) else path


def _runs_in(stored: Stored, file: Path) -> Iterator[StoredRun]:
    match stored:
        case History():
            config = RunFolder(home_of(file)).config
            if config.is_file():
                named = DependencyRecord(config.parent).identities.values()
                hashes = tuple(sorted({identity.sha256 for identity in named}))
                yield StoredRun(
                    _folder_name(file), files.read_text(config, MAX_BYTES), stored, hashes
                )
            else:
                yield StoredRun(str(file), "", stored)
        case SweepState():
            scored = {file.parent / t.folder: t for t in stored.trials if t.score is not None}
            # A copy of the file may have been taken out of its folder.
            if home_of(file) != file and any(folder.is_dir() for folder in scored):
                for folder, trial in scored.items():
                    name = "" if stored.searching else stored.method_of(trial) or _folder_name(file)
                    for run in _runs_in(read_stored(file_for(folder)), folder / HISTORY_FILE):
                        yield replace(run, method=name, settings=stored.varied(trial))
        case RunGroups():
            for group in stored.groups:
                yield from (
                    StoredRun(
                        name, group.config, run, group.dependencies, group.name, group.settings
                    )
                    for name, run in group.runs.items()
                )
        case _:
            raise KortspelError(
                f"{file} is reported alone. Only scores, or curves, or runs and sweeps, go "
                f"together."
            )


def _folder_name(file: Path) -> str:
    return str(file.parent) if file.parent.name else file.absolute().parent.name


def as_findings(stored: Stored) -> Findings:
    if isinstance(stored, History):
        return RunGroups(grouped([StoredRun("The run", "", stored)]))
    return RunGroups([], stored) if isinstance(stored, SweepState) else stored


def content_of(found: Findings) -> Content:
    match found:
        case Report():
            return win_rates.content(found)
        case Exploitability():
            return win_rates.exploitability_content(found)
        case ScoreReport():
            return scores.content(found)
        case ScoreComparison():
            return scores.comparison_content(found)
        case ScoreCurve():
            return scores.curve_content(found)
        case RunGroups():
            return runs.content(found)
        case Record():
            return _record_content(found)
        case DependencyIndex():
            rows = [Row([name, identity.sha256[:16]]) for name, identity in found.names.items()]
            section = Section("Checkpoints and code", table=Grid(["Name", "SHA-256"], rows))
            verdict = "This file holds no results. For those, name its run's folder."
            return Content("What a run depends on", verdict, "", [section])


def _record_content(record: Record) -> Content:
    *_, env = record.replay()
    winner = env.result.winner if env.result else None
    who = "Nobody" if winner is None else f"{record.players[winner]}, in seat {winner},"
    rows = [Row([name, str(seat)]) for seat, name in enumerate(record.players)]
    return Content(
        f"{record.setup.game.title}: one game",
        f"{who} had won this game after {counted(len(record.actions), 'decision')}.",
        f"Seed {record.seed}, with {as_typed(record.setup.rules)}. `kortspel replay` steps through "
        f"it.",
        [Section("Players", table=Grid(["Player", "Seat"], rows))],
    )
