"""No output flag destroys an input or another output, however the path is spelt."""

import os
import re
import shutil
import sys

import pytest

from helpers import ROOT, cli

V1 = ROOT / "tests/promises/v1"
BUS = "stop_the_bus"


@pytest.fixture
def inputs(here, monkeypatch):
    shutil.copytree(V1 / "sweep", "sweep")
    shutil.copytree(V1 / "sweep/trial_000", "run")
    shutil.copy(V1 / "stop_the_bus.safetensors", "mine.safetensors")
    shutil.copy(V1 / "benchmark.json", "results.json")
    shutil.copy(V1 / "record-stop_the_bus.json", "game.json")
    (here / "own_helper.py").write_text("FIRST = 0\n")
    (here / "own_agent.py").write_text(
        "from own_helper import FIRST\n"
        "class Agent:\n    def act(self, view):\n        return view.legal_actions[FIRST]\n"
    )
    os.symlink("results.json", "soft.json")
    os.link("results.json", "hard.json")
    os.symlink(".", "loop")
    monkeypatch.setenv("HOME", str(here))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield here
    for name in ("own_agent", "own_helper"):
        sys.modules.pop(name, None)


def refusal(line, folder):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before, result = contents(), cli(*line.format(here=folder).split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert contents() == before
    return result.stderr


@pytest.mark.parametrize(
    "line",
    [
        f"benchmark {BUS} mine.safetensors --json mine.safetensors",
        f"benchmark {BUS} greedy --against mine.safetensors --csv mine.safetensors",
        f"benchmark {BUS} greedy --table run --html run/agent.safetensors",
        f"benchmark {BUS} run --json run/resume.safetensors",
        f"benchmark {BUS} own_agent:Agent --json own_agent.py",
        f"benchmark {BUS} own_agent:Agent --json own_helper.py",
        f"benchmark {BUS} greedy --encoder own_agent:Agent --json own_agent.py",
        f"tournament {BUS} greedy run --html run/config.toml",
        f"tournament {BUS} greedy run/snapshots --csv run/snapshots/step_000000000512.safetensors",
        f"exploit {BUS} mine.safetensors --steps 1 --json mine.safetensors",
        f'exploit {BUS} greedy --steps 1 --set opponents.fixed=["run"] --json run/history.json',
        "replay game.json --gif game.json",
        "report run --json run/history.json",
        "report sweep --json sweep/sweep.json",
        "report run sweep --csv sweep/trial_000/history.json",
        "report results.json --csv results.json",
        "report results.json --csv ./run/../results.json",
        "report results.json --csv missing/../results.json",
        "report results.json --csv {here}/results.json",
        "report results.json --csv ~/results.json",
        "report results.json --csv loop/results.json",
        "report results.json --csv hard.json",
        "report results.json --csv soft.json",
        "report soft.json --csv results.json",
    ],
)
def test_an_output_that_names_an_input_is_refused_before_any_work(inputs, line):
    assert re.search("an input of this command|is not replaced", refusal(line, inputs))


@pytest.mark.parametrize(
    "line",
    [
        "report results.json --csv new --html loop/new",
        "report run --csv results.json --html hard.json",
        "report results.json --csv new --html new/report.html",
        f"benchmark {BUS} random --save-losses lost --json lost",
        f"benchmark {BUS} random --save-losses lost --json lost/opponent1-loss01.json",
        f"exploit {BUS} greedy --steps 1 --out new --json new",
        f"exploit {BUS} greedy --steps 1 --out new --json new/history.json",
    ],
)
def test_two_outputs_cannot_share_a_file(inputs, line):
    assert "a file of their own" in refusal(line, inputs)


@pytest.mark.parametrize(
    "line",
    [
        "report run --html run/report.html",
        f"benchmark {BUS} greedy --games 4 --json results.json",
    ],
)
def test_an_earlier_output_may_be_replaced_even_in_a_runs_folder(inputs, line):
    assert [cli(*line.split()).exit_code for _ in range(2)] == [0, 0]


def test_results_may_lie_beside_the_lost_games(here):
    line = f"benchmark {BUS} random --games 4 --save-losses lost --json lost/results.json"
    assert cli(*line.split()).exit_code == 0
