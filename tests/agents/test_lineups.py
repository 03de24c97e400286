"""Benchmarks against tables of different opponents."""

import json
import shlex
from collections import Counter

import pytest

from helpers import SCRIPTED, cli
from kortspel import KortspelError, Record
from kortspel_agents import benchmark, from_policy, load_report

BUS = "stop_the_bus"


def test_a_lineup_of_one_kind_plays_the_games_of_its_copies(game):
    copies, lineup = benchmark(game, SCRIPTED[game], ["random", ["random"] * 3], games=400).results
    assert (lineup.opponent, lineup.lineup) == ("random, random, random", ("random",) * 3)
    assert (lineup.by_seat, lineup.lengths) == (copies.by_seat, copies.lengths)


def test_the_whole_lineup_turns_with_the_agent_through_every_seat(tmp_path):
    seats_taken = Counter()

    class Watcher:
        name = "watcher"

        def act(self, view):
            seats_taken[view.seat] += 1
            return view.legal_actions[-1]

    lineup = ["greedy", Watcher(), "pretrained"]
    (result,) = benchmark(BUS, "random", [lineup], games=16, save_losses=tmp_path).results
    records = [Record.load(path) for path in tmp_path.iterdir()]
    assert len(records) == result.games - result.wins
    assert set(seats_taken) == {0, 1, 2, 3}
    for record in records:
        seat = record.players.index("random")
        assert record.players[seat:] + record.players[:seat] == ("random", *result.lineup)
    assert result.lineup == ("greedy", "watcher", "pretrained")
    assert len({record.seed for record in records}) == len(records)


def test_a_mixed_table_is_harder_than_its_weakest_and_easier_than_its_strongest():
    against = ["random", ["random", "greedy"], "greedy"]
    report = benchmark(BUS, "greedy", against, games=3000)
    easy, mixed, hard = (result.ci95 for result in report.results)
    assert report.num_players == 3
    assert hard[1] < mixed[0] < mixed[1] < easy[0]
    assert report == benchmark(BUS, "greedy", against, 3, games=3000, workers=2)


def test_different_agents_of_one_name_are_kept_apart():
    first, second = (from_policy(lambda _, masks: masks.argmax(1), BUS) for _ in range(2))
    report = benchmark(BUS, "greedy", [[first, second, first], second], games=4)
    assert [r.opponent for r in report.results] == ["policy (2), policy, policy (2)", "policy"]
    assert set(report.agents) == {"policy", "policy (2)", "greedy"}


@pytest.mark.parametrize(
    ("against", "players", "message"),
    [
        ([["greedy", "random"]], [4], "make 3 players, not 4"),
        ([["greedy"], ["greedy", "random"]], [], "has 1 opponents and another 2"),
        ([[]], [], "1 to 15 opponents, not 0"),
        ([["random"] * 16], [], "1 to 15 opponents, not 16"),
        ([[["greedy"]]], [], "is not an agent"),
    ],
)
def test_a_lineup_that_does_not_fit_is_refused(against, players, message):
    with pytest.raises(KortspelError, match=message):
        benchmark(BUS, "greedy", against, *players)


def test_the_table_flag_sets_the_number_of_players_and_its_report_repeats(here):
    line = f"benchmark {BUS} greedy --table random --table pretrained --against random --games 30"
    shown = cli(*line.split(), "--json", "a.json", "--html", "a.html", "--csv", "a.csv").stdout
    report = load_report(here / "a.json")
    assert report == benchmark(BUS, "greedy", ["random", ["random", "pretrained"]], games=30)
    for text in (shown, (here / "a.html").read_text(), (here / "a.csv").read_text()):
        assert "random, pretrained" in text

    cli(*shlex.split(report.command)[1:], "--json", "b.json")
    assert json.loads((here / "b.json").read_text()) == json.loads((here / "a.json").read_text())
    assert "make 3 players, not 4" in cli(*line.split(), "--players", 4).stderr
