"""Each kind of network is the same in NumPy, torch and ONNX, and has the symmetries it claims."""

import numpy as np
import onnxruntime
import pytest
import torch

import kortspel
from helpers import QUICK, cli, python, random_actions, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.engine.game import Setup
from kortspel_agents import Agent, benchmark, load
from kortspel_agents.networks.layers import NumpyLayers
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.architectures import architecture_of
from kortspel_agents.stored.checkpoint import Checkpoint
from kortspel_train import to_torch, train

BUS, BANKA = "stop_the_bus", "banka_baver"
KINDS = [
    (BUS, "mlp", "table"),
    (BUS, "candidates", "features"),
    (BUS, "cards", "cards-v1"),
    (BANKA, "cards", "cards-v1"),
    (BUS, "recurrent", "events"),
    (BANKA, "recurrent", "events"),
    (BANKA, "recurrent", "features"),
]


def untrained(game, kind, encoder, hidden=(12, 8)):
    """With weights large enough for every input to matter."""
    core = getattr(kortspel, game).encoder(encoder)
    architecture, rng = architecture_of(kind, hidden, core, {}), np.random.default_rng(0)
    weights = {
        name: (rng.normal(size=shape) * 2 / shape[-1] ** 0.5).astype("f4")
        for name, shape in architecture.shapes().items()
    }
    weights["input_scale"][:], weights["input_mean"][:] = 1, 0
    rules = Setup.of(core.game, 2, {}).rules
    return Agent(Trained(Checkpoint(rules, (2,), core, architecture, weights, 0), kind))


def positions(game, encoder, players=3, tables=20, steps=25):
    batch = getattr(kortspel, game).batch(tables, num_players=players, encoder=encoder)
    step, rng = batch.reset(seed=0), np.random.default_rng(0)
    for _ in range(steps):
        yield step, batch.views()
        step = batch.step(random_actions(step.action_mask, rng))


class Memory:
    """By table and seat, blank at each new game, as a user would keep it."""

    def __init__(self, agent, tables=20):
        self.size = agent._core.checkpoint.architecture.memory
        self.kept, self.rows = np.zeros((tables, 16, self.size), "f4"), np.arange(tables)

    def before(self, step):
        self.kept[step.terminated] = 0
        self.places = self.rows, step.seat
        return self.kept[self.places]


