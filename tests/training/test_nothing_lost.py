"""Interruptions, crashes and full disks."""

import copy
import errno
import gc
import multiprocessing
import os
import shutil
import signal
import sys
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import QUICK, cli, new_learner, quick_toml
from kortspel import KortspelError
from kortspel_agents import load
from kortspel_agents.stored.runs import History
from kortspel_train import train
from kortspel_train.config.resolving import load_config
from kortspel_train.ppo.learner import Learner
from kortspel_train.ppo.loss import PPO
from kortspel_train.ppo.optimiser import OPTIMISERS, optimiser_state, restore_optimiser
from kortspel_train.ppo.state import TrainState
from kortspel_train.run import progress

BUS = {"game": "stop_the_bus", **QUICK, "steps": 2048, "opponents": {"past_share": 1}}
BUS["evaluation"] = {"times": 8, "games": 8}


def at_step(steps, act):
    return lambda progress: act() if progress.steps == steps else None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_resume_carries_on_with_everything(tmp_path, monkeypatch, number):
    monkeypatch.setattr(progress, "GRACE_SECONDS", 600)
    with pytest.raises(KeyboardInterrupt, match=r"Saved at step 1,024.*--resume"):
        train(BUS, tmp_path, progress=at_step(768, lambda: signal.raise_signal(number)))

    saved = tmp_path / "resume.safetensors"
    state = TrainState.load(saved)
    state.learner = new_learner(BUS, saved=state.learner).state()
    assert len(state.learner.past_selves) == 4
    state.save(tmp_path / "again")
    again, first = (safetensors.numpy.load_file(each) for each in (tmp_path / "again", saved))
    assert again.keys() == first.keys() and all((again[key] == first[key]).all() for key in first)
    assert (
        TrainState.load(tmp_path / "again").learner.past_selves[0][0]
        == state.learner.past_selves[0][0]
    )

    seen = []
    run = train(tmp_path, resume=True, progress=lambda progress: seen.append(progress.fraction))
    assert (run.steps, seen[0]) == (2048, 0.5)
    assert (
        safetensors.numpy.load_file(saved)["optimiser:step"]
        == 16 * load_config(BUS).config.ppo.n_epochs
    )
    steps = list(range(0, 2049, 256))
    assert [point.steps for point in History.read(tmp_path / "history.json").points] == steps
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("train/loss")] == steps[1:]


@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_restored_optimiser_takes_the_same_steps(name):
    def take_steps(network, optimiser, seeds):
        for seed in seeds:
            generator = torch.Generator().manual_seed(seed)
            for parameter in network.parameters():
                parameter.grad = torch.randn(parameter.shape, generator=generator)
            if seed < 5:  # as if it were frozen
                network.bias.grad = None
            optimiser.step()

    network = torch.nn.Linear(300, 6)  # one axis is too wide to be rotated
    optimiser = OPTIMISERS[name](network, 0.01)
    take_steps(network, optimiser, range(20))
    twin = copy.deepcopy(network)
    restored = OPTIMISERS[name](twin, 0.01)
    restore_optimiser(restored, twin, optimiser_state(optimiser, network))
    take_steps(network, optimiser, range(20, 40))
    take_steps(twin, restored, range(20, 40))
    torch.testing.assert_close(twin.state_dict(), network.state_dict())


def test_a_resumed_run_meets_new_deals():
    deals, start = [], new_learner(BUS).state()
    for steps in (0, 256):
        learner = new_learner(BUS, saved=replace(start, steps=steps))
        deals.append(set(learner.collector.seats.tables.states["seed"]))
    assert not deals[0] & deals[1]


def test_the_command_exits_with_130_and_says_how_to_resume(here, monkeypatch):
    update = Learner.update
    monkeypatch.setattr(
        Learner, "update", lambda *a: signal.raise_signal(signal.SIGINT) or update(*a)
    )
    (here / "c.toml").write_text(quick_toml())
    result = cli("train", "c.toml", "--out", "my run")
    assert result.exit_code == 130
    assert "kortspel train 'my run' --resume" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*no run to resume")
