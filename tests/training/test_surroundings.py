"""Threads, devices and file systems change no run, and a run changes none of them."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import torch
from sb3_contrib import MaskablePPO

from helpers import QUICK, python
from kortspel_train import train

BUS = QUICK | {"game": "stop_the_bus"}


def last_snapshot(run):
    return max((run.folder / "snapshots").iterdir()).read_bytes()


@pytest.mark.parametrize("changes", [{"all_seeing_critic": True}, {"algorithm": MaskablePPO}])
def test_runs_that_take_turns_in_threads_are_those_that_their_seeds_give_alone(changes, tmp_path):
    alone = [train(BUS | changes, tmp_path / f"alone{seed}", seed=seed) for seed in (0, 1)]
    meeting = threading.Barrier(2, timeout=120)

    def beside(seed):
        return train(
            BUS | changes, tmp_path / str(seed), seed=seed, progress=lambda _: meeting.wait()
        )

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(beside, (0, 1)))
    assert list(map(last_snapshot, together)) == list(map(last_snapshot, alone))


def test_a_progress_callback_draws_from_the_callers_generators_and_not_the_runs(tmp_path):
    config, drawn = BUS | {"algorithm": MaskablePPO}, []
    torch.manual_seed(1)
    run = train(config, tmp_path / "a", progress=lambda _: drawn.append(torch.rand(1)))
    torch.manual_seed(1)
    assert drawn == [torch.rand(1) for _ in range(5)]
    assert last_snapshot(run) == last_snapshot(train(config, tmp_path / "b"))


@pytest.mark.parametrize("changes", [{}, {"algorithm": MaskablePPO}])
def test_a_run_on_the_cpu_seeds_no_gpu(changes, tmp_path):
    with mock.patch("torch.cuda.manual_seed_all") as seeding:
        train(BUS | changes | {"steps": 256}, tmp_path)
    assert not seeding.called


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_folder_without_locks_is_trained_in(number, tmp_path):
    with mock.patch("fcntl.flock", side_effect=OSError(number, "no locks")):
        assert train(BUS | {"steps": 256}, tmp_path).steps == 256


@pytest.mark.slow
def test_a_device_without_foreach_kernels_learns(tmp_path):
    code = f"""
import torch._lazy.ts_backend, kortspel_train
torch._lazy.ts_backend.init()
settings = {{"steps": 32, "num_envs": 4, "ppo.n_steps": 4, "ppo.batch_size": 16, "device": "lazy",
    "evaluation.times": 2, "evaluation.games": 2, "env.num_players": 2, "optimizer": "adam"}}
run = kortspel_train.train("stop_the_bus", {str(tmp_path)!r}, overrides=settings)
first, last = map(kortspel_train.to_torch, sorted((run.folder / "snapshots").iterdir()))
print(torch.equal(first.actor[0].weight, last.actor[0].weight))
"""
    assert python(code) == "False"
