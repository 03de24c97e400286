import json
import shutil
import zipfile

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from helpers import IDS, SCRIPTED, json_values, python, view_of
from kortspel import KortspelError, stop_the_bus
from kortspel.engine.game import get_game
from kortspel.facade import core_of
from kortspel_agents import benchmark, load
from kortspel_agents.loading import _pretrained_file
from kortspel_train.config.resolving import load_config
from kortspel_train.config.schema import settings_digest


def rewritten(source, target, change):
    with safetensors.safe_open(source, "numpy") as file:
        document = json.loads(file.metadata()["kortspel"])
    tensors = safetensors.numpy.load_file(source)
    change(document, tensors)
    safetensors.numpy.save_file(tensors, target, {"kortspel": json.dumps(document)})
    return target


def test_a_copied_checkpoint_plays_an_aec_game_without_torch(bus_run, here):
    shutil.copy(bus_run.checkpoint, "min spelare.safetensors")
    code = """
import sys, kortspel_agents
from kortspel import stop_the_bus
env, agent = stop_the_bus.env(5), kortspel_agents.load("min spelare.safetensors", "stop_the_bus", 0)
env.reset(seed=0)
while not env.result:
    env.step(agent.act(env.view(env.agent_selection)))
print(env.result.reason, "torch" in sys.modules)
"""
    assert python(code) == "won False"


def test_a_checkpoint_samples_its_policy_unless_asked_for_its_best(bus_run):
    env = stop_the_bus.env()
    env.reset(seed=0)
    view, agent = view_of(env), load(bus_run.folder, "stop_the_bus", seed=0)
    chances = agent.probabilities(view)
    shares = np.bincount([agent.act(view) for _ in range(3000)], minlength=19) / 3000
    assert shares == pytest.approx(chances, abs=0.02)
    best = load(bus_run, "stop_the_bus", deterministic=True)
    assert {best.act(view) for _ in range(20)} == {chances.argmax()}


def test_in_an_env_with_other_rules_it_plays_with_one_warning(bus_run):
    with pytest.warns(UserWarning, match="stand_pat=True") as warned:
        gymnasium.make(IDS["stop_the_bus"], opponents=bus_run.checkpoint, stand_pat=True).reset()
    assert len(warned) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, t: d.update(game="banka_baver"), "of 'banka_baver', not"),
        (lambda d, t: d.update(hidden=[10**6]), "width"),
        (lambda d, t: d.update(encoder="this:s"), "Name it yourself"),
        (lambda d, t: d["layout"].popitem(), "not laid out"),
        (lambda d, t: t.pop("actor.0.bias"), "actor.0.bias"),
        (lambda d, t: t.update({"actor.0.bias": t["actor.0.bias"] * np.nan}), "finite"),
    ],
)
def test_a_bad_checkpoint_is_named(bus_run, tmp_path, change, message):
    with pytest.raises(KortspelError, match=f"bad.safetensors.*{message}"):
        load(rewritten(bus_run.checkpoint, tmp_path / "bad.safetensors", change), "stop_the_bus")


def test_an_sb3_zip_is_not_opened(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", "{}")
    with pytest.raises(KortspelError, match="load it yourself"):
        load(tmp_path / "model.zip", "stop_the_bus")


@given(data=st.data())
def test_fuzzed_checkpoints_give_only_our_errors(bus_run, tmp_path, data):
    def change(document, tensors):
        document[data.draw(st.sampled_from(sorted(document)))] = data.draw(json_values)

    path = rewritten(bus_run.checkpoint, tmp_path / "fuzzed.safetensors", change)
    if data.draw(st.booleans()):
        whole, at = bus_run.checkpoint.read_bytes(), data.draw(st.integers(0, 2000))
        path.write_bytes(whole[:at] + data.draw(st.binary(max_size=2)) + whole[at + 1 :])
    env = stop_the_bus.env()
    env.reset(seed=0)
    try:
        agent = load(path, "stop_the_bus")
    except KortspelError as error:
        assert "fuzzed.safetensors" in str(error)
    else:
        assert agent.act(view_of(env)) in range(19)


def test_pretrained_is_small_and_beats_the_best_script(game, package):
    assert _pretrained_file(get_game(game)).stat().st_size < 10**6
    games, least = {"stop_the_bus": (4000, 0.56), "banka_baver": (100, 0.88)}[game]
    assert benchmark(game, "pretrained", SCRIPTED[game], 2, games=games).results[0].win_rate > least


def test_the_robust_agent_comes_from_its_config_and_holds_its_own():
    made_by = core_of(load("robust-v1", "stop_the_bus")).checkpoint.training.settings_sha256
    assert made_by == settings_digest(load_config("stop_the_bus_robust_v1").config)
    report = benchmark("stop_the_bus", "robust-v1", ["pretrained-v2", "greedy"], games=2000)
    even, ahead = report.results
    assert abs(even.win_rate - 0.5) < 0.03 and ahead.ci95[0] > 0.54
