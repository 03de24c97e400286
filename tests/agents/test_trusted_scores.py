"""A score leaks no cards, says what it is a score of, and is not believed once it is edited."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from helpers import QUICK, ROOT, cli, holds_all_of
from kortspel import KortspelError, Record, stop_the_bus
from kortspel.facade import core_of
from kortspel_agents import benchmark, from_policy, load, load_report, score
from kortspel_agents.arena.score.suite import track_of
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import Training
from kortspel_train import train

BUS = "stop_the_bus"


@pytest.fixture
def dealt(monkeypatch):
    """The seed of every game that is played."""
    from kortspel.engine.tables import Tables

    seeds, seed_each = [], Tables.seed_each
    monkeypatch.setattr(
        Tables,
        "seed_each",
        lambda tables, own: seeds.extend(own.tolist()) or seed_each(tables, own),
    )
    return seeds


class OnViews:
    calls = 0

    def act(self, view):
        self.calls += 1
        return view.legal_actions[0] if view.stopper is not None else 9


class OnBatches:
    def reset(self, seed):
        self.rng = np.random.default_rng(seed)

    def act_batch(self, views):
        return (views.action_mask * (1 + self.rng.random(views.action_mask.shape))).argmax(axis=1)


def last_legal(observations, masks):
    return masks.cumsum(axis=1).argmax(axis=1)


@cache
def greedys_score():
    return json.dumps(score(BUS, "greedy", fraction=0.002).to_dict())


@pytest.mark.parametrize("make", [OnViews, OnBatches, lambda: from_policy(last_legal, BUS)])
def test_a_users_code_meets_no_deal_twice_in_any_seat_scenario_or_seed(make, dealt):
    agent, other = make(), make()
    other.mark = "another seed"
    if hasattr(other, "probabilities"):
        other = from_policy(lambda *given: last_legal(*given), BUS)
    report = score(BUS, [agent, other], fraction=0.002)
    assert len(set(dealt)) == len(dealt) == 2 * sum(each.games for each in report.scenarios)
    assert report.fresh_deals and report.track is None
    assert getattr(agent, "calls", 1)  # it was not copied


def test_checkpoints_and_built_in_agents_play_each_deal_from_every_seat(dealt):
    report = score(BUS, "pretrained", fraction=0.002)
    assert len(set(dealt)) == sum(each.games // each.num_players for each in report.scenarios)
    assert report.fresh_deals is False


def test_a_checkpoint_with_an_own_encoder_gets_fresh_deals(here):
    class Encoder:
        space = stop_the_bus.encoder().space

        def __call__(self, view):
            return self.space.low

    env = {"encoder": Encoder(), "num_players": 2}
    run = train(QUICK | {"game": BUS, "steps": 256, "env": env}, "run")
    assert score(BUS, run, fraction=0.001).fresh_deals


def test_a_benchmark_deals_afresh_if_asked_and_says_so(dealt, here):
    against = ["greedy", "random"]
    report = benchmark(BUS, "random", against, 3, games=90, fresh_deals=True, save_losses="lost")
    assert len(set(dealt[:90] + dealt[-90:])) > 90 and report.fresh_deals
    dealt.clear()
    assert benchmark(BUS, "random", against, 3, games=90, fresh_deals=True) == report
    assert len(set(dealt)) == 180
    *_, env = Record.load("lost/opponent1-loss20.json").replay()
    assert env.result.winner != Record.load("lost/opponent1-loss20.json").players.index("random")
    result = cli("benchmark", BUS, "greedy", "--games", 8, "--fresh-deals", "--html", "b.html")
    assert "a new deal for every game" in " ".join(result.stdout.split())
    assert "--fresh-deals" in (here / "b.html").read_text("utf-8")


def test_saving_losses_changes_no_result(here):
    def results(**options):
        return benchmark(BUS, OnBatches(), "random", 2, games=400, **options).results

    assert results() == results(save_losses="lost")


def test_a_score_counts_the_steps_of_every_ancestor(here):
    config = QUICK | {"game": BUS, "steps": 256}
    child = train(config | {"init_from": "pretrained"}, "child")
    train(config | {"init_from": "child"}, "grandchild")
    train("grandchild", resume=True, overrides={"steps": 512})
    report = score(BUS, "grandchild", fraction=0.001)
    facts, first = report.agents["grandchild"], core_of(load("pretrained", BUS)).checkpoint
    assert [each["name"] for each in facts["ancestry"]] == ["child", "pretrained"]
    assert facts["ancestry"][1]["weights_sha256"] == first.digest()
    assert facts["total_steps"] == first.steps + child.steps + facts["steps"]
    assert report.track is None and report.to_dict()["track"] is None


def test_a_checkpoint_that_does_not_record_its_ancestry_claims_no_track():
    stored = ROOT / "tests/promises/v1/stop_the_bus.safetensors"
    report = score(BUS, stored, fraction=0.001)
    assert report.agents[str(stored)]["total_steps"] is report.track is None


@pytest.mark.parametrize(
    ("name", "steps", "track"),
    [
        ("pretrained", 4_016_383, "features"),
        ("pretrained", 4_016_384, None),
        ("pretrained-v1", 1, "features"),
        ("stop_the_bus-cards", 4_000_000, "bare cards"),
        ("stop_the_bus-recurrent", 24_000_000, "memory"),
    ],
)
def test_a_track_follows_from_the_encoder_and_the_steps(name, steps, track):
    path = ROOT / f"tests/promises/networks/{name}.safetensors"
    checkpoint = core_of(load(path if path.exists() else name, BUS)).checkpoint
    checkpoint = replace(checkpoint, steps=steps, training=Training(last_rollout=16_384))
    assert track_of(Trained(checkpoint, name)) == track


def test_search_is_on_no_track_and_a_policy_names_its_encoder(bus_run):
    assert track_of(core_of(load(bus_run, BUS))) == "features"
    assert track_of(core_of(load(f"{bus_run.folder}+search", BUS))) is None
    report = score(BUS, from_policy(last_legal, BUS, "cards-v1"), fraction=0.001)
    assert report.agents["policy"]["encoder"] == "cards-v1"


@pytest.mark.parametrize(
    ("agents", "respect"),
    [
        (["pretrained", "pretrained-v1"], "encoder"),
        (["pretrained", "train-novice"], "steps"),
        (["greedy", "random"], "kind"),
        ([OnViews(), OnBatches()], "kind"),
    ],
)
def test_unlike_agents_are_not_pooled(agents, respect):
    with pytest.raises(KortspelError, match=f"differ in their .*{respect}"):
        score(BUS, agents, fraction=0.001)


def test_seeds_of_one_config_are_alike_and_those_of_two_are_not(bus_run, here, recwarn):
    config = QUICK | {"game": BUS}
    assert not score(BUS, [bus_run, train(config, "a", seed=1)], fraction=0.001).differences
    assert not recwarn
    other = train(config, "b", seed=1, overrides={"ppo.gamma": 0.5})
    with pytest.raises(KortspelError, match="differ in their training config,"):
        score(BUS, [bus_run, other], fraction=0.001)


EDITS = {
    "score": lambda stored: stored.update(score=0.9),
    "worst": lambda stored: stored.update(worst=stored["score"]),
    "interval": lambda stored: stored.update(ci95=[0.8, 0.9]),
    "half": lambda stored: stored["held_out"].update(score=0.5, ci95=[0, 1]),
    "seed": lambda stored: stored["seeds"][0].update(training=0.5),
    "win rate": lambda stored: stored["scenarios"][0].update(win_rate=1),
    "opponent": lambda stored: stored["scenarios"][0].update(opponents=["random"]),
    "fraction": lambda stored: stored.update(fraction=1),
    "track": lambda stored: stored.update(track="memory"),
    "one lost": lambda stored: stored["scenarios"].pop(0),
    "one twice": lambda stored: stored["scenarios"].append(stored["scenarios"][0]),
    "another agent": lambda stored: stored["agents"].update(other={}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_score_is_worked_out_again_or_refused(edit, here):
    stored = json.loads(greedys_score())
    (here / "score.json").write_text(json.dumps(stored))
    assert load_report("score.json").score == stored["score"]
    EDITS[edit](stored)
    (here / "score.json").write_text(json.dumps(stored))
    if edit in ("score", "worst", "seed", "track"):
        assert holds_all_of(load_report("score.json").to_dict(), json.loads(greedys_score()))
        return
    with pytest.raises(KortspelError, match=r"outside its interval|not those of|incomplete"):
        load_report("score.json")
