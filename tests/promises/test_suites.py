"""A released suite never changes. The files in the folder of its name are never regenerated."""

import dataclasses
import hashlib
import json
from pathlib import Path

import numpy as np

from helpers import SCRIPTED, holds_all_of
from kortspel_agents import load, load_report, score

STORED = Path(__file__).parent / "suite-v1"
SHA256 = {
    "stop_the_bus": "49ecadb87d6e78b184be4b2e7c5dcffd26e3c8af6db1829efde6bebddbf0928e",
    "banka_baver": "4480b61f1ff2662c2f2594503e705d8899dd4662175b16ccd36525cc964877f4",
}
HOUSE_RULES = {"stop_the_bus": {"stand_pat": True}, "banka_baver": {"pounce": False}}


def moves_of(name, game, package):
    """A digest of its choices at tables of 2, 3 and 6, where one move in seven is random."""
    agent, other, digest = load(name, game, seed=0), load("random", game, seed=1), hashlib.sha256()
    for players, rules in ((2, {}), (3, HOUSE_RULES[game]), (6, {})):
        tables = package.batch(64, num_players=players, **rules)
        tables.reset(seed=0)
        for move in range(200):
            actions = agent.act(tables.views())
            digest.update(actions.astype(np.uint8).tobytes())
            tables.step(other.act(tables.views()) if move % 7 == 0 else actions)
    return digest.hexdigest()


def test_the_scenarios_deals_and_weights_are_the_same_and_a_bot_scores_as_it_did(game):
    stored = load_report(STORED / f"{game}.json")
    again = score(game, SCRIPTED[game], "suite-v1", fraction=stored.fraction)
    assert again.suite_sha256 == stored.suite_sha256 == SHA256[game]
    assert again.opponents == stored.opponents

    games_that_differ = 0
    for before, now in zip(stored.scenarios, again.scenarios, strict=True):
        assert dataclasses.astuple(now)[:6] == dataclasses.astuple(before)[:6]
        games_that_differ += round(abs(now.win_rate - before.win_rate) * now.games)
        if not any("weights_sha256" in stored.opponents[name] for name in now.opponents):
            assert now.win_rate == before.win_rate
    # Another processor may round a network's sums otherwise, and so change one move in a million.
    assert games_that_differ <= 1


def test_the_scripted_opponents_make_the_same_moves(game, package):
    stored = json.loads((STORED / "moves.json").read_text("utf-8"))[game]
    assert {name: moves_of(name, game, package) for name in stored} == stored


def test_a_stored_score_opens_whole(game):
    path = STORED / f"{game}.json"
    again = json.loads(json.dumps(load_report(path).to_dict()))
    assert holds_all_of(again, json.loads(path.read_text("utf-8")))
