"""The defaults are what people expect."""

import pytest

from helpers import cli
from kortspel_agents import load_report
from kortspel_app.table import room, server
from kortspel_train.config.resolving import load_config

BUS, TRAINS = "stop_the_bus", "--steps 32 --set num_envs=2 --set evaluation={times=1,games=2}"


@pytest.mark.parametrize(
    ("words", "method"),
    [
        ("minibus greedy", "exact"),
        ("minibus greedy --workers 1", "exact"),
        ("minibus greedy --budget 2", "search"),
        (f"minibus greedy {TRAINS}", "ppo"),
        (f"{BUS} greedy", "search"),
        (f"{BUS} greedy --start pretrained", "search"),
        (f"{BUS} greedy --start pretrained {TRAINS}", "ppo"),
    ],
)
def test_exploit_takes_the_best_method_that_has_the_options_given(words, method, here):
    assert cli("exploit", *words.split(), "--games", 2, "--json", "r.json").exit_code == 0
    assert getattr(load_report("r.json"), "exploit_method", "exact") == method


@pytest.mark.parametrize(
    ("game", "given", "shares"),
    [
        (BUS, {}, (0.7, 0.3, 0)),
        (BUS, {"current_share": 1}, (0, 1, 0)),
        (BUS, {"fixed_share": 0.25}, (0.25, 0.75, 0)),
        (BUS, {"past_share": 0.5}, (0.35, 0.15, 0.5)),
        (BUS, {"fixed_share": 0.5, "current_share": 0.3}, (0.5, 0.3, 0.2)),
        (BUS, {"fixed_share": 3, "current_share": 1}, (3, 1, 0)),
        (BUS, {"fixed_share": 0.1, "current_share": 0.1, "past_share": 0.1}, (0.1, 0.1, 0.1)),
        ("minibus", {"past_share": 0.25}, (0, 0.75, 0.25)),
        ("minibus", {"fixed": "random", "fixed_share": 0.25}, (0.25, 0.75, 0)),
    ],
)
def test_given_shares_are_kept_and_the_others_divide_the_rest(game, given, shares):
    overrides = {f"opponents.{key}": value for key, value in given.items()}
    for resolved in (load_config({"game": game, "opponents": given}), load_config(game, overrides)):
        found = resolved.config.opponents
        assert (found.fixed_share, found.current_share, found.past_share) == shares


@pytest.mark.parametrize(
    ("game", "best"), [(BUS, "pretrained-v2"), ("banka_baver", "pretrained-v1")]
)
def test_play_seats_the_strongest_agent(game, best, monkeypatch):
    seated = []
    monkeypatch.setattr(server, "serve", lambda *_: None)
    monkeypatch.setattr(room.Room, "seat_own", lambda _, setup, names, code: seated.extend(names))
    assert cli("play", game, "--no-browser").exit_code == 0
    assert seated == [best]
