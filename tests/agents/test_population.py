"""The population's opponents: how they load, how they play, and who has met the held-out ones."""

import os
import warnings

import gymnasium
import numpy as np
import pytest

from helpers import IDS, QUICK, cli, python, quick_toml, stacks_starting, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.engine.game import get_game
from kortspel.stop_the_bus.encoders.candidates import CANDIDATE
from kortspel_agents import benchmark, load, score
from kortspel_agents.description import agents_of
from kortspel_agents.policies.scripted import scripted_names
from kortspel_train import train

BUS, BANKA = "stop_the_bus", "banka_baver"
WAIT, SLAP = 0, 1
HOUSE_RULES = {BUS: {"stand_pat": True, "max_turns": 3}, BANKA: {"pounce": False}}


def met_by(agent):
    return load(agent, BUS)._core.provenance().get("met_held_out", [])


@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.parametrize("players", [2, 5, 16])
@pytest.mark.parametrize("house", [False, True])
def test_every_member_plays_only_legal_moves(game, package, players, house):
    agents = [load(name, game, seed=0) for name in agents_of(get_game(game)).population]
    tables = package.batch(32, num_players=players, **(HOUSE_RULES[game] if house else {}))
    masks, rows = tables.reset(seed=0).action_mask, np.arange(32)
    for move in range(150):
        actions = np.array([agent.act(tables.views()) for agent in agents])
        assert masks[rows, actions].all()
        masks = tables.step(actions[(rows + move) % len(agents), rows]).action_mask


def test_a_style_plays_alike_in_the_compiled_loop_and_when_it_is_asked(game, here):
    styles = list(agents_of(get_game(game)).styles.names)
    looped = benchmark(game, "random", [styles], games=8)
    asked = benchmark(game, "random", [styles], games=8, save_losses="lost")
    assert looped == asked


@pytest.mark.parametrize(
    ("name", "hand", "table", "actions"),
    [
        ("train-hasty", "2C 5D 9H", "3S JD 7C", range(9, 18)),
        ("train-patient", "KC KD 2H", "AS 7D 4C", [2]),
        ("train-patient", "4C 5D KH", "6S 9D JC", [15]),
        ("heldout-collector", "2C 9D KH", "2S 5C QH", [2]),
        ("greedy", "2C 9D KH", "2S 5C QH", [3]),
    ],
)
def test_a_style_of_stop_the_bus_does_what_the_manual_says(name, hand, table, actions):
    env = stop_the_bus.env(2)
    hands = [hand.split(), ["8C", "8D", "TS"]]
    env.reset(seed=0, options={"hands": hands, "table": table.split(), "dealer": 1})
    assert load(name, BUS, seed=0).act(view_of(env)) in actions


def test_the_miser_leaves_the_next_player_less_than_greedy_does():
    def best_answer(name):
        tables = stop_the_bus.batch(2000, num_players=2)
        tables.reset(seed=0)
        tables.step(load(name, BUS, seed=0).act(tables.views()))
        strengths = encode(tables.views())[:, encode.layout["candidates"]]
        return strengths[:, CANDIDATE.at.strength :: CANDIDATE.size][:, :9].max(axis=1).mean()

    encode = stop_the_bus.encoder()
    assert best_answer("heldout-miser") < best_answer("greedy") - 0.01


@pytest.mark.parametrize(
    ("own_stack", "fouling"),
    [
        (
            "3C JC 8C",
            {"train-fouler", "train-forgetful", "planner", "trickster", "raider", "sleepy"},
        ),
        ("3C 8C 7C 5C TC", set()),
    ],
)
def test_who_fouls_to_bring_up_a_jack(own_stack, fouling):
    env = banka_baver.env(2)
    position = stacks_starting(own_stack, "JD 4D 6D 9D", pile="KS QS AS 2S") | {"first": 1}
    env.reset(seed=0, options=position)
    seen = env._core.tables.states[0]["seen"]
    seen["face"], seen["unshown"] = env._core.tables.states[0]["deck"], 0
    env.step(WAIT)
    agents = {name: load(name, BANKA, seed=0) for name in agents_of(get_game(BANKA)).styles.names}
    assert fouling == {
        name.removeprefix("heldout-")
        for name, agent in agents.items()
        if SLAP in {agent.act(view_of(env)) for _ in range(20)}
    }


def test_the_released_defaults_and_the_models_of_search_know_only_the_released_bots(game):
    released = {BUS: ["random", "greedy"], BANKA: ["random", "reflex", "counter"]}[game]
    assert list(scripted_names(get_game(game))) == released
    assert [result.opponent for result in benchmark(game, "random", games=4).results] == released


def test_a_table_without_styles_compiles_none_of_them():
    code = """
from kortspel_agents import benchmark
from kortspel_agents.policies.scripted import script_player
for opponent in ("greedy", "train-hasty"):
    benchmark("stop_the_bus", "random", opponent, games=4)
    print(script_player.cache_info().currsize)
"""
    assert python(code).split() == ["1", "2"]


@pytest.mark.slow
def test_the_styles_play_alike_without_the_compiler(game):
    code = f"""
from kortspel.engine.game import get_game
from kortspel_agents import benchmark
from kortspel_agents.description import agents_of
styles = list(agents_of(get_game({game!r})).styles.names)
rules = dict(tokens=1) if {game!r} == "stop_the_bus" else dict(max_cards=120)
print(benchmark({game!r}, "random", [styles[:4], styles[-4:]], games=5, **rules).results)
"""
    assert python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}) == python(code)


def test_a_misspelt_member_is_guessed():
    with pytest.raises(KortspelError, match="Did you mean 'heldout-miser'"):
        load("held-out-miser", BUS)


def test_the_training_half_is_open_to_training(here):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Held out")
        fixed = {"fixed": ["train-hasty", "train-novice", "pretrained"]}
        run = train({"game": BUS, **QUICK, "opponents": fixed}, "run")
        gymnasium.make(IDS[BUS], opponents="train-hasty")
    assert met_by(run) == []


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("opponents.fixed", ["heldout-gambler"]),
        ("evaluation.against", ["heldout-amateur"]),
        ("init_from", "heldout-veteran"),
    ],
)
def test_a_run_that_meets_a_held_out_opponent_is_warned_and_marked(here, key, value):
    names = value if isinstance(value, list) else [value]
    with pytest.warns(UserWarning, match=f"Held out for scoring: {names[0]}"):
        run = train({"game": BUS, **QUICK}, "run", overrides={key: value})
    assert met_by(run.agent) == met_by(next(here.glob("run/snapshots/*"))) == names
    assert score(BUS, "run", fraction=0.001).met_held_out == tuple(names)


@pytest.mark.filterwarnings("ignore:Held out")
def test_the_mark_outlasts_resuming_fine_tuning_and_search(here):
    train({"game": BUS, **QUICK, "init_from": "heldout-amateur"}, "first")
    train("first", resume=True, overrides={"steps": 2048})
    train({"game": BUS, **QUICK, "init_from": "first"}, "second")
    assert met_by("first") == met_by("second") == met_by("second+search") == ["heldout-amateur"]


def test_a_sweep_and_a_one_seat_env_warn_too(here):
    with pytest.warns(UserWarning, match="Held out for scoring: heldout-gambler"):
        gymnasium.make(IDS[BUS], opponents=["greedy", "heldout-gambler"])
    (here / "c.toml").write_text(quick_toml(opponents={"fixed": ["heldout-gambler"]}))
    assert "Held out for scoring" in cli("sweep", "c.toml", "--seeds", 1).stderr
