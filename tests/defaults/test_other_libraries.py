"""What other libraries and platforms expect of us."""

import copy
import io
import os
import pickle
import random
import sys

import gymnasium
import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python.algorithms.ismcts import ISMCTSBot
from open_spiel.python.algorithms.mcts import RandomRolloutEvaluator
from open_spiel.python.policy import UniformRandomPolicy

import kortspel.openspiel  # noqa: F401
from helpers import IDS, QUICK, play_out, view_of
from kortspel import KortspelError, Record, files, minibus, stop_the_bus
from kortspel_agents import benchmark, load
from kortspel_train import make_vec_env, train
from kortspel_train.ppo.optimiser import Soap, optimiser_state, restore_optimiser

SPIEL_GAMES = ["kortspel_minibus", "kortspel_stop_the_bus", "kortspel_banka_baver"]
LARGEST = 2**64 - 1


def dealt(game):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(0)
    return state


def test_every_interface_deals_one_game_from_the_largest_seed(game, package, here):
    env, tables = package.env(), package.batch(3)
    env.reset(seed=LARGEST)
    first = env.last()[0]["observation"]
    assert (tables.reset(seed=LARGEST).observation[0] == first).all()
    play_out(env, 0, 20)
    env.record().save("game.json")
    assert Record.load("game.json").seed == LARGEST

    single = gymnasium.make(IDS[game]).reset(seed=LARGEST)[0]
    assert (gymnasium.make_vec(IDS[game], 2).reset(seed=[1, LARGEST])[0][1] == single).all()
    assert (make_vec_env(game, 2, seed=LARGEST).reset()[0] == single).all()
    assert benchmark(game, "random", games=8, seed=LARGEST).seed == LARGEST
    with pytest.raises(KortspelError, match="seed must be from"):
        env.reset(seed=LARGEST + 1)


def test_the_top_bit_of_a_seed_counts():
    hands = set()
    for seed in (5, 2**63 + 5, 2**63 + 6):
        (env := stop_the_bus.env()).reset(seed=seed)
        hands.add(view_of(env).hand)
    assert len(hands) == 3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copied_openspiel_game_and_state_keep_their_rules_and_encoder(duplicate):
    game = pyspiel.load_game("kortspel_stop_the_bus", {"tokens": 5, "encoder": "compact"})
    state = dealt(game)
    for twin in (dealt(duplicate(game)), duplicate(state)):
        assert twin.observation_tensor(0) == state.observation_tensor(0)
        twin.apply_action(0)
        assert twin.view(0).rules["tokens"] == 5


@pytest.mark.parametrize(
    ("name", "params"), [("kortspel_minibus", {}), ("kortspel_banka_baver", {"max_cards": 30})]
)
def test_no_openspiel_game_is_longer_than_its_bounds(name, params):
    game, rng = pyspiel.load_game(name, params), random.Random(0)
    for _ in range(200):
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            decisions += not state.is_chance_node()
            state.apply_action(rng.choice(state.legal_actions()))
        assert decisions <= game.max_game_length() <= 120
        assert len(state.history()) - decisions <= game.max_chance_nodes_in_history()
    assert pyspiel.load_game("kortspel_stop_the_bus").max_history_length() > 0


def test_a_real_valued_rule_is_a_real_valued_parameter():
    game = pyspiel.load_game("kortspel_banka_baver", {"reaction_ms": 412.5})
    assert dealt(game).view(0).rules["reaction_ms"] == 412.5


@pytest.mark.parametrize("name", SPIEL_GAMES)
def test_a_resampled_state_differs_only_in_what_the_player_cannot_see(name):
    state, rng = dealt(pyspiel.load_game(name)), random.Random(0)
    state.apply_action(0)
    for player in (0, 1):
        others = [state.resample_from_infostate(player, rng.random) for _ in range(10)]
        assert {each.observation_string(player) for each in others} == {
            state.observation_string(player)
        }
        assert {each.current_player() for each in others} == {state.current_player()}
        assert len({str(each) for each in others}) == 10
        if "banka" not in name:
            assert len({each.view(1 - player).hand for each in others}) > 1


def test_openspiels_information_set_search_plays_minibus():
    game = pyspiel.load_game("kortspel_minibus")
    bot, state = ISMCTSBot(game, RandomRolloutEvaluator(), 2.0, 20), dealt(game)
    while state.current_player() >= 0:
        action = bot.step(state)
        assert action in state.legal_actions()
        state.apply_action(action)


@pytest.mark.parametrize("name", SPIEL_GAMES[1:])
def test_a_large_game_says_that_it_has_no_information_state(name):
    state = dealt(game := pyspiel.load_game(name))
    asked = state.information_state_tensor, state.information_state_string
    for ask in (*asked, game.information_state_tensor_size):
        with pytest.raises(KortspelError, match="no information state"):
            ask()


def test_a_policys_probabilities_are_masked_and_normalised():
    class Loose(UniformRandomPolicy):
        def action_probabilities(self, state, player_id=None):
            return dict.fromkeys(range(19), 0.3)

    agent, env = load(Loose(pyspiel.load_game("kortspel_minibus")), "minibus"), minibus.env()
    env.reset(seed=0)
    env.step(0)
    env.step(0)
    assert agent.probabilities(view_of(env)) == pytest.approx([0] * 9 + [1 / 9] * 9 + [0])


def test_gymnasiums_env_is_a_direct_base_as_skrl_needs(game):
    assert gymnasium.Env in type(gymnasium.make(IDS[game]).unwrapped).__bases__


def test_a_device_without_eigh_is_refused_for_soap_before_any_folder(here, monkeypatch):
    def missing(_):
        raise NotImplementedError

    monkeypatch.setattr(torch.linalg, "eigh", missing)
    with pytest.raises(KortspelError, match='optimizer = "adam"'):
        train({"game": "stop_the_bus", **QUICK}, "run")
    assert not os.listdir()
    assert train({"game": "stop_the_bus", **QUICK, "optimizer": "adam"}, "run").steps == 1024


def test_soaps_step_is_restored_in_every_group():
    def in_two_groups(layer):
        optimiser = Soap(layer, 0.01)
        optimiser.add_param_group({"params": [optimiser.param_groups[0]["params"].pop()]})
        return optimiser

    layer = torch.nn.Linear(3, 2)
    first, second = in_two_groups(layer), in_two_groups(layer)
    for _ in range(5):
        layer(torch.ones(3)).sum().backward()
        first.step()
    restore_optimiser(second, layer, optimiser_state(first, layer))
    assert [group["step"] for group in second.param_groups] == [5, 5]


def test_a_write_outlasts_a_reader_on_windows(here, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, os.replace

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_windows)
    files.write_atomically(here / "file", "new")
    assert [(path.name, path.read_text()) for path in here.iterdir()] == [("file", "new")]


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_terminal_without_suit_signs_gets_letters(encoding, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    stop_the_bus.env(2, render_mode="human").reset(seed=0)
    stream.seek(0)
    text = stream.read()
    assert "| 4D|| 5D|| KC|" in text and "?" not in text


def test_only_the_start_of_another_librarys_error_is_quoted():
    class Fails:
        def act(self, view):
            raise RuntimeError("\n".join(f"line {number}" for number in np.arange(500)))

    with pytest.raises(KortspelError, match=r"line 2 \.\.\.") as refusal:
        benchmark("minibus", Fails(), games=2)
    assert "line 3" not in str(refusal.value).partition("(")[0]
