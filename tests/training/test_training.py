import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kortspel
from helpers import QUICK, cli, quick_toml
from kortspel import KortspelError
from kortspel_agents import benchmark, load, load_report
from kortspel_agents.stored.runs import History
from kortspel_train import to_torch, train
from kortspel_train.config.resolving import load_config
from kortspel_train.config.schema import OpponentsConfig
from kortspel_train.ppo.league import League, PastSelf
from kortspel_train.ppo.preparation import measure_inputs

BUS = {"game": "stop_the_bus", **QUICK}


@pytest.mark.slow
def test_a_short_run_really_learns(game, tmp_path):
    config = {"game": game, "steps": 300_000, "env": {"num_players": 2}}
    config |= {"ppo": {"learning_rate": 3e-3}, "evaluation": {"times": 1, "games": 400}}
    run = train(config, tmp_path)
    untrained, trained = History.read(tmp_path / "history.json").points
    assert untrained.merit < 0.05
    assert run.results[0].win_rate > 0.9
    assert trained.merit > {"stop_the_bus": 0.35, "banka_baver": 0.15}[game]


def test_a_runs_folder_holds_its_config_logs_curve_snapshots_and_best_agent(bus_run):
    folder = bus_run.folder
    assert (folder / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    logs = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("win_rate/greedy, 2 players")] == [0, 512, 1024]
    rates = [event.value for event in logs.Scalars("train/learning_rate")]
    start, end = load_config(folder).config.ppo.learning_rate
    assert rates == pytest.approx([start + (end - start) * quarter / 4 for quarter in range(4)])
    best = History.read(folder / "history.json").best.steps
    assert (
        bus_run.checkpoint.read_bytes()
        == (folder / f"snapshots/step_{best:012}.safetensors").read_bytes()
    )


def test_the_stored_config_repeats_the_run_and_global_generators_are_left_alone(bus_run, tmp_path):
    def generators():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    before = generators()
    again = train(bus_run.folder / "config.toml", tmp_path / "again")
    assert generators() == before
    assert again.checkpoint.read_bytes() == bus_run.checkpoint.read_bytes()
    other = train(BUS, tmp_path / "other", seed=1)
    assert other.checkpoint.read_bytes() != bus_run.checkpoint.read_bytes()


def test_a_second_run_trains_against_the_first_and_a_third_fine_tunes_it(bus_run, tmp_path):
    first = [bus_run.checkpoint]
    second = train(
        BUS, tmp_path / "2", overrides={"opponents.fixed": first, "evaluation.against": first}
    )
    assert second.results[-1].opponent == str(bus_run.checkpoint)

    frozen = {"init_from": bus_run.folder, "ppo.learning_rate": 0}
    third = train(BUS, tmp_path / "3", overrides=frozen)
    assert third.agent._core.checkpoint.digest() == bus_run.agent._core.checkpoint.digest()
    with pytest.raises(KortspelError, match="init_from brings"):
        train(BUS, tmp_path / "4", overrides=frozen | {"network.hidden": [5]})


@pytest.mark.parametrize(
    ("game", "start", "encoder", "hidden"),
    [
        ("minibus", "pretrained", "features", [64, 40]),
        ("banka_baver", "pretrained", "features", [200, 150]),
        ("stop_the_bus", "pretrained-v2", "features-v2", [100, 64, 50]),
    ],
)
def test_a_wider_network_starts_as_its_parent_and_its_new_units_learn(
    here, game, start, encoder, hidden
):
    config = QUICK | {"game": game, "init_from": start, "network": {"hidden": hidden}}
    config["env"] = {"encoder": encoder}
    frozen = to_torch(train(config, "frozen", overrides={"ppo.learning_rate": 0}).agent)
    parent = to_torch(load(start, game))
    tables = getattr(kortspel, game).batch(64, encoder=encoder)
    observations = torch.tensor(tables.reset(seed=0).observation)
    torch.testing.assert_close(frozen(observations), parent(observations), atol=1e-4, rtol=1e-4)

    new_units = np.s_[:, parent.actor[-1].in_features :]
    assert frozen.actor[-1].in_features == hidden[-1]
    assert not frozen.actor[-1].weight[new_units].any()
    assert to_torch(train(config, "run").agent).actor[-1].weight[new_units].any()


