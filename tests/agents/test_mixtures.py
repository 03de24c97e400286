"""Agents that state their probabilities, and mixtures of agents."""

from collections import Counter

import gymnasium
import numpy as np
import pytest

import kortspel_train
from helpers import IDS, QUICK, view_of
from kortspel import KortspelError, stop_the_bus
from kortspel_agents import benchmark, exploit, exploitability, from_policy, load, mixture, score

BUS, MINI, SMALL = "stop_the_bus", "minibus", {"ranks": 5, "suits": 2}


class Behind:
    def __init__(self, name):
        self.agent = load(name, MINI)

    def probabilities_batch(self, views):
        return 7 * self.agent.probabilities(views) + 1 - views.action_mask


class Uniform:
    def probabilities(self, view):
        return [1] * 19


class Slot:
    """It always gives this slot of its hand, and notes where it has sat."""

    def __init__(self, slot, seen):
        self.slot, self.seen = slot, seen

    def act_batch(self, views):
        self.seen.update(zip(views.match.tolist(), views.seat.tolist(), strict=True))
        return np.where(views.action_mask[:, 9], 9, 0) + 3 * self.slot


def exact(agent):
    return exploitability(MINI, agent, workers=1, **SMALL).value


def test_stated_probabilities_give_the_exact_figure():
    assert exact(Behind("nash")) == pytest.approx(exact("nash"), abs=1e-9)
    function = from_policy(lambda observations, masks: np.ones(masks.shape), MINI)
    assert exact(function) == pytest.approx(exact("random"))


def test_a_move_is_sampled_from_the_legal_probabilities():
    class Skewed:
        def probabilities(self, view):
            return np.array([3, 1] + [0] * 17)

    env, agent = stop_the_bus.env(2), load(Skewed, BUS, seed=0)
    env.reset(seed=0)
    view = view_of(env)
    assert agent.probabilities(view)[:3].tolist() == [0.75, 0.25, 0]
    assert np.mean([agent.act(view) for _ in range(1000)]) == pytest.approx(0.25, abs=0.04)
    best = load(Skewed, BUS, deterministic=True)
    assert {best.act(view) for _ in range(50)} == {0}
    rate = benchmark(BUS, Uniform, "random", 2, games=600).results[0].win_rate
    assert rate == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ([np.nan] * 19, "NaN"),
        ([0] * 19, "probability 0 to every legal action"),
        ([-1] + [1] * 18, "negative"),
        ([1] * 18, "shape|whole numbers"),
    ],
)
def test_bad_probabilities_are_refused(row, said):
    one = type("One", (), {"probabilities": lambda self, view: row})
    many = type("Many", (), {"probabilities_batch": lambda self, views: [row] * len(views)})
    for agent in (one, many, from_policy(lambda observations, masks: [row] * len(masks), BUS)):
        with pytest.raises(KortspelError, match=said):
            benchmark(BUS, agent, "greedy", 2, games=4)


@pytest.mark.parametrize(
    ("agents", "weights", "said"),
    [
        (["greedy", "random"], [1], "2 entries"),
        (["greedy", "random"], [1, -1], "Each weight"),
        (["greedy", "random"], [1, np.nan], "Each weight"),
        (["greedy", "random"], [1, np.inf], "Each weight"),
        (["greedy", "random"], [0, 0], "above 0"),
        ([], None, "above 0"),
        ("greedy", None, "must be a list"),
        ([load("greedy", BUS)], None, "plays Stop the Bus, not Minibus"),
    ],
)
def test_a_bad_mixture_is_refused(agents, weights, said):
    with pytest.raises(KortspelError, match=said):
        mixture(agents, MINI, weights)


@pytest.mark.parametrize("match_games", [1, 3])
def test_a_seat_keeps_its_member_and_draws_it_by_weight(match_games):
    first, second = set(), set()
    mixed = mixture([Slot(0, first), Slot(1, second)], BUS, [1, 3])
    benchmark(BUS, "greedy", mixed, 3, games=600 * match_games, match_games=match_games)
    assert not first & second and len(first | second) == 1200
    assert len(first) / 1200 == pytest.approx(0.25, abs=0.04)
    assert {match for match, _ in first} & {match for match, _ in second}


def test_act_keeps_a_member_for_a_game():
    mixed = load(mixture([Slot(0, set()), Slot(1, set())], BUS, [1, 3]), seed=0)
    env, slots = stop_the_bus.env(2), Counter()
    for seed in range(100):
        env.reset(seed=seed)
        played = set()
        while not env.result:
            action = mixed.act(view := view_of(env))
            played.add((view.seat, action % 9 // 3))
            env.step(action)
        assert len(played) == 2
        slots.update(slot for _, slot in played)
    assert slots[0] / 200 == pytest.approx(0.25, abs=0.08)


def test_a_mixture_is_an_agent_everywhere(tmp_path):
    mixed = mixture(["greedy"] * 100 + ["random"], BUS)
    assert mixed.name == "mixture of greedy and random"
    env = gymnasium.make(IDS[BUS], opponents=mixed)
    env.reset(seed=0)
    assert len(env.unwrapped._core.lineup.agents) == 2
    assert score(BUS, mixed, fraction=0.001).track is None
    assert exploit(BUS, mixed, games=4, budget=2, workers=1).exploit_method == "search"
    config = {"game": BUS, **QUICK, "opponents": {"fixed": [mixed]}}
    assert mixed.name in [each.opponent for each in kortspel_train.train(config, tmp_path).results]


def test_a_mixture_tells_of_a_held_out_member():
    from kortspel.engine.game import get_game
    from kortspel_agents.description import agents_of

    name = next(each for each in agents_of(get_game(BUS)).population if "heldout" in each)
    with pytest.warns(UserWarning, match=name):
        gymnasium.make(IDS[BUS], opponents=mixture(["greedy", name], BUS))


@pytest.mark.slow
def test_a_mixture_plays_alike_on_workers():
    mixed = mixture(["greedy", "pretrained", "random"], BUS)
    here, shared = (benchmark(BUS, mixed, mixed, 2, games=500, workers=n) for n in (1, 2))
    assert here == shared


@pytest.mark.slow
def test_a_mixtures_exact_figure_is_that_of_openspiels_aggregated_policy():
    import pyspiel
    from open_spiel.python.algorithms import exploitability as theirs
    from open_spiel.python.algorithms.policy_aggregator import PolicyAggregator

    from kortspel.cards import NAMES
    from kortspel.engine.game import Setup, get_game
    from kortspel.facade import core_of
    from kortspel.openspiel import as_policy
    from kortspel_agents.games.minibus.best_response import BEST_RESPONSE, cards_in_deck

    class Waits:
        def probabilities_batch(self, views):
            return np.tile(np.arange(19.0, 0, -1) ** 6, (len(views), 1))

    names, weights = [Waits(), "random", "greedy"], [0.5, 0.3, 0.2]
    setup = Setup.of(get_game(MINI), 2, SMALL)
    ours = BEST_RESPONSE.at_table(setup, core_of(mixture(names, MINI, weights)), 0, 0)
    table = " ".join(NAMES[card] for card in cards_in_deck(setup)[:3])
    game = pyspiel.load_game("kortspel_minibus", SMALL | {"table": table})
    members = [as_policy(load(each, MINI), game) for each in names]
    joined = PolicyAggregator(game).aggregate([0, 1], [members] * 2, [weights] * 2)
    assert ours == pytest.approx(theirs.exploitability(game, joined), abs=1e-6)
