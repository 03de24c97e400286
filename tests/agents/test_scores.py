"""Scoring on a suite."""

import json
import warnings
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from helpers import QUICK, ROOT, SCRIPTED, cli, made_up_seeds, quick_toml
from kortspel import KortspelError
from kortspel.engine import chance
from kortspel.engine.game import get_game
from kortspel_agents import benchmark, from_policy, score
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_agents.arena.score.scoring import mean_score
from kortspel_agents.arena.score.seeds import with_trials
from kortspel_agents.arena.score.suite import Suite
from kortspel_train import train
from kortspel_train.run.trainer import deals_for

BUS = "stop_the_bus"
LITTLE = {"fraction": 0.002}


def width(found):
    return found.ci95[1] - found.ci95[0]


def test_a_score_is_the_mean_of_benchmarks_on_its_scale(game):
    suite, bot = Suite("suite-v1", get_game(game)), SCRIPTED[game]
    report = score(game, bot, fraction=0.01)
    for scenario, found in zip(suite.scenarios, report.scenarios, strict=True):
        with warnings.catch_warnings(action="ignore"):
            options = {"games": found.games, "seed": suite.seed(scenario), **found.rules}
            (result,) = benchmark(game, bot, [found.opponents], **options).results
        equal = 1 / found.num_players
        scaled = [(rate - equal) / (1 - equal) for rate in (result.win_rate, *result.ci95)]
        assert (found.win_rate, found.truncated) == (result.win_rate, result.truncated)
        assert [found.score, *found.ci95] == pytest.approx(scaled)
    halves = [[s.score for s in report.scenarios if s.held_out == half] for half in (False, True)]
    assert [report.training.score, report.held_out.score] == pytest.approx(list(map(fmean, halves)))
    assert report.score == pytest.approx(fmean(halves[0] + halves[1]))
    by_name = {scenario.name: scenario.score for scenario in report.scenarios}
    assert report.worst == by_name[report.worst_scenario] == min(by_name.values())


def test_the_suite_has_two_like_halves_that_share_no_opponent(game):
    scenarios = Suite("suite-v1", get_game(game)).scenarios
    halves = [[each for each in scenarios if each.held_out == half] for half in (False, True)]
    training, held_out = ({name for each in half for name in each.opponents} for half in halves)
    assert len(training) == len(held_out) == 6
    assert all(name.startswith("heldout-") for name in held_out)
    shapes = [[(each.num_players, each.deals, each.rules) for each in half] for half in halves]
    assert shapes[0] == shapes[1]


def test_its_deals_are_nobody_elses(game):
    suite = Suite("suite-v1", get_game(game))
    others = [*range(100), *map(deals_for, (chance.TRAINING, chance.SELECTION, chance.REPORTING))]
    seeds = np.array([*map(suite.seed, suite.scenarios), *others])
    deals = chance.derive(seeds[:, None], chance.DEAL, np.arange(4000))
    assert len(np.unique(deals)) == deals.size


def test_it_tells_agents_apart_and_warns_of_nothing(game):
    with warnings.catch_warnings(action="error"):
        low, middle, high = (
            score(game, name, fraction=0.02) for name in ("random", SCRIPTED[game], "pretrained")
        )
    assert low.ci95[1] < middle.ci95[0] < middle.ci95[1] < high.ci95[0]
    assert high.agents["pretrained"].items() > high.opponents["pretrained"].items()
    assert high.met_held_out == ()


def test_several_agents_are_seeds_and_each_keeps_its_own_score():
    names = made_up_seeds(3)
    alone = [score(BUS, name, fraction=0.01) for name in names]
    together = score(BUS, names, fraction=0.01)
    assert together.seeds == tuple(each.seeds[0] for each in alone)
    assert together.scenarios[0].by_seed == tuple(each.scenarios[0].score for each in alone)
    scores = [each.score for each in alone]
    assert together.score == pytest.approx(fmean(scores))
    over_seeds = stats.ttest_1samp(scores, 0).confidence_interval()
    assert together.ci95 == pytest.approx(over_seeds, abs=0.005)


def test_seeds_that_play_alike_are_no_surer_than_one():
    won = np.random.default_rng(0).random((1, 200, 2)) < 0.6
    assert mean_score([won.repeat(2, axis=0)]).ci95 == pytest.approx(mean_score([won]).ci95)


@pytest.mark.parametrize(("agents", "spread"), [(1, 0), (3, 0.02), (3, 0.1), (6, 0.03)])
def test_the_interval_covers_the_truth(agents, spread):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        skill = rng.uniform(-spread, spread, (agents, 1, 1))
        won = [
            rng.random((agents, 150, seats)) < 0.4 + skill + rng.uniform(-0.25, 0.25, (150, 1))
            for seats in (2, 4)
        ]
        low, high = mean_score(won).ci95
        covered += low <= fmean([-0.2, 0.2]) <= high
    assert 925 <= covered <= 980


