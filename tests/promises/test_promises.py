"""What a release has promised. The files beside this one are never regenerated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import kortspel
from helpers import SCRIPTED, cli, holds_all_of, view_of
from kortspel import Record
from kortspel.facade import core_of
from kortspel_agents import benchmark, load, load_report
from kortspel_train import train
from kortspel_train.config.reading import parse_file
from kortspel_train.config.resolving import load_config
from kortspel_train.config.schema import as_stored, flattened

HERE = Path(__file__).parent
V1 = HERE / "v1"


@pytest.mark.parametrize("path", sorted(V1.glob("record-*.json")), ids=lambda path: path.stem)
def test_a_recorded_game_gives_the_same_observations_rewards_and_choices(path):
    record = Record.load(path)
    game = record.setup.game.name
    package = getattr(kortspel, game)
    expected = np.load(path.with_suffix(".npz"))
    encoders = {name: package.encoder(name) for name in ("features", "cards", "table")}
    agent, found = load(V1 / f"{game}.safetensors", game), {name: [] for name in expected}
    core_of(agent).own_rules = None  # other rules are the test
    for env in record.replay(reward="shaped"):
        for name, encode in encoders.items():
            found[name].append(encode(view_of(env)))
        found["state"].append(env.state())
        found["rewards"].append(list(env.rewards.values()))
        if not env.result:
            found["chances"].append(agent.probabilities(view_of(env)))
    for name, rows in found.items():
        np.testing.assert_allclose(rows, expected[name], atol=1e-5, err_msg=name)


def test_stored_results_open_whole_and_can_be_repeated(here):
    for name in ("benchmark", "tournament"):
        assert cli("report", V1 / f"{name}.json", "--json", name, "--html", "r.html").exit_code == 0
        again, stored = (
            json.loads(each.read_text()) for each in (here / name, V1 / f"{name}.json")
        )
        assert holds_all_of(again, stored)
    stored = load_report(V1 / "benchmark.json")
    again = benchmark(stored.game, SCRIPTED[stored.game], games=200, seed=stored.seed)
    assert [(r.wins, r.lengths) for r in again.results] == [
        (r.wins, r.lengths) for r in stored.results
    ]


@pytest.mark.parametrize("name", ["config.yaml", "sweep/trial_000/config.toml"])
def test_a_stored_config_means_what_it_did(name):
    given, planned = (
        flattened(parse_file(V1 / name).tree),
        flattened(as_stored(load_config(V1 / name).config)),
    )
    assert given.items() <= planned.items()


def test_a_stored_run_resumes_and_a_stored_sweep_carries_on(here):
    shutil.copytree(V1 / "sweep", "sweep")
    assert cli("sweep", "sweep", "--seeds", 2).exit_code == 0
    assert cli("report", "sweep", "--csv", "r.csv").exit_code == 0
    assert "trial_001" in (here / "r.csv").read_text()
    assert train("sweep/trial_000", resume=True, overrides={"steps": 1024}).steps == 1024


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("record-stop_the_bus.json", "replay {} --gif x.gif"),
        ("benchmark.json", "report {}"),
        ("stop_the_bus.safetensors", "benchmark stop_the_bus {}"),
        ("sweep/sweep.json", "report sweep"),
        ("sweep/trial_000/history.json", "report sweep"),
        ("sweep/trial_000/config.toml", "train {}"),
        ("sweep/trial_000/resume.safetensors", "train sweep/trial_000 --resume"),
    ],
)
def test_a_file_of_a_later_format_is_refused_as_such(here, name, command):
    shutil.copytree(V1, here, dirs_exist_ok=True)
    data = (here / name).read_bytes()
    at = data.index(b"1", data.index(b"format_version"))
    (here / name).write_bytes(data[:at] + b"2" + data[at + 1 :])
    result = cli(*command.format(name).split())
    assert result.exit_code == 2
    assert "from a later Kortspel" in result.stderr
