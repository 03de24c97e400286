"""The arena stops when told, keeps what it has finished, and leaves no worker behind."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from helpers import cli, command
from kortspel import KortspelError
from kortspel_agents import benchmark, load_report, tournament

BUS = "stop_the_bus"
STOPPERS = """
import pathlib, time
class Interrupts:
    def act(self, view):
        raise KeyboardInterrupt
class Fails:
    def act(self, view):
        raise OSError
class Sleeps:
    def act(self, view):
        pathlib.Path("asleep").touch()
        time.sleep(600)
"""


@pytest.fixture
def stoppers(here):
    (here / "stoppers.py").write_text(STOPPERS)


def interrupt(*_):
    raise KeyboardInterrupt


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def running(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture
def start():
    """Starts a command in a process group of its own, which is gone after the test."""
    started = []

    def start(line):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(psutil.Popen(command(*line.split()), start_new_session=True, **streams))
        return started[-1]

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # or "ignore" is inherited
    yield start
    signal.signal(signal.SIGINT, before)
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def workers_of(parent, count):
    found = [p for p in running(parent.children()) if "LokyProcess" in " ".join(p.cmdline())]
    return len(found) == count and found


@pytest.mark.parametrize("workers", [1, 2])
def test_the_batches_so_far_are_a_shorter_benchmark(workers):
    with pytest.raises(KeyboardInterrupt) as stop:
        benchmark(BUS, "random", "greedy", games=10**8, workers=workers, progress=interrupt)
    shorter = benchmark(BUS, "random", "greedy", games=2048)
    assert stop.value.partial_report == replace(shorter, interrupted=True)


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize(
    ("stopper", "error"), [("Interrupts", KeyboardInterrupt), ("Fails", KortspelError)]
)
def test_a_tournament_keeps_its_finished_matches_and_rates_nobody(
    stoppers, players, stopper, error
):
    with pytest.raises(error) as stop:
        tournament(BUS, ["random", "greedy", f"stoppers:{stopper}"], players, games=60)
    kept, whole = (
        stop.value.partial_report,
        tournament(BUS, ["random", "greedy"], players, games=60),
    )
    assert kept.results == whole.results[: 2 if players == 2 else 1]
    assert (kept.interrupted, kept.ratings, kept.comparisons) == (True, (), ())


def test_a_slow_match_does_not_hold_back_one_that_another_worker_finished(stoppers):
    with pytest.raises(KeyboardInterrupt) as stop:
        against = ["stoppers:Sleeps", "greedy"]
        benchmark(BUS, "random", against, games=8, workers=2, progress=interrupt)
    assert [result.opponent for result in stop.value.partial_report.results] == ["greedy"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"tournament {BUS} random greedy stoppers:Interrupts", 130),
        (f"benchmark {BUS} random --against greedy --against stoppers:Interrupts", 130),
        (f"benchmark {BUS} random --against greedy --against stoppers:Fails", 2),
    ],
)
def test_partial_results_are_marked_and_replace_no_file(stoppers, here, line, status):
    benchmark(BUS, "greedy", games=4).save("r.json")
    earlier = (here / "r.json").read_text()
    for name in ("r.partial", "r.partial-2"):
        files = ["--json", "r.json", "--csv", "r.csv", "--html", "r.html"]
        result = cli(*line.split(), "--games", 8, *files)
        assert result.exit_code == status
        assert f"so far are in {name}.json" in result.stderr
        assert json.loads((here / f"{name}.json").read_text())["interrupted"]
        assert "interrupted" in (here / f"{name}.csv").read_text()
        assert "Unfinished" in (here / f"{name}.html").read_text()
        assert "greedy" in result.stdout
        assert "Unfinished" in result.stdout
        assert cli("report", f"{name}.json").stdout == result.stdout
    assert (here / "r.json").read_text() == earlier
    assert not (here / "r.csv").exists()


def test_nothing_is_written_if_nothing_was_finished(stoppers, here):
    assert cli("benchmark", BUS, "stoppers:Interrupts", "--json", "r.json").exit_code == 130
    assert not list(here.glob("*.json"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_ends_a_command_and_its_busy_workers(stoppers, here, start, how):
    against = "--against greedy --against stoppers:Sleeps --save-losses lost"
    parent = start(f"benchmark {BUS} random {against} --games 8 --workers 2 --json r.json")
    wait_until(lambda: (here / "asleep").exists() and (here / "lost").exists())
    workers = workers_of(parent, 2)
    parent.send_signal(how)
    parent.communicate(timeout=60)
    assert (parent.returncode, running(workers)) == (130, [])
    assert [result.games for result in load_report(here / "r.partial.json").results] == [8]


@pytest.mark.parametrize("moment", ["starting", "busy"])
@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed(stoppers, here, start, moment):
    parent = start(f"benchmark {BUS} stoppers:Sleeps --workers 2")
    workers = wait_until(lambda: workers_of(parent, 2))
    if moment == "busy":
        wait_until((here / "asleep").exists)
    parent.kill()
    wait_until(lambda: not running(workers))


def test_ctrl_c_while_the_workers_start_ends_them(stoppers, start):
    parent = start(f"benchmark {BUS} stoppers:Sleeps --workers 2")
    workers = wait_until(lambda: workers_of(parent, 2))
    wait_until(lambda: all(sum(worker.cpu_times()[:2]) > 0.1 for worker in workers))
    os.killpg(parent.pid, signal.SIGINT)  # a terminal tells the whole group
    assert parent.communicate(timeout=60)[1].endswith("Interrupted.\n")
    assert (parent.returncode, running(workers)) == (130, [])