def test_a_run_never_takes_anothers_folder(here):
    (here / "c.toml").write_text(quick_toml(steps=1))
    assert [cli("train", "c.toml").exit_code for _ in range(2)] == [0, 0]
    assert sorted(path.name for path in (here / "runs").iterdir()) == ["c", "c-2"]
    before = (here / "runs/c/agent.safetensors").read_bytes()
    for extra, message in [
        (["--out", "runs/c"], "already holds a run"),
        (["--out", "runs"], "is not empty"),
        (["--out", "c.toml"], "cannot be used as a folder"),
        (["--out", "runs/c", "--resume", "--seed", "5"], "was started with seed = 0"),
    ]:
        result = cli("train", "c.toml", *extra)
        assert result.exit_code == 2
        assert message in result.stderr
    assert (here / "runs/c/agent.safetensors").read_bytes() == before


class Tokens:
    space = Box(0, 3, (2,))

    def __call__(self, view):
        return view.tokens[view.seat], view.stopper is None


def test_an_own_encoder_trains_and_must_be_named_again_to_load(tmp_path):
    run = train(BUS, tmp_path, overrides={"env.encoder": Tokens()})
    with pytest.raises(KortspelError, match="Name it yourself"):
        load(run.checkpoint, "stop_the_bus")
    agent = load(run.folder, "stop_the_bus", encoder=Tokens())
    assert benchmark("stop_the_bus", agent, games=8) == benchmark(
        "stop_the_bus", run.agent, games=8
    )
    with pytest.raises(KortspelError, match="LargeTokens now gives other answers"):
        load(run, "stop_the_bus", encoder=LargeTokens())


class LargeTokens:
    space = Box(0, 3000, (2,))

    def __call__(self, view):
        return 1000 * view.tokens[view.seat], 7


def test_inputs_are_standardised_but_those_that_never_vary_are_only_shifted():
    resolved = load_config(BUS, {"env.encoder": LargeTokens()})
    measured = measure_inputs(resolved, resolved.architecture, seed=0)
    assert measured["input_mean"] == pytest.approx([2200, 7], rel=0.1)
    assert measured["input_scale"] == pytest.approx([1 / 800, 1], rel=0.1)


def test_all_candidates_are_standardised_alike(bus_run):
    checkpoint = bus_run.agent._core.checkpoint
    for name in ("input_mean", "input_scale"):
        by_candidate = checkpoint.weights[name][checkpoint.architecture.context :].reshape(10, -1)
        assert (by_candidate == by_candidate[0]).all()
        assert len(set(by_candidate[0])) > 10


def test_house_rules_get_their_share_of_games():
    resolved = load_config(
        BUS | {"house_rules": {"variants": [{"stand_pat": True}], "share": 0.25}}
    )
    assert [setup.rules.stand_pat for setup in resolved.settings.setups] == [False, True]
    assert resolved.setup_shares == [0.75, 0.25]


def test_past_selves_are_frozen_and_finish_their_games(bus_run):
    snapshot = bus_run.agent._core.checkpoint
    config = OpponentsConfig(current_share=1.0, past_share=1.0, past_selves=2)
    league, nobody = League(config, [], snapshot), np.zeros(1, int)
    assert league.shares() == [2]
    for steps in (1, 2):
        league.admit(replace(snapshot, steps=steps), PastSelf(steps), nobody)
    league.report(np.array([1] * 98 + [2] * 98), np.array([True] * 98 + [False] * 98))
    assert league.shares() == pytest.approx([1, 1, 0], abs=0.01)

    league.current.follow(replace(snapshot, steps=3))
    league.admit(replace(snapshot, steps=3), PastSelf(3), seated=np.array([2]))
    assert [agent.checkpoint.steps for agent in league.agents] == [3, 1, 2, 3]
    assert league.shares()[2] == 0


def test_exploit_reports_its_budget_and_what_it_won(here):
    words = (
        "exploit stop_the_bus random --steps 100000 --games 200 --json x.json --set num_envs=128 "
        "--set evaluation.games=100 --set evaluation.times=1 --set ppo.batch_size=256"
    )
    assert "lower bound" in cli(*words.split()).stdout
    report = load_report(here / "x.json")
    assert report.results[0].win_rate > 0.8
    assert report.agents[report.results[0].agent]["budget_steps"] == 100_352
