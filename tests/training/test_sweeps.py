import json

import pytest

from helpers import cli, quick_toml
from kortspel_train import train
from kortspel_train.config.resolving import load_config
from kortspel_train.run.start import run_training

RANGES = """
[ranges]
ppo.learning_rate = { low = 1e-4, high = 1e-2, log = true }
"ppo.n_epochs" = { low = 1, high = 3 }
"network.hidden" = { choices = [[8], [16, 8]] }
"""


def trials(folder):
    return json.loads((folder / "sweep.json").read_text())["trials"]


@pytest.mark.slow
def test_seeds_on_two_workers_are_the_runs_that_train_makes(here, bus_run):
    (here / "c.toml").write_text(quick_toml())
    assert cli("sweep", "c.toml", "--seeds", 2, "--workers", 2, "--out", "s").exit_code == 0
    assert [trial["settings"] for trial in trials(here / "s")] == [{"seed": 0}, {"seed": 1}]
    assert (here / "s/trial_000/agent.safetensors").read_bytes() == bus_run.checkpoint.read_bytes()

    assert (
        cli("report", "s", "--html", "r.html", "--csv", "r.csv", "--json", "r.json").exit_code == 0
    )
    (group,) = json.loads((here / "r.json").read_text())["groups"]
    assert len(group["runs"]) == 2
    assert "data:image/png" in (here / "r.html").read_text()


def test_a_search_survives_a_failure_and_an_interruption_and_writes_the_best_config(
    here, monkeypatch
):
    (here / "c.toml").write_text(quick_toml(steps=256) + RANGES)
    started = []

    def troubled(resolved, folder, *rest):
        started.append((folder.path.name, resolved.config.ppo.learning_rate))
        (here / "c.toml").write_text("edited meanwhile")
        if folder.path.name == "trial_000":
            raise MemoryError("too much")
        if len(started) == 3:
            raise KeyboardInterrupt
        return run_training(resolved, folder, *rest)

    monkeypatch.setattr("kortspel_train.sweep.run_training", troubled)
    for status in (130, 0):
        assert cli("sweep", "c.toml", "--trials", 4).exit_code == status
        (here / "c.toml").write_text(quick_toml(steps=256) + RANGES)
    assert [name[-1] for name, _ in started] == list("012023")
    assert started[2] == started[4]
    assert len({rate for _, rate in started}) == 4

    failed, *scored = trials(here / "runs/c-sweep")
    assert failed["error"].startswith("MemoryError: too much (test_sweeps.py, line ")
    best = max(scored, key=lambda trial: trial["score"])
    assert (
        load_config("runs/c-sweep/best.toml").config.network.hidden
        == best["settings"]["network.hidden"]
    )
    assert train("runs/c-sweep/best.toml", "best").steps == 256
    other = cli("sweep", "c.toml", "--trials", 4, "--set", "seed=9", "--out", "runs/c-sweep")
    assert "another sweep" in other.stderr


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ("", "needs a [ranges] section"),
        ('[ranges]\n"ppo.gama" = { low = 0, high = 1 }', "Did you mean ppo.gamma?"),
        ('[ranges]\n"ppo.gamma" = { low = 0, high = 2 }', "less than or equal to 1"),
        ('[ranges]\n"ppo.gamma" = { low = 0, high = 1, log = true }', "above 0"),
        ('[ranges]\n"evaluation.games" = { choices = [1] }', "scored alike"),
        ('[ranges]\n"env.tokens" = { low = 1, high = 3 }', "scored alike"),
    ],
)
def test_bad_ranges_are_refused_before_any_work(here, ranges, message):
    (here / "c.toml").write_text(quick_toml() + ranges)
    assert message in cli("sweep", "c.toml", "--trials", 1).stderr
    assert not (here / "runs").exists()


@pytest.mark.parametrize("flags", [("--workers", -1), ("--scheduler", "nowhere")])
def test_workers_that_cannot_be_had_leave_no_folder(here, flags):
    assert cli("sweep", "stop_the_bus", "--seeds", 1, *flags).exit_code == 2
    assert not (here / "runs").exists()


@pytest.mark.slow
def test_a_trial_that_kills_its_worker_does_not_end_the_sweep(here):
    (here / "fatal.py").write_text(
        "import os\nclass Agent:\n    def act(self, view):\n        os._exit(1)\n"
    )
    (here / "c.toml").write_text(quick_toml(evaluation={"against": "fatal:Agent"}))
    assert "Every trial failed" in cli("sweep", "c.toml", "--seeds", 2, "--workers", 2).stderr
    assert ["worker process" in trial["error"] for trial in trials(here / "runs/c-sweep")] == [
        True
    ] * 2
