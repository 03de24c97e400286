"""Ctrl-C gives up work that would take long, and keeps all that was finished."""

import os
import signal
import subprocess
import sys
import time

import pytest

from helpers import QUICK, command, quick_toml
from kortspel_agents.stored.runs import History
from kortspel_train import train
from kortspel_train.ppo.optimiser import Soap
from kortspel_train.ppo.state import TrainState

BUS = {"game": "stop_the_bus", **QUICK}


def interrupt_and_go_on_for_ever():
    signal.raise_signal(signal.SIGINT)
    for _ in range(2000):
        time.sleep(0.01)
    pytest.fail("The interrupt was not answered.")


class Stalling:
    stalls = False

    def act(self, view):
        if self.stalls:
            interrupt_and_go_on_for_ever()
        return view.legal_actions[0]


@pytest.mark.parametrize(
    ("key", "stalls_at", "saved_at"),
    [
        ("opponents.fixed", 256, 256),
        ("evaluation.against", 256, 512),
        ("evaluation.against", 1024, 1024),  # the closing table
    ],
)
def test_a_slow_opponent_is_not_waited_for(tmp_path, key, stalls_at, saved_at):
    agent = Stalling()

    def stall(progress):
        agent.stalls = progress.steps >= stalls_at

    with pytest.raises(KeyboardInterrupt, match=f"Saved at step {saved_at:,}.*the same call"):
        train(BUS, tmp_path, overrides={key: agent}, progress=stall)
    assert TrainState.load(tmp_path / "resume.safetensors").learner.steps == saved_at

    agent.stalls = False
    assert train(BUS, tmp_path, overrides={key: agent}, resume=True).results
    points = History.read(tmp_path / "history.json").points
    assert [point.steps for point in points] == [0, 512, 1024]


def test_a_run_stopped_in_its_first_evaluation_starts_again(tmp_path):
    agent = Stalling()
    agent.stalls = True
    with pytest.raises(KeyboardInterrupt, match="step 0"):
        train(BUS, tmp_path, overrides={"evaluation.against": agent})
    agent.stalls = False
    assert train(BUS, tmp_path, overrides={"evaluation.against": agent}, resume=True).steps == 1024


def test_half_an_update_is_not_saved(bus_run, tmp_path, monkeypatch):
    step, taken = Soap.step, []

    def stalling_step(optimiser):
        taken.append(step(optimiser))
        if len(taken) == 5:  # the first of the third update's two
            interrupt_and_go_on_for_ever()

    monkeypatch.setattr(Soap, "step", stalling_step)
    with pytest.raises(KeyboardInterrupt, match="Saved at step 512"):
        train(BUS, tmp_path)
    saved = TrainState.load(tmp_path / "resume.safetensors").learner
    assert saved.optimiser["step"] == 4
    whole = (bus_run.folder / "snapshots/step_000000000512.safetensors").read_bytes()
    assert all(weights.tobytes() in whole for weights in saved.policy.values())


def test_signals_cannot_break_off_a_save(tmp_path, monkeypatch):
    save = TrainState.save

    def disturbed(state, path):
        for _ in range(3 * bool(state.learner.steps)):
            signal.raise_signal(signal.SIGINT)
        save(state, path)

    monkeypatch.setattr(TrainState, "save", disturbed)
    with pytest.raises(KeyboardInterrupt, match="Saved at step 512"):
        train(BUS, tmp_path)
    assert History.read(tmp_path / "history.json").points[-1].steps == 512
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("whom", ["the terminal's group", "the sweep alone"])
@pytest.mark.slow
def test_trials_on_workers_are_saved_before_the_workers_end(here, whom):
    (here / "marking.py").write_text(
        "import os, pathlib\n"
        "class Agent:\n"
        "    moves = 0\n"
        "    def act(self, view):\n"
        "        self.moves += 1\n"
        "        if self.moves == 5000:\n"
        "            pathlib.Path(f'{os.getpid()}.busy').touch()\n"
        "        return view.legal_actions[0]\n"
    )
    (here / "c.toml").write_text(quick_toml(steps=10**9, opponents={"fixed": "marking:Agent"}))
    words = command("sweep", "c.toml", "--seeds", 2, "--workers", 2)
    with subprocess.Popen(
        words, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as sweep:
        try:
            deadline = time.monotonic() + 300
            while len(list(here.glob("*.busy"))) < 2:
                assert sweep.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            (os.kill if whom == "the sweep alone" else os.killpg)(sweep.pid, signal.SIGINT)
            assert "The same command carries the sweep on" in sweep.communicate(timeout=60)[1]
        finally:
            sweep.kill()
    saved = [TrainState.load(path) for path in here.glob("runs/c-sweep/*/resume.safetensors")]
    assert [state.learner.steps > 0 for state in saved] == [True, True]
