"""A reader of the text alone can play, and knows what the view knows."""

import re

import pytest

import kortspel
from helpers import random_moves, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.cards import pretty

GAMES = [
    ("stop_the_bus", {"num_players": 3}),
    ("stop_the_bus", {"num_players": 2, "stand_pat": True, "max_turns": 1}),
    ("banka_baver", {"num_players": 3}),
    ("banka_baver", {"num_players": 8, "early_rate": 0.5, "early_penalty": "card"}),
    ("minibus", {}),
]


@pytest.mark.parametrize(("game", "options"), GAMES)
def test_each_legal_action_has_its_own_name_and_each_view_its_own_text(game, options):
    env, met = getattr(kortspel, game).env(**options), {}
    for seed in range(6):
        env.reset(seed % 3)
        for view, _ in random_moves(env, seed, limit=150):
            names, text = view.action_names(), view.describe()
            assert tuple(names) == tuple(view.legal_actions)
            assert len(set(names.values())) == len(names)
            assert met.setdefault(text, (view, view.events)) == (view, view.events)
            assert all(
                pretty(card) in text for event in view.events for card in event.cards if card
            )
        for agent in env.possible_agents:  # also for those who are out, and at the end
            assert f"you are player {agent[-1]}" in env.view(agent).describe()


def test_a_swaps_name_says_what_it_does():
    env = stop_the_bus.env(2)
    env.reset(0)
    for view, action in random_moves(env, 0):
        if swap := re.match(r"Swap (\S+) for ([^\s,]+)", name := view.action_names()[action]):
            future = stop_the_bus.from_view(view, seed=0)
            future.step(action)
            (event,) = [e for e in future.view(f"player_{view.seat}").events if e.kind == "swap"]
            assert swap.groups() == tuple(map(pretty, event.cards))
            assert ("stop" in name) == (action >= 9 and view.stopper is None)


def test_the_rules_follow_their_options():
    assert "7 turns" in stop_the_bus.rules_text(max_turns=7)
    assert "ounce" in banka_baver.rules_text()
    assert "ounce" not in banka_baver.rules_text(pounce=False)
    assert kortspel.minibus.rules_text(ranks=5) != kortspel.minibus.rules_text()
    with pytest.raises(KortspelError, match="tokens"):
        stop_the_bus.rules_text(token=1)


@pytest.mark.parametrize(("game", "options"), GAMES)
def test_a_views_own_rules_can_be_asked_for(game, options):
    package = getattr(kortspel, game)
    env = package.env(**options)
    env.reset(0)
    assert len(package.rules_text(**view_of(env).rules).split()) > 100
