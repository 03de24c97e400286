"""A grid, its curves, and results over matches. The files in experiments/ are never regenerated."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from helpers import holds_all_of
from kortspel_agents import benchmark, load_report

STORED = Path(__file__).parent / "experiments"


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.name)
def test_a_stored_file_opens_whole(path):
    found = json.loads(json.dumps(load_report(path).to_dict()))
    assert holds_all_of(found, json.loads(path.read_text("utf-8")))


def test_stored_matches_can_be_repeated():
    again = benchmark("stop_the_bus", "greedy", [["random", "greedy"]], games=30, match_games=2)
    (now,), (was,) = again.results, load_report(STORED / "matches.json").results
    assert now.ci95 == pytest.approx(was.ci95, abs=1e-12)  # last digits depend on the platform
    assert replace(now, ci95=was.ci95) == was
