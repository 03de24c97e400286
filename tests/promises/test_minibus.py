"""What is promised of Minibus. The files in minibus/ are never regenerated."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import pytest

import kortspel.openspiel  # noqa: F401
from helpers import cli, holds_all_of, view_of
from kortspel import Record, minibus
from kortspel_agents import exploitability, load, load_report

HERE = Path(__file__).parent / "minibus"


def replayed(path):
    views = [view_of(env) for env in Record.load(path).replay()]
    names = "features", "cards", "table", "cards-v1", "events"
    arrays = {name: [minibus.encoder(name)(view) for view in views] for name in names}
    agent = load("pretrained", "minibus")
    return arrays | {"pretrained": [agent.probabilities(v) for v in views if v.legal_actions]}


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
@pytest.mark.parametrize("name", ["12-cards", "52-cards"])
def test_a_record_replays_to_the_same_encodings_and_probabilities(name):
    arrays = replayed(HERE / f"{name}.json")
    for key, expected in np.load(HERE / f"{name}.npz").items():
        np.testing.assert_allclose(arrays[key], expected, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", ["exploitability", "history"])
def test_a_stored_file_opens_whole(name, here):
    load_report(HERE / f"{name}.json").save("again.json")
    stored = json.loads((HERE / f"{name}.json").read_text("utf-8"))
    assert holds_all_of(json.loads((here / "again.json").read_text("utf-8")), stored)
    assert "exploitable by" in " ".join(cli("report", HERE / f"{name}.json").stdout.split())


def test_a_seed_gives_the_same_draws():
    stored = load_report(HERE / "exploitability.json")
    again = exploitability("minibus", "greedy", samples=10, seed=1, ranks=5, suits=2)
    assert (again.value, *again.ci95) == pytest.approx((stored.value, *stored.ci95))


def test_the_ids_and_openspiels_names():
    assert gymnasium.make("kortspel:kortspel/Minibus-v0").action_space.n == 19
    if hasattr(pettingzoo, "make"):  # older releases have no registry
        env = pettingzoo.make("aec", "kortspel/minibus-v0")
        assert env.possible_agents == ["player_0", "player_1"]
    for name, parameters in {
        "minibus": {"ranks": 5, "suits": 2, "table": "TC JD AD"},
        "stop_the_bus": {"players": 3, "encoder": "cards", "tokens": 1},
        "banka_baver": {"players": 2, "pounce": False},
    }.items():
        assert (
            pyspiel.load_game(f"kortspel_{name}", parameters).new_initial_state().is_chance_node()
        )
