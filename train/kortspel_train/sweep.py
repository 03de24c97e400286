"""One config over several seeds, or a search over its ranges."""

import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from kortspel import files
from kortspel.errors import KortspelError, whole_number
from kortspel.user_code import describe
from kortspel_agents.arena.workers import Workers, open_workers
from kortspel_agents.stored import parse_as
from kortspel_train.config.loading import RUN_CONFIG, as_stored, as_toml, changed_keys, flattened
from kortspel_train.config.plan import Plan, Source, about
from kortspel_train.folder import RunFolder, claimed
from kortspel_train.history import MAX_BYTES, History
from kortspel_train.ranges import Point, extremes, suggest, values_at
from kortspel_train.runs import carry_out

FORMAT_VERSION = 1
SWEEP_FILE, BEST_CONFIG = "sweep.json", "best.toml"
MAX_TRIALS = 100_000


@dataclass
class Trial:
    folder: str
    point: Point
    settings: dict[str, Any]
    score: float | None = None  # its best mean win rate on the selection deals
    error: str | None = None


@dataclass
class SweepState:
    searching: bool
    config: dict[str, Any]
    trials: list[Trial] = field(default_factory=list)

    @property
    def best(self) -> Trial | None:
        scored = [trial for trial in self.trials if trial.score is not None]
        return max(scored, key=lambda trial: trial.score or 0.0, default=None)

    @classmethod
    def load(cls, folder: Path) -> "SweepState":
        path = folder / SWEEP_FILE
        stored = files.parse_json(files.read_text(path, MAX_BYTES), path)
        state = parse_as(cls, files.check_stamp(stored, "sweep", FORMAT_VERSION, path), path)
        if any(trial.folder != _trial_folder(i) for i, trial in enumerate(state.trials)):
            raise KortspelError(f"{path}: its trials are not in order.")
        return state


def _trial_folder(number: int) -> str:
    return f"trial_{number:03}"


class Sweep:
    """Its folder holds all of its state, so the same command carries it on."""

    def __init__(
        self,
        config: files.PathLike,
        overrides: Mapping[str, Any],
        out: Path | None,
        searching: bool,
    ) -> None:
        self._source = Source.of(config)
        base = self._source.plan(overrides)
        sizes = [setup.num_players for setup in base.judged_setups]
        self._overrides = {**overrides, "evaluation.num_players": sizes}
        self._config = base.config
        named = files.as_path(config)
        usual = named if (named / SWEEP_FILE).is_file() else Path("runs", f"{base.name}-sweep")
        self.folder = out or usual
        self.state = SweepState(searching, as_stored(base.config))
        if searching and not self._config.ranges:
            raise KortspelError(f"{base.source}: a search needs a [ranges] section.")
        self._whole = {
            key for key in self._config.ranges if searching and self._check_range(key, base)
        }

    def _check_range(self, key: str, base: Plan) -> bool:
        """Whether the key takes whole numbers."""
        with about(f"{base.source}: ranges.{key}"):
            values = extremes(key, self._config.ranges[key], list(base.settings.setup.rules))
            plans = [self._plan({key: value}) for value in values]
        value = flattened(as_stored(plans[0].config)).get(key)
        return isinstance(value[0] if isinstance(value, list) and value else value, int)

    def _plan(self, settings: Mapping[str, Any]) -> Plan:
        return self._source.plan({**self._overrides, **settings})

    def run(
        self, count: int, workers: int, scheduler: str | None, report: Callable[[Trial], None]
    ) -> None:
        whole_number("The number of trials", count, 1, MAX_TRIALS)
        with claimed(self.folder, SWEEP_FILE, True):
            if (self.folder / SWEEP_FILE).exists():
                self._carry_on(SweepState.load(self.folder))
            self._save()  # first, since its file marks the folder as a sweep's
            files.write_atomically(self.folder / RUN_CONFIG, as_toml(self._config))
            waiting = [trial for trial in self.state.trials if trial.score is None]
            while waiting or len(self.state.trials) < count:
                with open_workers(workers, scheduler) as pool:
                    self._work(pool, scheduler is not None, waiting, count, report)

    def _work(
        self,
        pool: Workers,
        remote: bool,
        waiting: list[Trial],
        count: int,
        report: Callable[[Trial], None],
    ) -> None:
        """Until all is done, or a worker dies and takes the pool with it."""
        running: dict[Future[Any], Trial] = {}
        broken = False
        while (more := not broken and (waiting or len(self.state.trials) < count)) or running:
            if more and len(running) < pool.count:
                trial = waiting.pop(0) if waiting else self._new_trial()
                running[self._start(trial, pool, remote)] = trial
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                try:
                    outcome = pool.result(future)
                except KortspelError as error:
                    outcome, broken = str(error), True
                self._finish(running[future], outcome)
                report(running.pop(future))

    def _carry_on(self, stored: SweepState) -> None:
        if stored.searching != self.state.searching or changed_keys(
            stored.config, self.state.config
        ):
            raise KortspelError(f"{self.folder} holds another sweep. Choose another --out.")
        self.state = stored

    def _new_trial(self) -> Trial:
        trials, ranges = self.state.trials, self._config.ranges
        seed = self._config.seed + len(trials)
        if self.state.searching:
            scored = [
                (trial.point, trial.score or 0.0)
                for trial in trials
                if trial.score is not None or trial.error
            ]
            point = suggest(ranges, self._whole, scored, seed)
            trials.append(Trial(_trial_folder(len(trials)), point, values_at(point, ranges)))
        else:
            trials.append(Trial(_trial_folder(len(trials)), {}, {"seed": seed}))
        self._save()
        return trials[-1]

    def _start(self, trial: Trial, pool: Workers, remote: bool) -> "Future[Any]":
        folder = None if remote else (self.folder / trial.folder).absolute()
        try:
            return pool.submit(partial(_run_trial, self._plan(trial.settings), folder))
        except KortspelError as error:  # each value is sound, but not together
            return Workers().submit(partial(str, error))

    def _finish(self, trial: Trial, outcome: str | dict[str, bytes]) -> None:
        folder = RunFolder(self.folder / trial.folder)
        if isinstance(outcome, str):
            trial.error = outcome
        else:
            for name, content in outcome.items():
                files.write_atomically(folder.path / name, content)
            trial.score, trial.error = History.load(folder.history).best.mean, None
        self._save()

    def _save(self) -> None:
        document = files.stamp("sweep", FORMAT_VERSION) | asdict(self.state)
        files.write_json(self.folder / SWEEP_FILE, document)
        if best := self.state.best:
            config = self._plan(best.settings).config.model_copy(update={"ranges": {}})
            files.write_atomically(self.folder / BEST_CONFIG, as_toml(config))


def _run_trial(plan: Plan, folder: Path | None) -> str | dict[str, bytes]:
    """What went wrong, or else the files to bring home: none if it trained in place."""
    try:
        if folder:
            carry_out(plan, RunFolder(folder), True, None)
            return {}
        with tempfile.TemporaryDirectory() as scratch:
            run = carry_out(plan, RunFolder(Path(scratch)), False, None)
            written = (path for path in run.folder.rglob("*") if path.is_file())
            return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in written}
    except Exception as error:
        return str(error) if isinstance(error, KortspelError) else describe(error)
