"""A user's code never meets a deal twice."""

from collections import Counter
from typing import ClassVar

import numpy as np
import pytest
from torch import nn

from helpers import QUICK, cli
from kortspel import stop_the_bus
from kortspel_agents import benchmark, from_policy, load, load_report, score, tournament
from kortspel_agents.arena import pairing
from kortspel_agents.arena.exploit import exploit
from kortspel_train import save, train

BUS = "stop_the_bus"


class Stops:
    def act(self, view):
        return max(view.legal_actions)


class Notes(Stops):
    def __init__(self):
        self.hands = []

    def act(self, view):
        self.hands.append(view.hand)
        return super().act(view)


class Net(nn.Module):
    def __init__(self, space, actions):
        super().__init__()
        self.layer = nn.Linear(space.shape[0], actions + 1)

    def forward(self, observations):
        both = self.layer(observations)
        return both[:, 1:], both[:, 0]


class Encoder:
    space = stop_the_bus.encoder().space

    def __call__(self, view):
        return stop_the_bus.encoder()(view)


@pytest.fixture
def dealt(monkeypatch):
    """How often each game's seed was dealt at a table with a user's code."""
    times, seeds_of = Counter(), pairing.Pairing.seeds

    def counting(self, deals):
        seeds = seeds_of(self, deals)
        ours = ("greedy", "random", "agent", "pretrained", "exploiter")
        if not all(each.name.startswith(ours) for each in self.agents):
            times.update(seeds.ravel().tolist())
        return seeds

    monkeypatch.setattr(pairing.Pairing, "seeds", counting)
    return times


@pytest.fixture(params=["object", "function", "network", "encoder"])
def own(request, here):
    if request.param == "object":
        return Stops()
    if request.param == "function":
        return from_policy(lambda _, masks: 18 - masks[:, ::-1].argmax(axis=1), BUS)
    if request.param == "network":
        save(Net(Encoder.space, 19), "own.safetensors", BUS)
        return load("own.safetensors", BUS, network=Net)
    config = {"game": BUS, **QUICK, "env": {"num_players": 2, "encoder": Encoder}}
    return train(config, "run").agent


def test_no_command_deals_it_a_game_twice_in_any_seat(own, dealt):
    small = {"games": 12, "tokens": 1}
    for measure in (
        lambda: benchmark(BUS, own, ["greedy", "pretrained"], 2, **small),
        lambda: benchmark(BUS, "greedy", [own, ["pretrained", own]], **small),
        lambda: tournament(BUS, ["greedy", own, "pretrained"], 3, **small),
        lambda: exploit(BUS, own, tokens=1, budget=2, games=4, workers=1),
    ):
        dealt.clear()
        assert measure().fresh_deals
        assert set(dealt.values()) == {1}


def test_two_scores_share_no_deal_and_the_recorded_seed_repeats_one(dealt, here):
    first, second = (score(BUS, Stops, fraction=0.001) for _ in range(2))
    assert first.seed != second.seed and set(dealt.values()) == {1}
    assert score(BUS, Stops, fraction=0.001, seed=first.seed) == first
    (here / "mine.py").write_text("class Stops:\n act = lambda _, view: max(view.legal_actions)")
    cli("score", BUS, "mine:Stops", "--fraction", 0.001, "--seed", first.seed, "--json", "a.json")
    assert load_report("a.json").scenarios == first.scenarios


def test_a_runs_evaluations_share_no_deal_if_an_opponent_is_users_code(dealt, here):
    evaluation = {"times": 2, "games": 12, "against": [Stops()], "num_players": [2, 3]}
    train({"game": BUS, **QUICK, "evaluation": evaluation}, "run")
    assert list(dealt.values()) == [1] * 4 * 2 * 12


def test_an_object_that_took_notes_gets_new_deals_and_one_that_did_not_repeats():
    notes, stops = Notes(), Stops()
    assert [benchmark(BUS, stops, "greedy", games=8).seed for _ in range(2)] == [0, 0]
    seeds = [benchmark(BUS, notes, "greedy", games=8).seed for _ in range(3)]
    assert seeds[0] == 0 and len(set(seeds)) == 3
    assert benchmark(BUS, notes, "greedy", games=8, seed=0).seed == 0


def test_our_own_agents_keep_their_deals_beside_a_users():
    alone = tournament(BUS, ["greedy", "pretrained"], 2, games=200)
    beside = tournament(BUS, ["greedy", "pretrained", Stops], 2, games=200)
    assert set(alone.results) < set(beside.results) and not alone.fresh_deals
    ours = [score(BUS, "greedy", fraction=0.001, seed=seed) for seed in (None, 5)]
    assert ours[0] == ours[1] and ours[0].seed is None


def test_intervals_and_tests_hold_on_fresh_deals():
    rng = np.random.default_rng(0)

    def random(_, masks):
        return (rng.random(masks.shape) * masks).argmax(axis=1)

    equals = [from_policy(random, "minibus", "compact"), "random", "random"]
    reports = [tournament("minibus", equals, games=200, seed=seed) for seed in range(100)]
    assert 88 <= sum(r.results[0].ci95[0] <= 0.5 <= r.results[0].ci95[1] for r in reports) <= 99
    assert sum(any(pair.differ for pair in r.comparisons) for r in reports) <= 10


def test_notes_in_a_class_get_new_deals_too():
    class Shared:
        notes: ClassVar = []

        def act(self, view):
            self.notes.append(view.hand)
            return max(view.legal_actions)

    assert len({benchmark(BUS, Shared, "greedy", games=8).seed for _ in range(3)}) == 3
    assert {benchmark(BUS, Stops, "greedy", games=8).seed for _ in range(3)} == {0}
