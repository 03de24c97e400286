"""Runs a sweep: a grid over a config's choices and seeds, or a search over its ranges."""

import _thread
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import tomli_w

from kortspel import files
from kortspel.documents import as_typed
from kortspel.errors import KortspelError, error_prefix, whole_number
from kortspel.user_code import describe
from kortspel_agents.arena.workers import Workers, open_workers
from kortspel_agents.loading import warn_of_held_out
from kortspel_agents.stored.runs import SWEEP_FILE, History, SweepState, Trial
from kortspel_train.config.checking import CheckedConfig, check_config
from kortspel_train.config.dependencies import AgentLoader, DependencyRecord
from kortspel_train.config.reading import read_config
from kortspel_train.config.resolving import (
    ResolvedConfig,
    resolve_config,
    warn_of_overshoot,
)
from kortspel_train.config.schema import Tree, as_stored, as_toml, flattened, merge, nested
from kortspel_train.folder import (
    BEST_CONFIG,
    RUN_CONFIG,
    RunFolder,
    claimed,
    default_folders,
    home_of,
    new_default_folder,
)
from kortspel_train.ranges import Point, extremes, grid, suggestions, values_at
from kortspel_train.run.start import choose_folder, run_training

_SECONDS_BETWEEN_LOOKS = 0.1

# What went wrong, or else the files to bring home: none if it trained in place.
TrialResult = str | dict[str, bytes]


def run_here(resolved: ResolvedConfig, folder: Path) -> TrialResult:
    try:
        run_training(resolved, choose_folder(resolved, folder), True, None)
    except Exception as error:
        return str(error) if isinstance(error, KortspelError) else describe(error)
    return {}


