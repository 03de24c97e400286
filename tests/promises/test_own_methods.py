"""`compact`, saved modules, comparisons and curves. The files in own-methods/ are never
regenerated."""

import json
from pathlib import Path

import numpy as np
import pytest

import kortspel
from helpers import cli, holds_all_of, view_of
from kortspel import Record
from kortspel_agents import load, load_report

HERE = Path(__file__).parent
STORED = HERE / "own-methods"
RECORDS = sorted(HERE.glob("v1/record-*.json"))


def views_of(path):
    return [view_of(env) for env in Record.load(path).replay() if not env.result][:400]


def compact(path):
    encode = getattr(kortspel, path.stem.split("-")[1]).encoder("compact")
    return {
        "parts": [f"{name} {part.start} {part.stop}" for name, part in encode.layout.items()],
        "highest": encode.space.high,
        "observations": [encode(view) for view in views_of(path)],
    }


def saved_modules_chances():
    agent = load(STORED / "saved.safetensors", "stop_the_bus", network="promised_memory:Net")
    views = views_of(HERE / "v1/record-stop_the_bus.json")
    return [agent.probabilities(view) for view in views if view.seat == 2]


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_compact_observations_are_what_they_were(path):
    found = compact(path)
    for key, expected in np.load(STORED / f"{path.stem}.npz").items():
        np.testing.assert_array_equal(found[key], expected, err_msg=key)


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
def test_a_saved_module_with_a_memory_plays_as_it_did(monkeypatch):
    monkeypatch.syspath_prepend(STORED)
    np.testing.assert_allclose(saved_modules_chances(), np.load(STORED / "saved.npy"), atol=1e-5)


@pytest.mark.parametrize("name", ["comparison", "curve"])
def test_a_stored_file_opens_whole(name, here):
    load_report(STORED / f"{name}.json").save("again.json")
    stored = json.loads((STORED / f"{name}.json").read_text("utf-8"))
    again = json.loads((here / "again.json").read_text("utf-8"))
    assert holds_all_of(again, stored)
    assert cli("report", STORED / f"{name}.json").exit_code == 0