@pytest.mark.slow
def test_after_sigkill_at_20_random_moments_the_agent_loads_and_the_run_resumes(tmp_path):
    train(BUS, tmp_path / "cold")
    started = time.monotonic()
    train(BUS, tmp_path / "warm")
    moments = np.random.default_rng(0).uniform(0, time.monotonic() - started, 20)
    for number, moment in enumerate(moments):
        out = tmp_path / str(number)
        child = multiprocessing.get_context("fork").Process(target=train, args=(BUS, out))
        child.start()
        time.sleep(moment)
        child.kill()
        child.join()
        for checkpoint in [*out.glob("agent.safetensors"), *out.glob("snapshots/step*")]:
            load(checkpoint, "stop_the_bus")
        assert train(BUS, out, resume=True).steps == 2048
        assert not list(out.rglob("*.part"))


def test_a_full_disk_stops_the_run_and_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(KortspelError, match="No space left"):
        train(BUS, tmp_path, progress=at_step(512, lambda: monkeypatch.setattr(os, "fsync", full)))
    monkeypatch.undo()
    assert load(tmp_path, "stop_the_bus")._core.checkpoint.steps in (256, 512)
    assert train(tmp_path, resume=True).steps == 2048


@pytest.mark.parametrize(("step", "last_good"), [(0, [0]), (512, [256, 512])])
def test_a_nan_loss_stops_the_run_and_leaves_the_last_checkpoint(
    tmp_path, monkeypatch, step, last_good
):
    def poison():
        losses = PPO.losses
        monkeypatch.setattr(PPO, "losses", lambda *given: {"loss": losses(*given)["loss"] * np.nan})

    with pytest.raises(KortspelError, match=r"NaN.*last good agent"):
        train(BUS, tmp_path, progress=at_step(step, poison))
    assert load(tmp_path, "stop_the_bus")._core.checkpoint.steps in last_good


def test_two_runs_cannot_share_a_folder(tmp_path):
    with pytest.raises(KortspelError, match="in use by another run"):
        train(BUS, tmp_path, progress=lambda _: train(BUS, tmp_path, resume=True))


def test_resume_needs_its_own_file_but_not_the_one_that_it_was_fine_tuned_from(bus_run, tmp_path):
    start = tmp_path / "start.safetensors"
    start.write_bytes(bus_run.checkpoint.read_bytes())
    run = train(BUS | {"steps": 256, "init_from": start}, tmp_path / "run")
    start.unlink()
    assert train(run, resume=True, overrides={"steps": 512}).steps == 512
    with pytest.raises(KortspelError, match=r"started with ppo\.target_kl = None"):
        train(run, resume=True, overrides={"ppo.target_kl": 0.1})

    before = run.checkpoint.read_bytes()
    (run.folder / "resume.safetensors").unlink()
    start.write_bytes(before)
    with pytest.raises(KortspelError, match="cannot be resumed"):
        train(run, resume=True)
    assert run.checkpoint.read_bytes() == before


def test_an_edited_config_cannot_change_the_rules_of_a_run(bus_run, tmp_path):
    config = shutil.copytree(bus_run, tmp_path / "run") / "config.toml"
    config.write_text(config.read_text().replace("tokens = 3", "tokens = 1"))
    with pytest.raises(KortspelError, match=r"started with env\.tokens = 3, not 1\. Only steps"):
        train(config.parent, resume=True)


def test_a_runs_folder_without_resume_says_that_a_new_run_starts(bus_run, here):
    with pytest.warns(UserWarning, match="A new run starts in runs.*add --resume"):
        assert train(bus_run).folder != bus_run.folder


def test_updates_leave_nothing_behind_for_the_garbage_collector():
    learner, held = new_learner(BUS | {"num_envs": 256}), []
    learner.update(0)
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(16):
            learner.update(0)
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held[-1] - held[5] < 500_000