def run_on_local_worker(resolved: ResolvedConfig, folder: Path, stop_file: Path) -> TrialResult:
    """The stop file is its Ctrl-C, since a signal to the sweep need not reach the workers."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_SECONDS_BETWEEN_LOOKS):
            if stop_file.exists():
                _thread.interrupt_main()

    threading.Thread(target=watch, daemon=True).start()
    try:
        return run_here(resolved, folder)
    finally:
        over.set()


def run_on_cluster(resolved: ResolvedConfig) -> TrialResult:
    with tempfile.TemporaryDirectory() as scratch:
        if failure := run_here(resolved, Path(scratch)):
            return failure
        written = (path for path in Path(scratch).rglob("*") if path.is_file())
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in written}


MAX_TRIALS = 100_000
_STOP_FILE = ".stop"  # while it is there, trials on local workers save and stop
_SECONDS_TO_STOP = 1.25


def _has_grid(folder: Path) -> bool:
    """Whether the sweep there varies more than seeds. One of seeds alone may have unused ranges."""
    return any(trial.point for trial in SweepState.read(folder / SWEEP_FILE).trials)


class Sweep:
    """A sweep. Its folder holds all of its state, so the same command carries it on."""

    folder: Path  # from `run` on

    def __init__(
        self,
        config: files.PathLike,
        overrides: Mapping[str, object],
        out: Path | None,
        searching: bool,
    ) -> None:
        self._source, self._searching = read_config(config), searching
        checked, named = check_config(self._source, overrides), files.as_path(config)
        self._out = out or (named if (named / SWEEP_FILE).is_file() else self._earlier(checked))
        if self._out and (self._out / SWEEP_FILE).is_file():
            self._loader = AgentLoader(self._out)
        else:
            self._loader = AgentLoader(home_of(self._source.path), repeating=True)
        if (
            not searching
            and self._out == named
            and (named / SWEEP_FILE).is_file()
            and not _has_grid(named)
        ):
            checked = replace(checked, config=checked.config.model_copy(update={"ranges": {}}))
        self._base = base = resolve_config(checked, self._loader)
        warn_of_held_out(base.met_held_out, stacklevel=2)
        sizes = [setup.num_players for setup in base.eval_setups]
        evaluation = base.config.evaluation.model_dump(exclude_none=True) | {"num_players": sizes}
        self._overrides = {**overrides, **flattened({"evaluation": evaluation})}
        self.state = SweepState(searching, as_stored(base.config))
        ranges = base.config.ranges
        for key in (key for key in overrides if key in ranges):
            raise KortspelError(f"--set {key} would change nothing, since [ranges] varies it.")
        if searching and not ranges:
            raise KortspelError(f"{base.origin}: a search needs a [ranges] section.")
        self._whole: set[str] = set()
        self._overshoots_told: set[tuple[int, int, int]] = set()

    def _earlier(self, checked: CheckedConfig) -> Path | None:
        """The default folder in which this same sweep was begun, if it was."""
        for folder in default_folders(f"{checked.name}-sweep"):
            if (folder / SWEEP_FILE).is_file():
                stored = SweepState.read(folder / SWEEP_FILE)
                if stored.config.get("seed") == checked.config.seed:
                    loader = AgentLoader(folder)
                    if self._is_same(stored, folder, resolve_config(checked, loader), loader):
                        return folder
        return None

    def _is_same(
        self, stored: SweepState, folder: Path, base: ResolvedConfig, loader: AgentLoader
    ) -> bool:
        record, config = DependencyRecord(folder), as_stored(base.config)
        changed = record.changed_keys(stored.config, config, loader.found)
        if not self._searching:  # a grid may have gained choices
            ranges = base.config.ranges
            derived = ["evaluation.num_players"] * ("env.num_players" in ranges)
            changed = [key for key in changed if not key.startswith(("ranges.", *ranges, *derived))]
            changed += [
                key
                for trial in stored.trials
                for key in {*trial.settings, *ranges} - {"seed"}
                if key not in ranges or trial.settings.get(key) not in (ranges[key].choices or ())
            ]
        return stored.searching == self._searching and not changed and not loader.edited_code

    def _check_range(self, key: str) -> bool:
        """Whether the key takes whole numbers."""
        base = self._base
        with error_prefix(f"{base.origin}: ranges.{key}"):
            values = extremes(key, base.config.ranges[key], list(base.settings.setup.rules))
            configs = [self._resolve({key: value}).config for value in values]
        value: object = as_stored(configs[0])
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return isinstance(value[0] if isinstance(value, list) and value else value, int)

    def _resolve(self, settings: Mapping[str, object]) -> ResolvedConfig:
        """Through one loader, so that all trials meet the same agents."""
        checked = check_config(self._source, {**self._overrides, **settings})
        return resolve_config(checked, self._loader)

    def run(
        self, count: int, workers: int, scheduler: str | None, report: Callable[[Trial], None]
    ) -> None:
        """`count` is a search's trials, or a grid's seeds."""
        whole_number(
            f"The number of {'trials' if self._searching else 'seeds'}", count, 1, MAX_TRIALS
        )
        ranges, first_seed = self._base.config.ranges, self._base.config.seed
        with error_prefix(self._base.origin):
            points = [] if self._searching else grid(ranges, count)
        self._whole = {key for key in ranges if self._check_range(key)}
        combinations = self._distinct(points)
        self._wanted = count if self._searching else 0
        # The workers come first, so that a wrong address leaves no folder behind.
        with open_workers(workers, scheduler) as pool:
            self.folder = self._out or new_default_folder(f"{self._base.name}-sweep")
            with claimed(self.folder, SWEEP_FILE, True):
                self._open_folder()
                known = [trial.settings for trial in self.state.trials]
                for seed, point in product(range(first_seed, first_seed + count), combinations):
                    if (settings := values_at(point, ranges) | {"seed": seed}) not in known:
                        self.state.add(point, settings)
                self._write_state()
                waiting = [trial for trial in self.state.trials if trial.score is None]
                self._work(pool, scheduler is not None, waiting, report)
                while waiting or len(self.state.trials) < self._wanted:
                    with open_workers(workers, scheduler) as new_pool:
                        self._work(new_pool, scheduler is not None, waiting, report)

    def _open_folder(self) -> None:
        if (self.folder / SWEEP_FILE).exists():
            self.state = SweepState.read(self.folder / SWEEP_FILE)
            for name in self._loader.edited_code:
                raise KortspelError(
                    f"{name} has changed since {self.folder} began, so its trials would not be of "
                    "one method. Put the old code back, or choose another --out."
                )
            if not self._is_same(self.state, self.folder, self._base, self._loader):
                raise KortspelError(f"{self.folder} holds another sweep. Choose another --out.")
            self.state.config = as_stored(self._base.config)
        self._loader.warn_of_changes()
        self._write_state()  # first, since it marks the folder as a sweep's
        files.write_atomically(self.folder / RUN_CONFIG, tomli_w.dumps(self._own_config()))
        DependencyRecord(self.folder).add(self._loader.found)
        (self.folder / _STOP_FILE).unlink(missing_ok=True)
        self._write_best()

    def _own_config(self) -> Tree:
        """In a grid, a varied key has its first choice, and not a value that no trial has."""
        ranges = {} if self._searching else self._base.config.ranges
        first = values_at(dict.fromkeys(ranges, 0), ranges)
        if "env.num_players" in first:
            first["evaluation.num_players"] = self._overrides["evaluation.num_players"]
        return merge(as_stored(self._base.config), nested(first))

    def _work(
        self,
        pool: Workers,
        remote: bool,
        waiting: list[Trial],
        report: Callable[[Trial], None],
    ) -> None:
        """Runs trials until all are done, or until a worker dies and takes the pool with it."""
        running: dict[Future[TrialResult], Trial] = {}
        broken = False
        try:
            while (
                more := not broken and (waiting or len(self.state.trials) < self._wanted)
            ) or running:
                if more and len(running) < pool.count:
                    if trial := waiting.pop(0) if waiting else self._new_trial():
                        running[self._start(trial, pool, remote)] = trial
                    continue
                for future in pool.wait_for_any(running):
                    try:
                        outcome = pool.result(future)
                    except KortspelError as error:
                        outcome, broken = str(error), True
                    self._finish(running[future], outcome)
                    report(running.pop(future))
        except KeyboardInterrupt:
            if running and not remote:  # closing the pool kills the workers, so they save first
                files.write_atomically(self.folder / _STOP_FILE, "")
                wait(running, _SECONDS_TO_STOP)
                (self.folder / _STOP_FILE).unlink()
            raise

    def _distinct(self, points: Sequence[Point]) -> list[Point]:
        """The points, each of which must make a valid config. Of two that make one, the first."""
        found: dict[str, Point] = {}
        for point in points:
            settings = values_at(point, self._base.config.ranges)
            with error_prefix(f"With {as_typed(settings)}" if settings else self._base.origin):
                found.setdefault(as_toml(self._resolve(settings).config), point)
        return list(found.values())

    def _new_trial(self) -> Trial | None:
        """A search's next trial. It ends early if it finds no settings that it has not tried."""
        trials, ranges = self.state.trials, self._base.config.ranges
        scored = [(t.point, t.score or 0.0) for t in trials if t.score is not None or t.error]
        for point in suggestions(ranges, self._whole, scored, self._base.config.seed + len(trials)):
            if (settings := values_at(point, ranges)) not in [trial.settings for trial in trials]:
                trial = self.state.add(point, settings)
                self._write_state()
                return trial
        self._wanted = len(trials)
        return None

    def _start(self, trial: Trial, pool: Workers, remote: bool) -> Future[TrialResult]:
        folder = self.folder.absolute() / trial.folder
        stop_file = folder.with_name(_STOP_FILE)
        try:
            resolved = self._resolve(trial.settings)
            self._warn_of_overshoot(resolved)
            if remote:
                return pool.submit(partial(run_on_cluster, resolved))
            if pool.is_here:
                return pool.submit(partial(run_here, resolved, folder))
            return pool.submit(partial(run_on_local_worker, resolved, folder, stop_file))
        except KortspelError as error:  # each value is sound, but not together
            failed: Future[TrialResult] = Future()
            failed.set_result(str(error))
            return failed

    def _warn_of_overshoot(self, resolved: ResolvedConfig) -> None:
        config = resolved.config
        sizes = config.steps, config.num_envs, config.ppo.n_steps
        if sizes not in self._overshoots_told:
            self._overshoots_told.add(sizes)
            warn_of_overshoot(config)

    def _finish(self, trial: Trial, outcome: TrialResult) -> None:
        folder = RunFolder(self.folder / trial.folder)
        if isinstance(outcome, str):
            trial.error = outcome
        else:
            for name, content in outcome.items():
                files.write_atomically(folder.path / name, content)
            history = History.read(folder.history)
            trial.score, trial.final, trial.error = history.best.merit, history.final, None
        self._write_state()
        if self.state.best is trial:
            self._write_best()

    def _write_state(self) -> None:
        files.write_json(self.folder / SWEEP_FILE, self.state.to_dict())

    def _write_best(self) -> None:
        if best := self.state.best:
            config = self._resolve(best.settings).config.model_copy(update={"ranges": {}})
            files.write_atomically(self.folder / BEST_CONFIG, as_toml(config))
