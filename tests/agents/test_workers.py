"""Local processes and a real Dask cluster, all on 127.0.0.1."""

import json
import shutil
import socket
import subprocess
import sys
import time
import warnings

import pytest
from distributed import Client, LocalCluster

from helpers import cli, made_up_seeds, quick_toml
from kortspel import KortspelError
from kortspel_agents import benchmark, load, score, tournament

AGENTS = ["random", "reflex", "counter"]


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address, and its two workers, which share no folder with the test."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        line = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "where.json")
        for _ in range(2):
            start("worker", "--scheduler-file", "where.json", "--nthreads", "1", "--no-nanny")
        for _ in range(600):
            if (folder / "where.json").exists() and (text := (folder / "where.json").read_text()):
                break
            time.sleep(0.1)
        address = json.loads(text)["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_results_are_identical_on_one_worker_two_and_a_cluster_that_loses_one(
    cluster, bus_run, here
):
    address, workers = cluster
    play = {"game": "banka_baver", "agents": AGENTS, "games": 8000}
    expected = tournament(**play)
    assert tournament(**play, workers=2) == expected
    assert tournament(**play, scheduler=address) == expected
    scoring = {"game": "stop_the_bus", "agent": made_up_seeds(2), "fraction": 0.01}
    assert score(**scoring, workers=2) == score(**scoring, scheduler=address) == score(**scoring)
    assert tournament(**play, scheduler=address, progress=lambda *_: workers[0].kill()) == expected
    assert workers[0].poll() is not None

    agent = load(shutil.copy(bus_run.checkpoint, here), "stop_the_bus")
    (here / "agent.safetensors").unlink()
    assert benchmark("stop_the_bus", agent, games=40, scheduler=address) == benchmark(
        "stop_the_bus", agent, games=40
    )

    (here / "c.toml").write_text(quick_toml(opponents={"fixed": [str(bus_run.checkpoint)]}))
    assert cli("sweep", "c.toml", "--seeds", 1, "--scheduler", address).exit_code == 0
    assert load("runs/c-sweep/trial_000", "stop_the_bus")._core.checkpoint.steps


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("kortspel_agents.arena.workers._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(KortspelError, match=f"Cannot reach the scheduler at {address}"):
            benchmark("stop_the_bus", "greedy", scheduler=address)


def test_an_agents_error_comes_back_from_a_worker(here):
    (here / "faulty.py").write_text("class Agent:\n    def act(self, view):\n        return 99\n")
    with pytest.raises(KortspelError, match=r"Agent faulty:Agent: Action 99 .* seed \d+"):
        benchmark("stop_the_bus", "faulty:Agent", games=4, workers=2)


def test_a_cluster_without_workers_says_so_each_time_and_carries_on_when_one_joins(tmp_path):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    one_worker = {"n_workers": 1, "threads_per_worker": 1, "processes": False}
    play, said = {"game": "stop_the_bus", "agent": "random", "games": 12 * 2048}, []
    with LocalCluster(**local, **one_worker, local_directory=tmp_path) as cluster:

        def lose_the_worker(played, total):
            if played in (2048, total // 2):
                cluster.scale(0)
                while cluster.scheduler.workers:
                    time.sleep(0.05)

        def add_a_worker(message, *_):
            if "no workers" in str(message):
                said.append(str(message))
                cluster.scale(1)

        with warnings.catch_warnings():
            warnings.simplefilter("default")
            warnings.showwarning = add_a_worker
            found = benchmark(**play, scheduler=cluster.scheduler_address, progress=lose_the_worker)
    assert found == benchmark(**play)
    assert len(said) == 2
    assert said[0].startswith("The cluster at tcp://127.0.0.1:")


def test_a_cluster_that_shuts_down_is_named_and_what_was_finished_is_kept(tmp_path):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    one_worker = {"n_workers": 1, "threads_per_worker": 1, "processes": False}
    with LocalCluster(**local, **one_worker, local_directory=tmp_path) as cluster:
        on_it = {"scheduler": cluster.scheduler_address, "progress": lambda *_: cluster.close()}
        with pytest.raises(KortspelError, match=r"The cluster at tcp://127\.0\.0\.1:") as caught:
            benchmark("stop_the_bus", "random", games=40 * 2048, **on_it)
    assert caught.value.partial_report.results[0].games >= 2048
