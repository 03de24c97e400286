"""Programs that follow the manual, as users of the releases wrote them. Add, and never edit."""

import json

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec

import kortspel
import kortspel_agents
import kortspel_train
from helpers import QUICK, cli
from kortspel import banka_baver, minibus, stop_the_bus


@pytest.mark.parametrize("package", [stop_the_bus, banka_baver, minibus])
def test_play_record_search_and_step_in_bulk(package, here):
    env = package.env(num_players=2, encoder="compact", reward="shaped", render_mode="ansi")
    env.reset(seed=0)
    view = env.view(env.agent_selection)
    assert view.describe() and view.action_names() and package.rules_text(**view.rules)
    assert package.from_view(view, seed=1).view(env.agent_selection) == view
    assert len(package.batch_from_view(view, num_tables=3, seed=0).views()) == 3
    assert (package.encoder("compact")(view) == env.last()[0]["observation"]).all()
    for agent in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        over = terminated or truncated
        env.action_space(agent).seed(len(env.record().actions))
        env.step(None if over else env.action_space(agent).sample(seen["action_mask"]))
    env.record().save("game.json")
    *_, replayed = kortspel.Record.load("game.json").replay()
    assert replayed.result == env.result and sum(env.result.payoffs) == 0

    tables = package.batch(num_tables=8, num_players=2, threads=2)
    step = tables.step(tables.reset(seed=0).action_mask.argmax(axis=1))
    assert step.rewards.shape == (8, 2) and step.winner.shape == step.seat.shape == (8,)


def test_make_envs_by_their_ids_and_by_a_saved_spec():
    env = gymnasium.make("kortspel:kortspel/StopTheBus-v0", opponents=["pretrained"], seat=0)
    saved = json.loads(env.spec.to_json())
    assert saved["entry_point"] == "kortspel_agents.interfaces.single:SeatEnv"
    assert saved["vector_entry_point"] == "kortspel_agents.interfaces.vector:SeatVectorEnv"
    again = gymnasium.make(EnvSpec.from_json(json.dumps(saved)))
    assert (again.reset(seed=1)[0] == env.reset(seed=1)[0]).all()
    envs = gymnasium.make_vec("kortspel:kortspel/BankaBaver-v0", 4, autoreset_mode="same_step")
    assert envs.reset(seed=0)[1]["action_mask"].shape == (4, 3)
    if hasattr(pettingzoo, "make"):
        assert pettingzoo.make("parallel", "kortspel/banka_baver-v0").reset(seed=0)[0]


def test_train_save_load_and_measure_in_python(here):
    seen = []
    run = kortspel_train.train({"game": "stop_the_bus", **QUICK}, out="run", progress=seen.append)
    assert (seen[-1].fraction, seen[-1].steps, run.steps) == (1, 1024, 1024)
    assert [(each.opponent, each.num_players) for each in run.results] == [
        ("random", 2),
        ("greedy", 2),
    ]
    kortspel_train.save(kortspel_train.to_torch(run), "a.safetensors", "stop_the_bus", steps=0)
    agent = kortspel_agents.load("a.safetensors", game="stop_the_bus", seed=0, deterministic=True)
    own = kortspel_agents.from_policy(lambda _, masks: masks.argmax(1), game="stop_the_bus")

    report = kortspel_agents.benchmark("stop_the_bus", agent, [["greedy", own]], games=6, tokens=1)
    assert (report.num_players, report.results[0].lineup) == (3, ("greedy", "policy"))
    report.save("results.json")
    assert kortspel_agents.load_report("results.json").results == report.results
    ranked = kortspel_agents.tournament("stop_the_bus", ["random", "greedy"], 2, games=40)
    assert (ranked.ratings[0].agent, ranked.comparisons[0].differ, ranked.too_close) == (
        "greedy",
        True,
        (),
    )
    scored = kortspel_agents.score("stop_the_bus", run, fraction=0.001)
    assert (scored.track, len(scored.scenarios)) == ("features", 22)
    assert np.isclose(scored.score, (scored.training.score + scored.held_out.score) / 2)
    found = kortspel_agents.exploitability("minibus", "greedy", samples=4, ranks=5, suits=2)
    assert found.ci95[0] <= found.value <= found.ci95[1]


def test_the_commands_and_their_options(here):
    for line in (
        "train banka_baver --seed 1 --out run --set steps=256 --set num_envs=8 "
        "--set evaluation={times=1,games=4}",
        "train run --resume --set steps=512",
        "benchmark banka_baver run --against reflex --players 2 --games 4 --seed 1 --fresh-deals "
        "--rule pounce=false --deterministic --save-losses lost --workers 1 --json b.json",
        "tournament banka_baver run/snapshots random --games 4 --csv t.csv --html t.html",
        "exploit minibus greedy --method exact --games 2 --json e.json",
        "exploit stop_the_bus greedy --method search --start pretrained --budget 2 --games 2",
        "score stop_the_bus greedy --suite suite-v1 --fraction 0.001 --json s.json",
        "report s.json --baselines --csv c.csv",
        "replay lost/opponent1-loss01.json --seat 1 --first 2 --last 3 --gif game.gif",
    ):
        assert cli(*line.split()).exit_code == 0, line
