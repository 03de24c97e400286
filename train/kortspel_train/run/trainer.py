"""The training loop, which updates, evaluates and saves."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, SupportsFloat

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat
from tensorboard.compat.proto.event_pb2 import Event, SessionLog

from kortspel import files
from kortspel.engine import chance
from kortspel.errors import KortspelError, error_prefix
from kortspel_agents import benchmark, exploitability
from kortspel_agents.agent import AgentCore
from kortspel_agents.policies.scripted import Scripted, scripted_names
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import Ancestor, Checkpoint, Training
from kortspel_agents.stored.runs import Evaluation, History, Score, against_best_response
from kortspel_train.config.reading import shipped_configs
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.config.schema import (
    as_stored,
    keys_with_stand_ins,
    settings_digest,
    stored_value,
)
from kortspel_train.folder import RunFolder
from kortspel_train.ppo.league import PastSelf
from kortspel_train.ppo.learner import Learner
from kortspel_train.ppo.own_algorithm import OwnAlgorithm
from kortspel_train.ppo.policy import DivergedError
from kortspel_train.ppo.shared import SharedLearner
from kortspel_train.ppo.state import TrainState
from kortspel_train.run.curves import as_png, learning_curves
from kortspel_train.run.progress import Interrupts, Progress, ProgressCallback


def deals_for(purpose: int) -> int:
    """A benchmark seed that is the same in every run, so that runs can be compared."""
    return int(chance.derive(0, purpose, 0))


def evaluate(
    agent: AgentCore, opponents: Sequence[AgentCore], run: ResolvedConfig, purpose: int, steps: int
) -> tuple[Score, ...]:
    """Scores an agent. All evaluations share their deals, unless a user's code plays."""
    game, games, seed = run.config.game, run.config.evaluation.games, deals_for(purpose)
    seeds = [seed] * len(run.eval_setups)
    if any(each.is_users_code for each in (agent, *opponents)):
        moment = chance.derive(chance.derive(run.config.seed, purpose, 0), purpose, steps)
        seeds = chance.derive(moment, chance.FRESH_DEALS, range(len(seeds))).tolist()
    scores = tuple(
        Score(result.opponent, setup.num_players, result.win_rate, result.ci95)
        for setup, deals in zip(run.eval_setups, seeds, strict=True)
        for result in benchmark(
            game, agent, opponents, setup.num_players, games=games, seed=deals, **setup.rules
        ).results
    )
    if run.best_response_samples is None:
        return scores
    samples, rules = run.best_response_samples or None, run.settings.setup.rules
    found = exploitability(game, agent, samples=samples, seed=seed, workers=1, **rules)
    return against_best_response(found.value, found.ci95), *scores


_SECONDS_BETWEEN_SAVES = 60


class _LatestNumbers(KVWriter):
    def __init__(self) -> None:
        self.by_name: dict[str, float] = {}

    def write(self, key_values: dict[str, Any], key_excluded: object, step: int = 0) -> None:
        numbers = {k: v for k, v in key_values.items() if getattr(v, "ndim", 0) == 0}
        self.by_name |= {k: float(v) for k, v in numbers.items() if isinstance(v, SupportsFloat)}


