"""`robust-v1` and a published curve. Never edit this file or its data."""

from pathlib import Path

import numpy as np

from helpers import view_of
from kortspel import Record
from kortspel_agents import load, load_report

HERE = Path(__file__).parent


def probabilities():
    agent, record = load("robust-v1", "stop_the_bus"), Record.load(HERE / "robust-v1/record.json")
    views = [view_of(env) for env in record.replay() if not env.result]
    return np.float32([agent.probabilities(view) for view in views])


def test_the_policy_is_what_it_was():
    assert np.allclose(probabilities(), np.load(HERE / "robust-v1/probabilities.npy"), atol=1e-3)


def test_a_curve_keeps_its_seconds():
    rows = [row for row in load_report(HERE / "robust-v1/timed-curve.json").rows() if row["run"]]
    assert len(rows) == 18
    last = [rows[5][key] for key in ("run", "steps", "seconds")]
    assert last == ["seed 0", 1103592, 599.9] and round(rows[5]["exploitability"], 3) == 0.327
