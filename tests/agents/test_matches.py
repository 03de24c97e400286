"""Matches: what an agent keeps, what it is told, and how the results are counted."""

import pickle

import numpy as np
import pytest

from helpers import SCRIPTED, cli
from kortspel import KortspelError, Record
from kortspel.facade import core_of
from kortspel_agents import benchmark, load, load_report, mixture, score

BUS = "stop_the_bus"


def diarist(diaries, with_reset=True):
    class Diarist:
        def __init__(self):
            self.told, self.resets = [], 0

        def act(self, view):
            return max(view.legal_actions)

        def game_over(self, view, payoff):
            diaries.extend([self] * (not self.told))
            self.told.append((view, payoff))

    if with_reset:
        Diarist.reset = lambda self, seed: setattr(self, "resets", self.resets + 1)
    return Diarist


@pytest.mark.parametrize("game", [BUS, "banka_baver", "minibus"])
@pytest.mark.parametrize("with_reset", [True, False])
@pytest.mark.parametrize("as_object", [True, False])
def test_one_copy_plays_one_match_and_hears_every_result(game, with_reset, as_object):
    kind = diarist(diaries := [], with_reset)
    agent = kind() if as_object else kind
    (result,) = benchmark(game, agent, "random", 2, games=22, match_games=3).results
    assert result.games == 24 and len(diaries) == 8
    assert {(len(each.told), each.resets) for each in diaries} == {(3, 3 * with_reset)}
    won = np.array([[payoff == 1 for _, payoff in each.told] for each in diaries])
    assert result.by_game == pytest.approx(won.mean(axis=0)) and result.wins == won.sum()
    assert all(view.to_act is None for each in diaries for view, _ in each.told)


def test_game_over_shows_the_seats_own_view_and_no_more(tmp_path):
    kind = diarist(diaries := [])
    benchmark(BUS, kind, "greedy", 3, games=12, match_games=2, save_losses=tmp_path / "lost")
    told = [view for each in diaries for view, _ in each.told]
    records = [Record.load(path) for path in (tmp_path / "lost").iterdir()]
    assert len({record.seed for record in records}) == len(records) > 6
    for record in records:
        *_, env = record.replay()
        fair = env.view(f"player_{record.players.index('Diarist')}")
        (view,) = (each for each in told if each == fair and each.history == fair.history)
        assert "show" in {event.kind for event in view.history}
        assert record.seed.to_bytes(8, "little") not in pickle.dumps(view)


def test_no_deal_comes_twice_in_matches():
    seen = []

    class Notes:
        def reset(self):
            self.is_first = True

        def act(self, view):
            seen.extend([(view.hand, view.history[1].cards)] * self.is_first)
            self.is_first = False
            return max(view.legal_actions)

    benchmark(BUS, Notes, ["greedy", "greedy"], 2, games=300, match_games=3)
    assert len(set(seen)) == len(seen) == 600


def test_a_batch_agent_tells_its_matches_apart():
    class Counts:
        def __init__(self):
            self.payoffs = {}

        def act_batch(self, views):
            return views.action_mask.argmax(axis=1)

        def game_over_batch(self, views, payoffs):
            for match, payoff in zip(views.match, payoffs, strict=True):
                self.payoffs.setdefault(match, []).append(payoff)

    for _ in range(2):
        report = benchmark(BUS, own := Counts(), ["greedy", "random"], 2, games=40, match_games=4)
    assert [len(each) for each in own.payoffs.values()] == [4] * 20
    assert np.equal([*own.payoffs.values()], 1).sum() == sum(r.wins for r in report.results)


def test_the_interval_counts_matches():
    """A match is won or lost whole, by the member that is drawn."""
    mixed, reports = mixture(["random", "pretrained"], BUS), []
    for seed in range(40):
        reports += benchmark(BUS, mixed, "greedy", 2, games=1000, match_games=25, seed=seed).results
    truth = np.mean([each.win_rate for each in reports])
    assert sum(each.ci95[0] < truth < each.ci95[1] for each in reports) >= 35
    assert np.mean([each.ci95[1] - each.ci95[0] for each in reports]) > 0.15


def test_the_search_keeps_its_evidence_through_a_match(game, monkeypatch):
    agent, priors = load("pretrained-v1+search:2", game), []
    search = core_of(agent).search
    original = search.log_priors

    def log_priors(views, seats):
        found = original(views, seats)
        priors.extend(zip(views.games, found[np.arange(len(views)), 1 - views.seats], strict=True))
        return found

    monkeypatch.setattr(search, "log_priors", log_priors)
    rules = {"max_cards": 60} if game == "banka_baver" else {}
    benchmark(game, agent, SCRIPTED[game], 2, games=8, match_games=2, **rules)
    leads = [[own[1] - own[0] for number, own in priors if number == n] for n in (1, 2)]
    assert set(leads[0]) == {0} and np.mean(leads[1]) > 1


def test_a_score_over_matches_is_never_compared_with_one_over_games(here):
    quick = "score", BUS, "greedy", "--fraction", 0.001, "--json"
    assert "matches of 4" in cli(*quick, "matches.json", "--match-games", 4).stdout
    cli(*quick, "games.json")
    report = load_report("matches.json")
    assert report == score(BUS, "greedy", fraction=0.001, match_games=4)
    assert np.mean(report.by_game) == pytest.approx(report.score) and len(report.by_game) == 4
    for others in ("games.json", "--baselines"):
        refused = cli("report", "matches.json", others)
        assert refused.exit_code and "match_games=4" in refused.stderr


def test_the_report_shows_each_game_and_every_seat():
    arguments = "--table", "random", "--table", "greedy", "--games", 60, "--match-games", 2
    shown = cli("benchmark", BUS, "greedy", *arguments).stdout
    assert "By game" in shown and "Every seat's wins" in shown
    (result,) = benchmark(BUS, "greedy", [["random", "pretrained"]], games=300).results
    assert result.wins + sum(result.opponent_wins) == 300
    assert result.opponent_wins[0] < 10 < 100 < result.opponent_wins[1]


@pytest.mark.parametrize("length", [0, -1, 2.5, "3", True, 1001])
def test_a_bad_length_is_refused(length):
    for measure in (benchmark, score):
        with pytest.raises(KortspelError, match="match_games"):
            measure(BUS, "greedy", match_games=length)
