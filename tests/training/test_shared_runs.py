"""One run on several processes."""

import os
import signal
import time

import numpy as np
import psutil
import pytest
import torch

from helpers import QUICK
from kortspel import KortspelError
from kortspel.facade import core_of
from kortspel_train import train

CONFIG = {"game": "stop_the_bus", **QUICK, "workers": 2, "opponents": {"past_share": 0.5}}


def workers():
    children = psutil.Process().children()
    return [each for each in children if "popen_loky" in " ".join(each.cmdline())]


def digest(run):
    return core_of(run.agent).checkpoint.digest()


@pytest.mark.slow
def test_it_repeats_and_resumes_with_another_number_of_workers(tmp_path):
    config = CONFIG | {"teacher": {"share": 0.01}, "ppo": QUICK["ppo"] | {"target_kl": 0.001}}
    first, second = (train(config, tmp_path / name) for name in "ab")
    assert digest(first) == digest(second) and not workers()
    assert 1024 <= first.steps <= 1024 + 256
    for steps, count in ((2048, 1), (3072, 2)):
        more = train(first, overrides={"steps": steps, "workers": count}, resume=True)
        assert steps <= more.steps <= steps + 256


@pytest.mark.slow
def test_the_processes_play_other_deals_and_keep_one_network(tmp_path):
    class Net(torch.nn.Module):
        def __init__(self, observation_space, num_actions):
            super().__init__()
            self.layer = torch.nn.Linear(observation_space.shape[0], num_actions + 1)

        def forward(self, observations):
            if self.training and len(observations) == 128:
                with open(tmp_path / f"{os.getpid()}.txt", "a") as file:
                    print(
                        self.layer.weight.abs().sum().item(), observations.sum().item(), file=file
                    )
            outputs = self.layer(observations)
            return outputs[:, 1:], outputs[:, 0]

    train(CONFIG | {"network": {"kind": Net}}, tmp_path / "run")
    first, second = (np.loadtxt(path)[-4:] for path in tmp_path.glob("*.txt"))
    assert (first[:, 0] == second[:, 0]).all() and len(set(first[:, 0])) > 2
    assert (first[:, 1] != second[:, 1]).all()


@pytest.mark.slow
@pytest.mark.parametrize("at_step", [0, 512])
def test_a_killed_worker_ends_the_run_which_then_resumes(tmp_path, at_step):
    def kill(progress):
        deadline = time.monotonic() + 30
        while progress.steps == 0 and not workers() and time.monotonic() < deadline:
            time.sleep(0.05)  # one that has just started does not yet go by its own name
        for worker in workers() if progress.steps == at_step else ():
            worker.kill()

    with pytest.raises(KortspelError, match=r"worker process ended.*resume"):
        train(CONFIG, tmp_path, progress=kill)
    assert train(tmp_path, resume=True).steps == 1024 and not workers()


@pytest.mark.slow
def test_ctrl_c_saves_the_run_and_leaves_no_worker(tmp_path):
    def interrupt(progress):
        if progress.steps == 256:
            addresses = {each.laddr.ip for each in psutil.Process().net_connections()}
            assert addresses and addresses <= {"127.0.0.1", "::1"}
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="Saved at step"):
        train(CONFIG, tmp_path, progress=interrupt)
    assert not workers() and not torch.distributed.is_initialized()


@pytest.mark.parametrize(
    "changes", [{"workers": 3}, {"workers": 0}, {"algorithm": "sb3_contrib:MaskablePPO"}]
)
def test_workers_that_cannot_be_are_refused(tmp_path, changes):
    with pytest.raises(KortspelError, match="workers"):
        train(CONFIG | changes, tmp_path)
