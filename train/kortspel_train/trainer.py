"""The training loop, from top to bottom."""

import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass

from kortspel import files
from kortspel.engine import chance
from kortspel.errors import KortspelError
from kortspel_agents.baselines.scripted import Scripted, scripted_names
from kortspel_agents.trained import Trained
from kortspel_train.config.plan import Plan
from kortspel_train.config.stored import IN_PYTHON, as_toml
from kortspel_train.curves import as_png, learning_curves
from kortspel_train.evaluation import deals_for, evaluate
from kortspel_train.event_log import EventLog
from kortspel_train.folder import RunFolder
from kortspel_train.history import History, Point, Score
from kortspel_train.interrupts import deferred_interrupts
from kortspel_train.league import PastSelf
from kortspel_train.learner import Learner
from kortspel_train.policy import DivergedError
from kortspel_train.saving import Standing, load_standing, save_standing

_SECONDS_BETWEEN_SAVES = 60


@dataclass(frozen=True)
class Progress:
    fraction: float
    steps: int
    seconds: float
    scores: tuple[Score, ...]  # of the latest evaluation


class Trainer:
    def __init__(self, plan: Plan, folder: RunFolder) -> None:
        self._plan, self._config, self._folder = plan, plan.config, folder
        if folder.resume.exists():
            self.standing = load_standing(folder.resume, plan)
        elif folder.agent.exists():
            raise KortspelError(
                f"{folder.resume} is gone, so this run cannot be resumed. To train its agent "
                "further, name it as init_from in a new run."
            )
        else:
            learner = Learner(plan, 0, plan.start.weights if plan.start else None)
            history = History(self._config.game, self._config.seed)
            self.standing = Standing(learner, history, learner.checkpoint().weights, 0.0)
        self._learner, self._history = self.standing.learner, self.standing.history
        self._log = EventLog(folder.tensorboard)
        self._started = time.monotonic() - self.standing.seconds

    def run(self, report: Callable[[Progress], None] | None) -> None:
        try:
            finished = self._train(report or (lambda progress: None))
        except DivergedError:
            raise KortspelError(
                f"The loss became NaN or infinite near step {self._learner.steps:,}. The last good "
                f"agent is {self._folder.agent}. Try a lower ppo.learning_rate."
            ) from None
        if not finished:
            resume = f"kortspel train {shlex.quote(str(self._folder.path))} --resume"
            if IN_PYTHON in as_toml(self._config):
                resume = "the same call of train(), with this folder and resume=True"
            raise KeyboardInterrupt(
                f"Saved at step {self._learner.steps:,}. Carry on with: {resume}"
            )

    def _train(self, report: Callable[[Progress], None]) -> bool:
        learner, history, times = self._learner, self._history, self._config.evaluation.times
        with deferred_interrupts() as interrupted:
            if not history.points:
                self._evaluate()
            self._save()
            while self._fraction() < 1 and not interrupted.is_set():
                history.final = ()
                before = self._fraction()
                report(
                    Progress(
                        before, learner.steps, self.standing.seconds, history.points[-1].scores
                    )
                )
                for name, figure in learner.update(before).items():
                    self._log.add(name, figure, learner.steps)
                self._read_clock()
                last = history.points[-1]
                if int(self._fraction() * times) > int(
                    self._fraction_at(last.steps, last.seconds) * times
                ):
                    self._evaluate()
                    self._save()
                elif time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
                    self._save()
            if self._fraction() < 1:
                self._save()
                return False
        report(Progress(1.0, learner.steps, self.standing.seconds, history.points[-1].scores))
        self._finish()
        return True

    def _read_clock(self) -> None:
        self.standing.seconds = time.monotonic() - self._started

    def _fraction(self) -> float:
        return self._fraction_at(self._learner.steps, self.standing.seconds)

    def _fraction_at(self, steps: int, seconds: float) -> float:
        by_time = seconds / 60 / self._config.minutes if self._config.minutes else 0.0
        return min(max(steps / self._config.steps, by_time), 1.0)

    def _evaluate(self) -> None:
        """Score the policy on the selection deals, and keep it as a snapshot and a past self."""
        plan, learner = self._plan, self._learner
        snapshot = learner.checkpoint()
        scores = evaluate(
            Trained(snapshot, "agent"),
            plan.judges,
            plan.judged_setups,
            self._config.evaluation.games,
            deals_for(chance.SELECTION),
        )
        point = Point(learner.steps, self.standing.seconds, scores)
        self._history.points.append(point)
        for score in scores:
            self._log.add(f"win_rate/{score.label}", score.win_rate, learner.steps)
        if self._history.best is point:
            self.standing.best = snapshot.weights
        if learner.steps:
            snapshot.save(self._folder.snapshot(learner.steps))
            learner.admit(snapshot, PastSelf(learner.steps))

    def _save(self) -> None:
        """The resume file goes first: the rest can be written again from it."""
        save_standing(self._folder.resume, self.standing, self._plan)
        self.best_agent()._checkpoint.save(self._folder.agent)
        self._history.save(self._folder.history)
        self._log.flush()
        self._saved_at = time.monotonic()

    def _finish(self) -> None:
        if self._history.points[-1].steps != self._learner.steps:
            self._evaluate()
        if not self._history.final:
            game = self._plan.settings.game
            baselines = [Scripted(game, name) for name in scripted_names(game)]
            others = [agent for agent in self._plan.judges if not isinstance(agent, Scripted)]
            self._history.final = evaluate(
                self.best_agent(),
                baselines + others,
                self._plan.judged_setups,
                self._config.evaluation.games,
                deals_for(chance.REPORTING),
            )
        self._save()
        curve = learning_curves({self._plan.name: [self._history]})
        files.write_atomically(self._folder.curve, as_png(curve))

    def best_agent(self) -> Trained:
        best = self._learner.as_checkpoint(self.standing.best, self._history.best.steps)
        return Trained(best, str(self._folder.path))
