"""A run of Minibus is judged by its exploitability."""

import csv

import gymnasium
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import QUICK, cli
from kortspel import KortspelError
from kortspel_agents import exploitability, load_report
from kortspel_agents.stored.runs import Evaluation, History, Score, against_best_response
from kortspel_train import train

SMALL = {"ranks": 5, "suits": 2}
CONFIG = QUICK | {
    "game": "minibus",
    "env": SMALL,
    "evaluation": {"times": 2, "games": 8, "samples": 5},
}


@pytest.mark.slow
@pytest.mark.parametrize("samples", [{}, {"samples": 0}], ids=["by default", "when asked"])
def test_each_evaluation_measures_it_and_the_reports_show_it(here, samples):
    run = train(CONFIG | {"steps": 8192, "evaluation": {"times": 2, "games": 8} | samples}, "run")
    history = load_report("run")
    figures = [point.scores[0].exploitability for point in history.points]
    assert figures[0] == pytest.approx(0.779, abs=0.02) and figures[2] < figures[0] - 0.1
    assert run.results[0].exploitability == min(figures)
    assert exploitability("minibus", "run", **SMALL).value == pytest.approx(min(figures))
    logged = EventAccumulator("run/tensorboard").Reload().Scalars("exploitability")
    assert [event.value for event in logged] == pytest.approx(figures)
    shown = cli("report", "run", "--csv", "r.csv", "--html", "r.html").stdout
    assert f"exploitable by exactly {min(figures):.6f}" in " ".join(shown.split())
    with open("r.csv", newline="") as file:
        column = [
            float(row["exploitability"]) for row in csv.DictReader(file) if row["exploitability"]
        ]
    assert column == [*figures, min(figures)]


def test_the_least_exploitable_snapshot_is_kept_whatever_it_wins():
    def point(steps, exploitable_by, wins):
        worst_case = against_best_response(exploitable_by, (exploitable_by,) * 2)
        return Evaluation(steps, 0, (worst_case, Score("greedy", 2, wins, (wins, wins))))

    points = [point(0, 0.7, 0.2), point(1, 0.1, 0.52), point(2, 0.12, 0.9)]
    assert History("minibus", 0, points).best.steps == 1


def test_an_exploiter_is_judged_by_what_it_wins(here):
    sets = ["--set", "num_envs=32", "--set", "evaluation.times=1", "--games", 20]
    assert cli("exploit", "minibus", "greedy", "--steps", 512, *sets, "--out", "x").exit_code == 0
    assert [score.opponent for score in load_report("x").points[-1].scores] == ["greedy"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"game": "stop_the_bus", "env": {}}, "only in Minibus"),
        ({"env": {"ranks": 13}, "evaluation": {"samples": 0}}, "small deck"),
        ({"evaluation": {"samples": 1}}, "2 or more"),
        ({"network": {"kind": "recurrent"}}, "without a memory"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_training(changes, named, here):
    with pytest.raises(KortspelError, match=named):
        train(CONFIG | changes, "run")


@pytest.mark.parametrize(
    "changes",
    [
        {"env.encoder": "cards-v1", "network.kind": "cards"},
        {"all_seats": False, "opponents.fixed": ["greedy"], "all_seeing_critic": True},
    ],
)
def test_it_trains_with_what_it_shares_with_stop_the_bus(changes, here):
    assert 0 < train(CONFIG, "run", overrides=changes).results[0].exploitability <= 1


def test_an_encoder_with_a_memory_is_judged_by_its_win_rate(here):
    class Counting:
        space = gymnasium.spaces.Box(0, 9, (1,))

        def reset(self):
            self.turns = 0

        def __call__(self, view):
            self.turns += 1
            return [self.turns]

    run = train(QUICK | {"game": "minibus"}, "run", overrides={"env.encoder": Counting()})
    assert [score.opponent for score in run.results] == ["random", "greedy"]
