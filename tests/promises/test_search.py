"""The names that came with search, and a searching exploiter's stored results."""

import json
from pathlib import Path

import pytest

from helpers import cli, holds_all_of
from kortspel_agents import benchmark

STORED = Path(__file__).parent / "exploit-search-v1.json"
RELEASED = {
    "stop_the_bus": "4663f085aca626098e2f72fca8622aec600ffc77ce515b7402ac6390c8eeec16",
    "banka_baver": "506f7dbf732098a93bc0e96973dbee9dd14ed40bb95056c314b5e0d6003b7d65",
}


@pytest.mark.parametrize(
    "name", ["pretrained", "pretrained-v0", "pretrained+search:1", "pretrained-v0+search:1"]
)
def test_the_released_weights_keep_their_names(game, name):
    report = benchmark(game, name, "random", 2, games=2)
    assert report.agents[name]["weights_sha256"] == RELEASED[game]


def test_a_searching_exploiters_results_open_whole_as_a_lower_bound(here):
    result = cli("report", STORED, "--json", "again.json")
    assert "lower bound" in " ".join(result.stdout.split())
    assert holds_all_of(
        json.loads((here / "again.json").read_text()), json.loads(STORED.read_text())
    )