@pytest.mark.parametrize("agents", [1, 3])
def test_winning_or_losing_every_game_leaves_some_doubt(agents):
    best, worst = (mean_score([np.full((agents, 10, 3), won)]) for won in (True, False))
    assert best.ci95[0] < best.score == best.ci95[1] == 1
    assert worst.ci95[1] > worst.score == worst.ci95[0] == -0.5


def test_a_fraction_is_recorded_and_widens_the_interval():
    few, more = (score(BUS, "greedy", fraction=fraction) for fraction in (0.001, 0.1))
    assert (few.fraction, few.scenarios[0].games, more.scenarios[0].games) == (0.001, 8, 800)
    assert width(few) > 5 * width(more)
    assert few.suite_sha256 == more.suite_sha256


@pytest.fixture
def sweep(here):
    (here / "c.toml").write_text(quick_toml())
    assert cli("sweep", "c.toml", "--seeds", 2, "--out", "sweep").exit_code == 0
    return here / "sweep"


def test_a_sweeps_folder_is_its_finished_runs(sweep):
    runs = [sweep / "trial_000", sweep / "trial_001"]
    assert score(BUS, sweep, **LITTLE) == score(BUS, runs, **LITTLE)
    assert with_trials(["sweep+search:2", "greedy"], get_game(BUS)) == [
        *(f"{run.relative_to(sweep.parent)}+search:2" for run in runs),
        "greedy",
    ]

    state = json.loads((sweep / "sweep.json").read_text())
    state["trials"][0]["score"] = None
    for searching, reason in ((True, "is a search"), (False, "only 1 of its 2 trials")):
        (sweep / "sweep.json").write_text(json.dumps(state | {"searching": searching}))
        with pytest.raises(KortspelError, match=reason):
            score(BUS, sweep)

    state["trials"][1]["score"] = None
    (sweep / "sweep.json").write_text(json.dumps(state))
    with pytest.raises(KortspelError, match="no trial has finished"):
        score(BUS, sweep)


def test_it_takes_a_users_agent_policy_and_network(here, monkeypatch):
    class Lowest:
        def act(self, view):
            return view.legal_actions[0]

    policy = from_policy(lambda observations, masks: masks.argmax(axis=1), BUS)
    first, second = (score(BUS, each, seed=3, **LITTLE) for each in (Lowest(), policy))
    assert first.scenarios == second.scenarios

    monkeypatch.syspath_prepend(ROOT / "examples")
    kind = "own_network_and_loss:Net"
    run = train({"game": BUS, **QUICK, "network": {"kind": kind}}, "run")
    with pytest.raises(KortspelError, match="network="):
        score(BUS, run.folder)
    assert score(BUS, run.folder, network=kind, **LITTLE).agents["run"]["network"] == kind


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"suite": "suite-1"}, "Did you mean 'suite-v1'"),
        ({"suite": None}, "Unknown suite"),
        ({"fraction": 0}, "fraction must be from"),
        ({"fraction": 10}, "fraction must be from"),
        ({"fraction": float("nan")}, "fraction must be from"),
        ({"agent": []}, "number of agents"),
        ({"agent": ["greedy", "counter"]}, "no agent 'counter'"),
        ({"agent": [["greedy"]]}, "is not an agent"),
        ({"workers": -1}, "workers must be"),
    ],
)
def test_a_mistake_is_named_before_any_play(arguments, message):
    with pytest.raises(KortspelError, match=message):
        score(**{"game": BUS, "agent": "greedy", "progress": pytest.fail} | arguments)


def test_what_was_finished_is_kept_but_half_a_suite_has_no_score():
    seeds = made_up_seeds(2)
    whole = score(BUS, seeds[0], **LITTLE)
    games = [scenario.games for scenario in whole.scenarios]

    def stopped_after(enough):
        def progress(played, total):
            if played >= enough:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt) as stop:
            score(BUS, seeds, progress=progress, **LITTLE)
        report = stop.value.partial_report
        assert report.interrupted
        assert ScoreReport.parse(json.loads(json.dumps(report.to_dict())), "here") == report
        return report

    early, late = stopped_after(sum(games[:3])), stopped_after(sum(games) + 1)
    assert (early.score, early.seeds, early.scenarios) == (None, (), whole.scenarios[:3])
    assert (late.score, late.seeds, late.agents) == (whole.score, whole.seeds, whole.agents)


def test_an_agent_that_fails_at_once_leaves_no_report():
    with pytest.raises(KortspelError, match="ZeroDivisionError") as stop:
        score(BUS, from_policy(lambda *_: 1 / 0, BUS))
    assert stop.value.partial_report is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ci95": None}, "incomplete"),
        ({"seeds": []}, "incomplete"),
        ({"scenarios": []}, "scenarios"),
        ({"ci95": "wide"}, "ci95"),
        ({"format_version": 2}, "later Kortspel"),
    ],
)
def test_a_damaged_score_is_refused(change, message):
    with pytest.raises(KortspelError, match=message):
        ScoreReport.parse(score(BUS, "greedy", fraction=0.001).to_dict() | change, "here")
