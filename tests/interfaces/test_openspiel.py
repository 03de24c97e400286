"""Our games in OpenSpiel, and policies that pass between the two."""

import pickle
import zlib
from itertools import combinations

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import exploitability as their_exploitability
from open_spiel.python.policy import Policy, UniformRandomPolicy

import kortspel_agents
from helpers import random_moves
from kortspel import KortspelError, minibus, stop_the_bus
from kortspel.cards import NAMES
from kortspel.engine.game import Setup, get_game
from kortspel.facade import core_of
from kortspel.openspiel import as_policy
from kortspel_agents.games.minibus.best_response import BEST_RESPONSE, cards_in_deck

SMALL = {"ranks": 5, "suits": 2}
GAMES = {
    "kortspel_minibus": {},
    "kortspel_stop_the_bus": {"players": 3, "tokens": 1},
    "kortspel_banka_baver": {"players": 3, "max_cards": 60},
}


class Mixed(Policy):
    """Its own random odds for each information state."""

    def __init__(self, game):
        super().__init__(game, [0, 1])

    def action_probabilities(self, state, player_id=None):
        rng = np.random.default_rng(zlib.crc32(state.information_state_string().encode()))
        actions = state.legal_actions()
        return dict(zip(actions, rng.dirichlet([0.5] * len(actions)), strict=True))


def decisions(game, seed):
    state, rng = game.new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        if not state.is_chance_node():
            yield state.clone()
        state.apply_action(int(rng.choice(state.legal_actions())))


@pytest.mark.parametrize("name", GAMES)
def test_random_sim_test(name):
    pyspiel.random_sim_test(pyspiel.load_game(name, GAMES[name]), 2, serialize=True, verbose=False)


@pytest.mark.parametrize("name", GAMES)
def test_a_game_runs_in_rl_environment(name):
    env, rng = (
        rl_environment.Environment(pyspiel.load_game(name, GAMES[name])),
        np.random.default_rng(0),
    )
    env.seed(0)
    step = env.reset()
    while not step.last():
        step = env.step([rng.choice(step.observations["legal_actions"][step.current_player()])])
    assert len(step.rewards) == env.num_players and max(step.rewards) in (0, 1)


@pytest.mark.parametrize("name", GAMES)
def test_a_state_pickles(name):
    state = next(decisions(pyspiel.load_game(name, GAMES[name]), 0))
    assert pickle.loads(pickle.dumps(state)).observation_string(0) == state.observation_string(0)


@pytest.mark.slow
def test_our_best_response_is_openspiels_on_one_table():
    setup, number = Setup.of(get_game("minibus"), 2, SMALL), 57
    table = list(combinations(cards_in_deck(setup), 3))[number]
    game = pyspiel.load_game(
        "kortspel_minibus", SMALL | {"table": " ".join(NAMES[c] for c in table)}
    )
    agent = core_of(
        kortspel_agents.load(Mixed(pyspiel.load_game("kortspel_minibus", SMALL)), "minibus")
    )
    ours = BEST_RESPONSE.at_table(setup, agent, number, 0)
    assert ours > 0.3
    assert ours == pytest.approx(their_exploitability.exploitability(game, Mixed(game)), abs=1e-6)


@pytest.mark.parametrize("encoder", ["features", "compact"])
def test_an_information_state_is_what_the_player_has_seen_no_more_and_no_less(encoder):
    game = pyspiel.load_game("kortspel_minibus", SMALL | {"table": "TC JD AD", "encoder": encoder})
    texts, tensors = {}, {}
    for seed in range(1500):
        for state in decisions(game, seed):
            for player in range(2):
                view = state.view(player)
                seen, text = (
                    (player, view.hand, view.history),
                    state.information_state_string(player),
                )
                tensor = tuple(state.information_state_tensor(player))
                assert texts.setdefault(seen, (text, tensor)) == (text, tensor)
                assert tensors.setdefault(text, seen) == seen == tensors.setdefault(tensor, seen)


