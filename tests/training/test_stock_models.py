"""Stock Stable-Baselines3 models as checkpoints, and the opponents that judge a run."""

import numpy as np
import pytest
import tomli_w
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from helpers import QUICK, python
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import load, score
from kortspel_train import make_vec_env, save, to_torch, train

BUS = "stop_the_bus"
pytestmark = pytest.mark.filterwarnings("ignore::kortspel.ForfeitWarning")


def learnt(env=None, kind=MaskablePPO, **options):
    options |= {"batch_size": 64, "n_epochs": 2} if kind is MaskablePPO else {}
    env = env or make_vec_env(BUS, 8, num_players=2, tokens=2)
    return kind("MlpPolicy", env, n_steps=16, learning_rate=0.01, seed=0, **options).learn(256)


@pytest.mark.parametrize(
    "make",
    [
        learnt,
        lambda: learnt(kind=A2C),
        lambda: learnt(make_vec_env(BUS, 8, encoder="compact", tokens=2)),
        lambda: learnt(VecNormalize(make_vec_env(BUS, 8, tokens=2), clip_obs=1.5)),
        lambda: learnt(policy_kwargs={"activation_fn": nn.ReLU, "net_arch": [16]}),
    ],
)
def test_a_saved_model_plays_as_it_did(make, tmp_path):
    save(model := make(), tmp_path / "mine.safetensors", BUS)
    saved, live = load(tmp_path / "mine.safetensors"), load(model, BUS)
    batch = stop_the_bus.batch(64, num_players=2, tokens=2)
    batch.reset(seed=0)
    views = batch.views()
    assert np.allclose(saved.probabilities(views), live.probabilities(views), atol=1e-4)
    assert np.allclose(saved.values(views), live.values(views), atol=1e-4)
    assert to_torch(saved)


def test_it_has_a_track_and_its_rules_and_plays_without_torch(here):
    save(learnt().learn(128), "mine.safetensors", BUS)
    assert score(BUS, "mine.safetensors", fraction=0.001).track is None
    save(learnt().learn(128, reset_num_timesteps=False), "mine.safetensors", BUS)
    report = score(BUS, "mine.safetensors", fraction=0.001)
    facts = report.agents["mine.safetensors"]
    assert (report.track, facts["steps"]) == ("features", 384)
    assert facts["trained_with"] == {"tokens": 2} and not report.fresh_deals
    code = f"import sys, kortspel_agents as a; a.benchmark({BUS!r}, 'mine.safetensors', games=2)"
    assert python(code + "; print('torch' in sys.modules)") == "False"


def test_any_other_model_is_refused(tmp_path):
    changed = learnt()
    changed.policy.pi_features_extractor.forward = lambda observations: 5 * observations
    for model in (
        changed,
        DQN("MlpPolicy", make_vec_env(BUS, 1), buffer_size=10),
        learnt(policy_kwargs={"activation_fn": nn.ELU}),
        learnt(policy_kwargs={"net_arch": {"pi": [8], "vf": [16]}}),
    ):
        with pytest.raises(KortspelError, match="torch module of your own"):
            save(model, tmp_path / "mine.safetensors", BUS)
    assert not list(tmp_path.iterdir())


def test_load_needs_a_game_only_for_what_does_not_know_it(bus_run):
    for agent in (bus_run, bus_run.checkpoint, f"{bus_run.folder}+search", bus_run.agent):
        assert "Stop the Bus" in repr(load(agent))
    with pytest.raises(KortspelError, match="name the game"):
        load("greedy")


def judges(folder):
    from kortspel_agents import load_report

    return {each.opponent for point in load_report(folder).points for each in point.scores}


def test_a_best_response_is_judged_against_its_target(tmp_path):
    config = {**QUICK, "game": "minibus", "env": {"ranks": 5, "suits": 2}}
    train(config | {"opponents": {"fixed": ["random"], "fixed_share": 1}}, tmp_path)
    train(tmp_path, overrides={"steps": 2048}, resume=True)
    assert judges(tmp_path) == {"random"}


def test_a_run_that_began_against_the_best_bot_keeps_it(tmp_path):
    import tomllib

    config = {**QUICK, "game": BUS, "opponents": {"fixed": ["random"]}}
    (tmp_path / "run").mkdir()
    first = train(config | {"opponents": {"fixed": ["greedy"]}}, tmp_path / "first")
    stored = tomllib.loads((first.folder / "config.toml").read_text())
    stored["opponents"]["fixed"] = ["random"]
    (tmp_path / "run/config.toml").write_text(tomli_w.dumps(stored))
    train(config, tmp_path / "run", resume=True)
    assert judges(tmp_path / "run") == {"greedy"}
