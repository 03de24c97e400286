"""One config over several seeds, or a search over its ranges."""

import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from kortspel import files
from kortspel.errors import KortspelError, about, whole_number
from kortspel.user_code import describe
from kortspel_agents.arena.workers import Workers, open_workers
from kortspel_train.config.loading import RUN_CONFIG
from kortspel_train.config.plan import Plan, Source
from kortspel_train.config.stored import as_stored, as_toml, changed_keys
from kortspel_train.config.trees import flattened
from kortspel_train.folder import RunFolder, claimed
from kortspel_train.history import History
from kortspel_train.ranges import extremes, suggest, values_at
from kortspel_train.runs import carry_out
from kortspel_train.sweep_state import SWEEP_FILE, SweepState, Trial

BEST_CONFIG = "best.toml"
MAX_TRIALS = 100_000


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
        # The workers come first, so that a wrong address leaves no folder behind.
        with open_workers(workers, scheduler) as pool, claimed(self.folder, SWEEP_FILE, True):
            if (self.folder / SWEEP_FILE).exists():
                self._carry_on(SweepState.load(self.folder))
            self.state.save(self.folder)  # first, since its file marks the folder as a sweep's
            files.write_atomically(self.folder / RUN_CONFIG, as_toml(self._config))
            self._write_best()
            waiting = [trial for trial in self.state.trials if trial.score is None]
            self._work(pool, scheduler is not None, waiting, count, report)
            while waiting or len(self.state.trials) < count:
                with open_workers(workers, scheduler) as new_pool:
                    self._work(new_pool, scheduler is not None, waiting, count, report)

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
            for future in pool.wait_for_any(running):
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
            trial = self.state.add(point, values_at(point, ranges))
        else:
            trial = self.state.add({}, {"seed": seed})
        self.state.save(self.folder)
        return trial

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
        self.state.save(self.folder)
        if self.state.best is trial:
            self._write_best()

    def _write_best(self) -> None:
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