@pytest.mark.parametrize(("game", "kind", "encoder"), KINDS)
@pytest.mark.parametrize("hidden", [[8], [16, 8, 4]])
def test_an_agent_equals_its_torch_module(game, kind, encoder, hidden):
    agent = untrained(game, kind, encoder, hidden)
    module, memory = to_torch(agent), Memory(agent)
    for step, views in positions(game, encoder):
        given = [step.observation, memory.before(step)][: 1 + bool(memory.size)]
        with torch.no_grad():
            logits, values, *after = module(*map(torch.as_tensor, given))
        memory.kept[memory.places] = after[0] if after else 0
        chances = logits.masked_fill(torch.as_tensor(step.action_mask) == 0, -np.inf).softmax(1)
        assert agent.probabilities(views) == pytest.approx(chances.numpy(), abs=2e-4)
        assert agent.values(views) == pytest.approx(values.numpy(), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(("game", "kind", "encoder"), KINDS[1:4] + KINDS[5:6])
@pytest.mark.slow
def test_onnx_runtime_gives_the_same_probabilities(game, kind, encoder, here):
    agent = untrained(game, kind, encoder)
    agent._core.checkpoint.save(here / "a.safetensors")
    assert cli("export", game, "a.safetensors", "--onnx", "a.onnx").exit_code == 0
    assert b"site-packages" not in (here / "a.onnx").read_bytes()
    session, memory = onnxruntime.InferenceSession(here / "a.onnx"), Memory(agent)
    for step, views in positions(game, encoder):
        given = {"observations": step.observation, "masks": step.action_mask}
        given |= {"memory": memory.before(step)} if memory.size else {}
        chances, *after = session.run(None, given)
        if after:
            memory.kept[memory.places] = after[0]
        assert chances == pytest.approx(agent.probabilities(views), abs=2e-4)
    one = session.run(None, {name: rows[:1] for name, rows in given.items()})[0]
    assert one == pytest.approx(chances[:1], abs=1e-5)


def test_export_refuses_a_bot_and_spares_its_input(bus_run, here):
    assert "not a checkpoint" in cli("export", BUS, "greedy", "--onnx", "a.onnx").stderr
    assert (
        "is not replaced" in cli("export", BUS, bus_run.folder, "--onnx", bus_run.checkpoint).stderr
    )


def test_to_torch_takes_a_run_or_a_path_and_gives_a_copy(bus_run):
    for given in (bus_run, bus_run.folder, str(bus_run.checkpoint)):
        module = to_torch(given)
        weights = bus_run.agent._core.checkpoint.weights
        assert all((module.state_dict()[name].numpy() == weights[name]).all() for name in weights)
        module.input_mean += 1
    with pytest.raises(KortspelError, match=r"load\(name, game\)"):
        to_torch("pretrained")


def test_the_bus_network_cannot_tell_one_suit_from_another():
    agent, found = untrained(BUS, "cards", "cards-v1"), []
    for suits in ("cdhs", "shcd", "dddd"):
        c, d, h, s = suits
        hands = [[f"2{c}", f"9{c}", f"K{h}"], [f"3{s}", f"4{s}", f"A{d}"]]
        env = stop_the_bus.env(2)
        env.reset(
            seed=0, options={"hands": hands, "table": [f"5{c}", f"7{d}", f"Q{h}"], "dealer": 1}
        )
        found.append(agent.probabilities(view_of(env)))
    assert found[0] == pytest.approx(found[1], abs=1e-6)
    assert found[0] != pytest.approx(found[2], abs=1e-4)


@pytest.mark.parametrize("players", [2, 3, 7])
def test_the_banka_network_reads_the_cards_at_their_places(players):
    architecture = untrained(BANKA, "cards", "cards-v1")._core.checkpoint.architecture
    known = 0
    for step, views in positions(BANKA, "cards-v1", players, tables=4, steps=400):
        picked = architecture.pick(NumpyLayers({}), step.observation)[:, -14 * 14 :]
        for view, cards in zip(views, picked.reshape(-1, 14, 14), strict=True):
            stacks, pile = view.stacks, view.pile
            to_lay = () if view.next_to_lay is None else stacks[view.next_to_lay]
            heaps = stacks[view.seat], stacks[(view.seat + 1) % players], to_lay, pile[::-1], pile
            expected = [
                (heap[depth] or "?")[0] if depth < len(heap) else None
                for heap, deepest in zip(heaps, (5, 4, 2, 2, 1), strict=True)
                for depth in range(deepest)
            ]
            assert ["23456789TJQKA?"[c.argmax()] if c[-1] else None for c in cards] == expected
            known += expected[0] not in ("?", None)
    assert known > 100


def test_a_memory_is_kept_for_each_table_and_seat_and_ends_with_the_game():
    agent = untrained(BANKA, "recurrent", "events")

    def first_chances(seed):
        env, seen = banka_baver.env(2), []
        env.reset(seed=seed)
        for _ in range(12):
            seen.append(agent.probabilities(view_of(env)))
            assert (agent.probabilities(view_of(env)) == seen[-1]).all()
            agent.values(env.view(f"player_{1 - view_of(env).seat}"))
            env.step(0)
        return np.array(seen), view_of(env)

    chances, view = first_chances(0)
    remembering = agent.probabilities(view)
    first_chances(1)
    assert (first_chances(0)[0] == chances).all()
    assert (load(agent, BANKA).probabilities(view) != remembering).any()


@pytest.mark.parametrize(("kind", "encoder"), [("cards", "cards-v1"), ("recurrent", "events")])
@pytest.mark.slow
def test_a_new_kind_trains_resumes_and_plays_without_torch(game, kind, encoder, here):
    config = QUICK | {"game": game, "network": {"kind": kind, "hidden": [8, 8]}, "steps": 512}
    train(config, "run", overrides={"env.encoder": encoder, "opponents.past_share": 1})
    assert train("run", resume=True, overrides={"steps": 1024}).steps == 1024
    code = f"""
import sys, kortspel_agents
report = kortspel_agents.benchmark("{game}", "run", "run", 5, games=10)
print(report.results[0].wins, "torch" in sys.modules)"""
    assert python(code) == f"{benchmark(game, 'run', 'run', 5, games=10).results[0].wins} False"


def test_a_kind_that_does_not_fit_is_refused(here):
    config = QUICK | {"game": BUS}
    with pytest.raises(KortspelError, match=r'needs env\.encoder = "cards-v1"'):
        train(config, overrides={"network.kind": "cards"})
    with pytest.raises(KortspelError, match="options are for a network of your own"):
        train(config, overrides={"network.options.width": 3})
    assert not list(here.iterdir())
