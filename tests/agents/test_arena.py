import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import beta

from helpers import SCRIPTED
from kortspel import KortspelError, Record
from kortspel_agents import benchmark, load, tournament
from kortspel_agents.arena.statistics import ELO_PER_LOGIT, fit_ratings, win_interval
from kortspel_agents.arena.tournament import rate


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.slow
def test_the_interval_covers_an_equals_share_about_95_times_in_100(game, players):
    results = (
        benchmark(game, "random", "random", players, games=400, seed=s).results[0]
        for s in range(200)
    )
    assert 182 <= sum(low <= 1 / players <= high for low, high in (r.ci95 for r in results)) <= 198


def test_an_agent_wins_its_share_of_copies_from_every_seat(game):
    result = benchmark(game, SCRIPTED[game], SCRIPTED[game], 3, games=9000).results[0]
    assert result.by_seat == pytest.approx([1 / 3] * 3, abs=0.03)
    assert result.win_rate == pytest.approx(1 / 3, abs=0.001)


def test_a_clean_sweep_is_not_certain():
    low, high = win_interval(np.array([0, 0, 50]))
    assert (low, high) == (pytest.approx(0.925, abs=0.005), 1)


def test_games_are_whole_deals_and_truncation_is_no_win():
    result = benchmark("banka_baver", "counter", "random", 3, games=10, max_cards=2).results[0]
    assert (result.games, result.truncated, result.win_rate) == (12, 12, 0)


def test_results_do_not_depend_on_the_batch_size(game):
    small = load("random", game)
    small.tables_at_once = 12
    first, second = (benchmark(game, agent, games=200, seed=3) for agent in ("random", small))
    assert first == second != benchmark(game, "random", games=200, seed=4)


def test_lost_games_are_saved_and_change_no_result(game, tmp_path):
    report = benchmark(game, "random", SCRIPTED[game], 2, games=60, save_losses=tmp_path)
    assert report == benchmark(game, "random", SCRIPTED[game], 2, games=60)
    records = [Record.load(path) for path in tmp_path.iterdir()]
    assert len(records) == 20
    for record in records:
        *_, env = record.replay()
        assert record.players[env.result.winner] == SCRIPTED[game]
    with pytest.raises(KortspelError, match="is taken"):
        benchmark(game, "random", save_losses=tmp_path)


@pytest.mark.parametrize("seats", [2, 5])
def test_ratings_recover_known_strengths(seats):
    elo, rng = np.array([300, 0, 0, -300]), np.random.default_rng(1)
    strength = np.exp(elo / ELO_PER_LOGIT)[:, None]
    chance = strength / (strength + (seats - 1) * strength.T)
    covered = []
    for _ in range(40):
        wins = rng.binomial(40, chance, (100, 4, 4)) * (1 - np.eye(4))
        ratings = rate(list("abcd"), wins, (40 - wins) * (1 - np.eye(4)), seats, 0)
        by_name = sorted(ratings, key=lambda rating: rating.agent)
        assert [rating.elo for rating in by_name] == pytest.approx(elo, abs=15)
        covered += [r.ci95[0] <= true <= r.ci95[1] for r, true in zip(by_name, elo, strict=True)]
    assert 0.88 < np.mean(covered) < 0.995


def test_an_agent_that_wins_every_game_has_a_finite_rating():
    wins = np.triu(np.full((3, 3), 1e6), 1)
    ratings = fit_ratings(wins, wins.T, 2)
    assert 3000 > ratings[0] > 1000
    assert ratings[1:] == pytest.approx([0, -ratings[0]], abs=1e-3)


@pytest.mark.parametrize("won", [0, 40])
def test_one_sided_games_or_none_leave_doubt_as_jeffreys_interval_does(won):
    wins, losses = np.zeros((2, 20, 2, 2))
    wins[:, 0, 1] = won / 20
    ratings = rate(["a", "b"], wins, losses, 2, 0)
    jeffreys = logit(beta(won + 0.5, 0.5).ppf([0.025, 0.975])) * ELO_PER_LOGIT / 2
    assert ratings[0].ci95 == pytest.approx(jeffreys, rel=0.15)


@pytest.mark.parametrize("players", [2, 3])
def test_a_tournaments_cells_are_benchmarks_on_shared_deals(players):
    agents = ["reflex", "counter", "counter"]
    report = tournament("banka_baver", agents, players, games=300)
    cells = {(result.agent, result.opponent): result for result in report.results}
    assert len(cells) == 6
    alone = benchmark("banka_baver", "counter", "reflex", players, games=300)
    assert cells["counter", "reflex"] == alone.results[0]
    assert report.ratings[-1].agent == "reflex"
    assert report.too_close == (("counter", "counter (2)"),)


def test_a_runs_snapshots_enter_a_tournament(bus_run):
    report = tournament("stop_the_bus", [bus_run.folder / "snapshots", "greedy"], 2, games=100)
    assert (len(report.ratings), report.ratings[0].agent) == (3, "greedy")