class Trainer:
    """Long work goes through `Interrupts.attempt`, and `state` changes only once it is done.

    So wherever Ctrl-C comes, `state` is whole and can be saved.
    """

    def __init__(
        self,
        resolved: ResolvedConfig,
        folder: RunFolder,
        saved: TrainState | None,
        report: ProgressCallback,
    ) -> None:
        self._resolved, self._config, self._folder = resolved, resolved.config, folder
        self._tell, stored = report, as_stored(self._config)
        self._latest = _LatestNumbers()
        self._logger = logger = Logger(str(folder.tensorboard), [self._latest])
        kind: type[Learner] = SharedLearner if self._config.workers > 1 else Learner
        kind = OwnAlgorithm if resolved.algorithm else kind
        if saved:
            with error_prefix(folder.resume):
                saved.check_shapes(resolved.architecture.shapes())
                self._learner = kind(resolved, logger, saved.learner)
                self._learner.as_checkpoint(saved.learner.policy, 0).answers(saved.answers)
            self.state = replace(saved, config=stored)
        else:
            self._learner = kind(resolved, logger, None)
            untrained = self._learner.state()
            history = History(self._config.game, self._config.seed)
            self.state = TrainState(stored, untrained, 0.0, history, untrained.policy)
        self._met_held_out, self._training = _past_of(resolved, folder)
        self._history = self.state.history
        self._interrupts = Interrupts()
        self._started = time.monotonic() - self.state.seconds
        self._saved_at = time.monotonic()

    def run(self) -> None:
        with self._interrupts.listening(), self._logging():
            try:
                with self._learner.running():
                    self._train()
                self._finish()
                self._interrupts.raise_if_asked()
            except KeyboardInterrupt:
                if self._history.points:
                    self._save()
                raise KeyboardInterrupt(self._how_to_carry_on()) from None
            except DivergedError:
                raise KortspelError(
                    f"The loss became NaN or infinite near step {self._learner.steps:,}. The last "
                    f"good agent is {self._folder.agent}. Try a lower ppo.learning_rate."
                ) from None

    @contextmanager
    def _logging(self) -> Iterator[None]:
        """TensorBoard is told to drop the steps that a run logged after its last save."""
        try:
            with closing(output := TensorBoardOutputFormat(str(self._folder.tensorboard))):
                restart = Event(session_log=SessionLog(status=SessionLog.START))
                output.writer.file_writer.add_event(restart, self._learner.steps + 1)  # type: ignore[attr-defined]
                self._logger.output_formats.append(output)
                yield
        except OSError as error:
            raise KortspelError(f"{self._folder.path}: cannot be written: {error}.") from error

    def _train(self) -> None:
        learner, attempt = self._learner, self._interrupts.attempt
        if self._evaluation_is_due():
            self._evaluate()
        self._save()
        if isinstance(learner, OwnAlgorithm):  # its own `learn` is the loop
            after_update = partial(self._interrupts.shielded, self._after_update)
            attempt(partial(learner.learn, self._before_update, after_update))
        else:
            while (progress := self._before_update()) < 1:
                attempt(partial(learner.update, progress))
                self._after_update()
        self._report()

    def _before_update(self) -> float:
        if self._fraction() < 1:
            self._interrupts.raise_if_asked()
            self._report()
        return self._fraction()

    def _after_update(self) -> None:
        self.state.learner = self._learner.state()
        self.state.seconds = time.monotonic() - self._started
        self._history.final = ()
        if self._evaluation_is_due():
            self._evaluate()
            self._save()
        elif time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self._save()

    def _report(self) -> None:
        state, scores = self.state, self._history.points[-1].scores
        metrics = dict(self._latest.by_name)
        progress = Progress(self._fraction(), state.learner.steps, state.seconds, scores, metrics)
        self._interrupts.attempt(partial(self._tell, progress))

    def _fraction(self) -> float:
        return self._fraction_at(self.state.learner.steps, self.state.seconds)

    def _fraction_at(self, steps: int, seconds: float) -> float:
        by_time = seconds / 60 / self._config.minutes if self._config.minutes else 0.0
        return min(max(steps / self._config.steps, by_time), 1.0)

    def _evaluation_is_due(self) -> bool:
        if not self._history.points:
            return True
        last, times = self._history.points[-1], self._config.evaluation.times
        due, done = self._fraction() * times, self._fraction_at(last.steps, last.seconds) * times
        return int(due) > int(done)

    def _evaluate(self) -> None:
        """Score the policy on the selection deals, and keep it as a snapshot and a past self."""
        learner, snapshot = self._learner, self._marked(self._learner.checkpoint())
        scores = self._score(snapshot, self._resolved.eval_opponents, chance.SELECTION)
        evaluation = Evaluation(learner.steps, self.state.seconds, scores)
        self._history.points.append(evaluation)
        for score in scores:
            self._logger.record(f"win_rate/{score.label}", score.win_rate)
            if score.exploitability is not None:
                self._logger.record("exploitability", score.exploitability)
        self._logger.dump(learner.steps)
        if self._history.best is evaluation:
            self.state.best = snapshot.weights
        if learner.steps:
            snapshot.save(self._folder.snapshot(learner.steps))
            learner.admit(snapshot, PastSelf(learner.steps))
            self.state.learner = learner.state()

    def _score(
        self, checkpoint: Checkpoint, opponents: Sequence[AgentCore], purpose: int
    ) -> tuple[Score, ...]:
        agent = Trained(checkpoint, "agent")
        return self._interrupts.attempt(
            partial(evaluate, agent, opponents, self._resolved, purpose, self._learner.steps)
        )

    def _save(self) -> None:
        """The resume file goes first: the rest can be written again from it."""
        self.state.answers = self._learner.as_checkpoint(self.state.learner.policy, 0).answers()
        self.state.save(self._folder.resume)
        self.best_checkpoint().save(self._folder.agent)
        files.write_json(self._folder.history, self._history.to_dict())
        self._saved_at = time.monotonic()

    def _finish(self) -> None:
        if self._history.points[-1].steps != self._learner.steps:
            self._evaluate()
        if not self._history.final:
            game = self._resolved.settings.game
            baselines = [Scripted(game, name) for name in scripted_names(game)]
            others = [a for a in self._resolved.eval_opponents if not _is_baseline(a)]
            best = self.best_checkpoint()
            self._history.final = self._score(best, baselines + others, chance.REPORTING)
        self._save()
        curve = learning_curves({self._resolved.name: [self._history]})
        files.write_atomically(self._folder.curve, self._interrupts.attempt(partial(as_png, curve)))

    def _how_to_carry_on(self) -> str:
        folder = str(self._folder.path)
        folder = f"./{folder}" if folder in shipped_configs() else folder
        how = f"kortspel train {shlex.quote(folder)} --resume"
        if keys_with_stand_ins(self.state.config):
            how = "the same call of train(), with this folder and resume=True"
        return f"Saved at step {self.state.learner.steps:,}. Carry on with: {how}"

    def best_checkpoint(self) -> Checkpoint:
        return self._marked(self._learner.as_checkpoint(self.state.best, self._history.best.steps))

    def _marked(self, checkpoint: Checkpoint) -> Checkpoint:
        return replace(checkpoint, met_held_out=self._met_held_out, training=self._training)


def _is_baseline(agent: AgentCore) -> bool:
    return isinstance(agent, Scripted) and not agent.is_style


def _past_of(resolved: ResolvedConfig, folder: RunFolder) -> tuple[tuple[str, ...], Training]:
    """The held-out opponents and the training that the run's checkpoints record."""
    config, start, met = resolved.config, resolved.start, set(resolved.met_held_out)
    ancestry: tuple[Ancestor, ...] | None = () if config.init_from is None else None
    if start:
        ancestry = start.as_ancestry(str(stored_value(config.init_from)))
    with suppress(KortspelError):  # a resumed run may no longer have the agent that it started from
        before = Checkpoint.metadata_in(folder.agent)
        met, ancestry = met.union(before.met_held_out), before.training.ancestry or ancestry
    rollout = config.num_envs * config.ppo.n_steps
    return tuple(sorted(met)), Training(ancestry, rollout, settings_digest(config), config.seed)
