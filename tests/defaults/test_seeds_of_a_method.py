"""Only separate runs of one method are seeds."""

import json
import shutil
import sys

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from helpers import QUICK, ROOT, cli, quick_toml
from kortspel import KortspelError
from kortspel_agents import exploitability, from_policy, load, load_report, score
from kortspel_train import make_vec_env, train

BUS, LITTLE = "stop_the_bus", {"fraction": 0.001}
NET = """
from torch import nn
from mine_parts import SIGN

class Net(nn.Module):
    def __init__(self, space, actions):
        super().__init__()
        self.heads = nn.Linear(space.shape[0], actions + 1)

    def forward(self, observations):
        both = self.heads(observations)
        return SIGN * both[:, 1:], both[:, 0]
"""


class Plays:
    def __init__(self, place=0):
        self.place = place

    def act(self, view):
        return view.legal_actions[self.place]


@pytest.fixture
def write_code(here):
    def write(sign, net=NET):
        (here / "mine_parts.py").write_text(f"SIGN = {sign}\n")
        (here / "mine_net.py").write_text(net)
        for name in ("mine_parts", "mine_net"):
            sys.modules.pop(name, None)
        shutil.rmtree("__pycache__", ignore_errors=True)

    return write


def test_copies_snapshots_and_unlike_agents_are_refused_with_advice(bus_run, here):
    first, last = sorted((bus_run.folder / "snapshots").iterdir())
    moved = [shutil.copy(first, "a.safetensors"), shutil.copy(last, "b.safetensors")]
    function = from_policy(lambda _, masks: masks.argmax(axis=1), BUS)
    for agents, reason in (
        (["pretrained", "pretrained-v0"], "copies"),
        (["greedy", "greedy"], "copies"),
        ([Plays(), Plays()], "copies"),
        ([function, function], "copies"),
        (moved, "one run"),
        ([f"{first}+search:2", f"{last}+search:2"], "one run"),
        (["pretrained-v2", "random"], "differ in their kind"),
        ([bus_run, "pretrained"], "differ in their"),
    ):
        with pytest.raises(KortspelError, match=f"{reason}.*kortspel report"):
            score(BUS, agents, progress=pytest.fail)
    other = train({"game": BUS, **QUICK, "seed": 1}, "other")
    for seeds in ([bus_run, other], [Plays(0), Plays(-1)]):
        assert len(score(BUS, seeds, **LITTLE).seeds) == 2


def test_an_earlier_releases_snapshots_are_known_by_their_folder(here):
    shutil.copytree(ROOT / "tests/promises/interrupted", "run")
    (here / "run/snapshots").mkdir()
    shutil.copy("run/agent.safetensors", "run/snapshots/step_1.safetensors")
    cores = [
        load(each, "banka_baver")._core for each in ("run", "run/snapshots/step_1.safetensors")
    ]
    assert cores[0].origins() == cores[1].origins() and None not in cores[0].origins().values()


def test_snapshots_of_one_stable_baselines3_model_are_refused(here):
    model = MaskablePPO("MlpPolicy", make_vec_env(BUS, 4), n_steps=16, seed=0)
    model.learn(64).save("first.zip")
    model.train()
    with pytest.raises(KortspelError, match="one run"):
        score(BUS, [MaskablePPO.load("first.zip"), model])


def test_a_report_neither_drops_nor_merges_runs_of_other_code(write_code):
    config = {"game": BUS, **QUICK, "network": {"kind": "mine_net:Net"}}
    for sign, name, seed in ((1, "a0", 0), (1, "a1", 1), (-10, "b0", 0), (-10, "b2", 2)):
        write_code(sign)
        train(config, name, seed=seed)
    cli("report", "a0", "b0", "a1", "b2", "a0", "--json", "runs.json")
    groups = [list(group.runs) for group in load_report("runs.json").groups]
    assert groups == [["a0", "a1"], ["b0", "b2"]]


@pytest.mark.parametrize("edit", [{"sign": -1}, {"sign": 1, "net": NET.replace("SIGN *", "2 *")}])
def test_a_sweep_never_shows_the_trials_of_earlier_code(edit, write_code, here):
    (here / "my.toml").write_text(quick_toml(network={"kind": "mine_net:Net"}))
    write_code(1)
    for _ in range(2):
        assert cli("sweep", "my.toml", "--seeds", 1).exit_code == 0
    write_code(**edit)
    refused = cli("sweep", "runs/my-sweep", "--seeds", 2)
    assert refused.exit_code == 2 and "Put the old code back" in refused.stderr
    assert cli("sweep", "my.toml", "--seeds", 1).exit_code == 0
    assert sorted(path.name for path in (here / "runs").iterdir()) == ["my-sweep", "my-sweep-2"]


def test_an_agent_that_met_a_held_out_opponent_is_on_no_track(bus_run, here):
    with pytest.warns(UserWarning, match="Held out"):
        run = train({"game": BUS, **QUICK, "opponents": {"fixed": "heldout-miser"}}, "run")
    report = score(BUS, run, **LITTLE)
    assert (report.track, report.agents["run"]["track"]) == (None, None)
    assert score(BUS, bus_run, **LITTLE).track == "features"

    stored = report.to_dict() | {"track": "features"}  # as an earlier release wrote it
    stored["agents"]["run"]["track"] = "features"
    (here / "old.json").write_text(json.dumps(stored))
    assert load_report("old.json").track is None


@pytest.mark.parametrize("samples", [None, 4])
def test_an_agent_that_samples_in_secret_gets_no_exploitability(samples):
    rng = np.random.default_rng(0)

    def mostly_first(_, masks):
        explores = rng.random(len(masks)) < 0.02
        return np.where(explores, 18 - masks[:, ::-1].argmax(axis=1), masks.argmax(axis=1))

    with pytest.raises(KortspelError, match="chooses at random"):
        exploitability("minibus", from_policy(mostly_first, "minibus"), samples=samples, workers=1)