@pytest.mark.parametrize(
    ("package", "name"), [(minibus, "minibus"), (stop_the_bus, "stop_the_bus")]
)
def test_a_policy_that_peeks_is_not_shown_the_true_cards(package, name):
    class Peeking:
        def action_probabilities(self, state, player_id=None):
            peeked.append(state.view(1 - state.current_player()).hand)
            return {state.legal_actions()[0]: 1.0}

    env, peeked, truth = package.env(2), [], []
    agent = kortspel_agents.load(Peeking(), name, seed=0)
    for seed in range(100):
        env.reset(seed=seed)
        for view, _ in random_moves(env, seed, limit=1):
            truth.append(env.view(f"player_{1 - view.seat}").hand)
            agent.act(view)
    assert len(peeked) == 100
    assert sum(a == b for a, b in zip(peeked, truth, strict=True)) < 15  # by luck, 1 in 20


def test_our_agent_goes_there_and_back():
    game = pyspiel.load_game("kortspel_minibus")
    ours = kortspel_agents.load("pretrained", "minibus")
    back = kortspel_agents.load(as_policy(ours, game), "minibus")
    for state in (state for seed in range(20) for state in decisions(game, seed)):
        view = state.view(state.current_player())
        assert back.probabilities(view) == pytest.approx(ours.probabilities(view), abs=1e-6)


def test_openspiels_uniform_policy_is_our_random():
    policy = UniformRandomPolicy(pyspiel.load_game("kortspel_minibus", SMALL))
    theirs, ours = (
        kortspel_agents.exploitability("minibus", each, samples=3, workers=1, **SMALL).value
        for each in (policy, "random")
    )
    assert theirs == pytest.approx(ours)


def test_mistakes_are_named():
    class Wrong:
        def action_probabilities(self, state, player_id=None):
            return {0: 0.5}

    with pytest.raises(KortspelError, match="probability 0 to every legal action"):
        kortspel_agents.benchmark("minibus", Wrong(), "random", games=2)
    with pytest.raises(KortspelError, match="kuhn_poker"):
        kortspel_agents.load(UniformRandomPolicy(pyspiel.load_game("kuhn_poker")), "minibus")
    with pytest.raises(KortspelError, match="9 cards"):
        pyspiel.load_game("kortspel_minibus", {"ranks": 3})
    with pytest.raises(KortspelError, match="which recall all"):
        pyspiel.load_game("kortspel_minibus", {"encoder": "table"})
    with pytest.raises(KortspelError, match="not an agent"):
        as_policy("nash", pyspiel.load_game("kortspel_minibus"))


def test_after_a_tie_the_views_agree_with_openspiels_lot():
    game, rng, ties = pyspiel.load_game("kortspel_minibus"), np.random.default_rng(0), 0
    for state in (state for seed in range(150) for state in decisions(game, seed)):
        state.apply_action(int(rng.integers(9, 18)))
        for winner in range(2 * state.is_chance_node()):
            ended = state.child(winner)
            assert ended.returns()[winner] == 1 == -ended.returns()[1 - winner]
            assert ended.view(winner).tokens[ended.view(winner).seat] == 1
            ties += 1
    assert ties > 10


def test_a_policy_brings_its_rules_and_one_for_a_single_table_or_with_a_memory_is_refused():
    policy = UniformRandomPolicy(pyspiel.load_game("kortspel_minibus", SMALL))
    assert kortspel_agents.benchmark("minibus", policy, "random", games=2).rules == SMALL
    policy = UniformRandomPolicy(pyspiel.load_game("kortspel_minibus", {"table": "JC QD AH"}))
    with pytest.raises(KortspelError, match="the table JC"):
        kortspel_agents.load(policy, "minibus")
    agent = kortspel_agents.load("pretrained+search", "banka_baver")
    with pytest.raises(KortspelError, match="has a memory"):
        as_policy(agent, pyspiel.load_game("kortspel_banka_baver"))


@pytest.mark.parametrize(
    ("name", "package"), [("stop_the_bus", stop_the_bus), ("minibus", minibus)]
)
def test_a_tensor_of_bytes_holds_the_encoders_numbers(name, package):
    game = pyspiel.load_game(f"kortspel_{name}", {"encoder": "compact"})
    for state in decisions(game, 0):
        view = state.view(state.current_player())
        assert state.observation_tensor() == package.encoder("compact")(view).tolist()
