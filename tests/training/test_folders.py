"""Default folders, and what is written in them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import QUICK, cli, quick_toml
from kortspel import KortspelError
from kortspel_train import folder, train

BUS = {"game": "stop_the_bus", **QUICK, "steps": 256}


def names(here):
    return sorted(path.name for path in (here / "runs").iterdir())


def test_those_who_ask_together_each_get_a_folder(here):
    together = threading.Barrier(16)

    def take(_):
        together.wait()
        return folder.new_default_folder("c")

    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(take, range(16)))) == 16


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("train c.toml", "c"),
        ("train c.toml --resume", "c"),
        ("sweep c.toml --seeds 1", "c-sweep"),
        (
            "exploit stop_the_bus random --steps 32 --games 2 --set num_envs=2 "
            "--set evaluation.games=2",
            "stop_the_bus-exploiter",
        ),
    ],
)
def test_a_folder_that_was_taken_a_moment_ago_is_left_to_its_owner(here, monkeypatch, words, name):
    (here / "c.toml").write_text(quick_toml(steps=256))
    (here / "runs" / name).mkdir(parents=True)
    monkeypatch.setattr(folder, "_numbers_taken", lambda name: set())  # it looked just before
    assert cli(*words.split()).exit_code == 0
    assert names(here) == [name, f"{name}-2"]
    assert not list((here / "runs" / name).iterdir())


@pytest.mark.filterwarnings("ignore:.*no run to resume")
def test_runs_side_by_side_each_find_their_own_folder_again(here):
    jobs = [{"seed": 0}, {"seed": 0, "ppo.gamma": 0.5}, {"seed": 1}]
    folders = [train(BUS, overrides=job, resume=job["seed"] == 1).folder for job in jobs]
    resumed = [train(BUS, overrides=job | {"steps": 512}, resume=True) for job in jobs]
    assert [run.folder for run in resumed] == folders
    assert len(names(here)) == 3
    with pytest.raises(KortspelError, match=r"was started with ppo\.gamma"):
        train(BUS, overrides={"ppo.gamma": 0.1}, resume=True)


def test_sweeps_side_by_side_each_find_their_own_folder_again(here):
    (here / "c.toml").write_text(quick_toml(steps=256))
    for seeds in (1, 2):
        for gamma in (0.5, 0.6):
            assert (
                cli("sweep", "c.toml", "--seeds", seeds, f"--set=ppo.gamma={gamma}").exit_code == 0
            )
    assert names(here) == ["c-sweep", "c-sweep-2"]
    assert len(list(here.glob("runs/*/trial_001"))) == 2


def test_tensorboard_gets_one_file_a_run_and_one_more_at_each_resume(tmp_path):
    def logged():
        logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
        return [event.step for event in logs.Scalars("train/loss")]

    train(BUS | {"steps": 1024}, tmp_path, overrides={"evaluation.times": 4})
    (first,) = (tmp_path / "tensorboard").iterdir()
    assert logged() == [256, 512, 768, 1024]
    first.write_bytes(first.read_bytes()[:-5])  # as a crash in the middle of a write leaves it
    train(tmp_path, resume=True, overrides={"steps": 1536})
    assert len(list((tmp_path / "tensorboard").iterdir())) == 2
    assert logged() == [256, 512, 768, 1024, 1280, 1536]
