"""What is promised of networks and runs. The files in networks/ and interrupted/ are never
regenerated. The first release wrote those in interrupted/."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import kortspel
from helpers import cli, view_of
from kortspel import Record
from kortspel_agents import load, load_report
from kortspel_train import to_torch, train
from kortspel_train.config.resolving import load_config
from kortspel_train.config.schema import as_stored, flattened
from kortspel_train.ppo.state import TrainState

HERE = Path(__file__).parent
NETWORKS = HERE / "networks"
NET = "promised_code:Net"
ENCODERS = {
    "stop_the_bus-cards": "cards-v1",
    "banka_baver-cards": "cards-v1",
    "stop_the_bus-recurrent": "events",
    "banka_baver-recurrent": "events",
    "stop_the_bus-own": "features",
    "stop_the_bus-sb3": "features",
}
# What a config of the first release meant, though it could not say so.
BUILT_IN_THEN = {
    "optimizer": "soap",
    "all_seats": False,
    "all_seeing_critic": False,
    "network.options": {},
}


@pytest.fixture(autouse=True)
def _promised_code(monkeypatch):
    monkeypatch.syspath_prepend(NETWORKS)


def played(name):
    """An agent, and what it is given and gives at one seat's decisions in a recorded game."""
    game = name.partition("-")[0]
    seat = 2 if game == "stop_the_bus" else 0
    agent = load(NETWORKS / f"{name}.safetensors", game, network=NET)
    encode, rows = getattr(kortspel, game).encoder(ENCODERS[name]), []
    for env in Record.load(HERE / "v1" / f"record-{game}.json").replay():
        if not env.result and (view := view_of(env)).seat == seat and len(rows) < 40:
            mask = env.observe(env.agent_selection)["action_mask"]
            rows.append((encode(view), mask, agent.probabilities(view), agent.values(view)))
    return agent, *map(np.array, zip(*rows, strict=True))


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
@pytest.mark.parametrize("name", ENCODERS)
def test_a_stored_network_gives_the_same_figures_as_an_agent_and_as_a_module(name):
    agent, observations, masks, chances, values = played(name)
    expected = np.load(NETWORKS / f"{name}.npz")
    np.testing.assert_allclose(chances, expected["chances"], atol=1e-4)
    np.testing.assert_allclose(values, expected["values"], atol=1e-4)
    module, memory = to_torch(agent), []
    for row, observation in enumerate(torch.as_tensor(observations)):
        with torch.no_grad():
            logits, value, *memory = module(observation[None], *memory)
        found = logits[0].masked_fill(torch.as_tensor(masks[row]) == 0, -np.inf).softmax(0)
        np.testing.assert_allclose(found, expected["chances"][row], atol=1e-4)
        np.testing.assert_allclose(value, expected["values"][row], atol=1e-4)
        assert len(memory) == name.endswith("recurrent")


@pytest.mark.filterwarnings("ignore:.*plays under other rules")
def test_an_exported_file_has_the_same_inputs_outputs_and_metadata(here):
    name = "banka_baver-recurrent"
    _, observations, masks, _, _ = played(name)
    cli("export", "banka_baver", NETWORKS / f"{name}.safetensors", "--onnx", "a.onnx")
    session = onnxruntime.InferenceSession("a.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert (metadata["game"], metadata["encoder"]) == ("banka_baver", "events")
    memory = np.zeros((1, session.get_inputs()[2].shape[1]), np.float32)
    for row, expected in enumerate(np.load(NETWORKS / f"{name}.npz")["chances"]):
        given = {"observations": observations[[row]], "masks": masks[[row]], "memory": memory}
        chances, memory = session.run(["probabilities", "next_memory"], given)
        np.testing.assert_allclose(chances[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("folder", "implied"),
    [("v1/sweep/trial_000", BUILT_IN_THEN), ("interrupted", BUILT_IN_THEN), ("networks/run", {})],
)
def test_a_stored_config_takes_nothing_from_a_retuned_game(folder, implied):
    path = HERE / folder / "config.toml"
    meant = implied | flattened(tomllib.loads(path.read_text("utf-8")))
    found = flattened(as_stored(load_config(path).config))
    assert meant.items() <= found.items()
    left_unset = {"minutes", "init_from", "algorithm", "ppo.clip_range_vf", "ppo.target_kl"}
    assert not (left_unset - meant.keys()) & found.keys()


@pytest.mark.parametrize(("folder", "steps"), [("interrupted", 1024), ("networks/run", 768)])
def test_an_interrupted_run_goes_on_from_where_it_was(folder, steps, here):
    shutil.copytree(HERE / folder, "run")
    stored, curve = TrainState.load(here / "run/resume.safetensors").learner, load_report("run")
    assert (stored.steps, curve.final) == (steps, ())

    assert train("run", resume=True).steps == 1536
    after, history = TrainState.load(here / "run/resume.safetensors").learner, load_report("run")
    assert history.points[: len(curve.points)] == curve.points
    assert [point.steps for point in history.points] == [0, 512, 1024, 1536]
    assert after.optimiser.keys() == stored.optimiser.keys()
    assert after.optimiser["step"] > 1.3 * stored.optimiser["step"] > 0
    oldest = after.past_selves[0][1]
    assert all((oldest[name] == array).all() for name, array in stored.past_selves[0][1].items())
