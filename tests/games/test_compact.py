"""`compact` holds the position and the latest moves, in bytes whose ranges are documented."""

import gymnasium
import numpy as np
import pytest

import kortspel
from helpers import IDS, random_actions, random_moves
from kortspel import banka_baver, stop_the_bus
from kortspel.cards import NAMES

EXTREMES = [
    ("stop_the_bus", {"num_players": 16, "tokens": 300, "max_turns": 1000}),
    ("stop_the_bus", {"num_players": 2, "stand_pat": True}),
    ("banka_baver", {"num_players": 16, "reaction_ms": 10_000, "early_rate": 1.0}),
    ("banka_baver", {"num_players": 2, "max_cards": 10**6}),
    ("minibus", {"ranks": 13, "suits": 4}),
]


def cards(entries):
    return [NAMES[entry - 1] if entry else None for entry in entries]


def parts_of(package, view):
    encode = package.encoder("compact")
    return {name: encode(view)[place].tolist() for name, place in encode.layout.items()}


@pytest.mark.parametrize(("game", "options"), EXTREMES)
def test_a_batch_gives_bytes_within_the_space_and_those_of_its_views(game, options):
    package, rng = getattr(kortspel, game), np.random.default_rng(0)
    tables, encode = package.batch(16, encoder="compact", **options), package.encoder("compact")
    space, step = tables.observation_space, tables.reset(0)
    assert space.dtype == step.observation.dtype == np.uint8 and space.shape[0] <= 256
    for _ in range(300):
        assert (step.observation <= space.high).all()
        assert np.array_equal(encode(tables.views()), step.observation)
        step = tables.step(random_actions(step.action_mask, rng))


def test_every_interface_keeps_the_type(game, package):
    single, vector = (
        make(IDS[game], encoder="compact") for make in (gymnasium.make, gymnasium.make_vec)
    )
    for env in (single, vector):
        assert env.reset(seed=0)[0] in env.observation_space
    env = package.env(encoder="compact")
    env.reset(0)
    assert env.last()[0] in env.observation_space(env.agent_selection)


def test_stop_the_bus_can_be_read_back():
    env = stop_the_bus.env(3)
    env.reset(0)
    for view, _ in random_moves(env, 0):
        parts, order = parts_of(stop_the_bus, view), [(view.seat + n) % 3 for n in range(3)]
        assert (cards(parts["hand"]), cards(parts["table"])) == ([*view.hand], [*view.table])
        assert parts["tokens"][:3] == [view.tokens[seat] for seat in order]
        for place, seat in enumerate(order):
            assert {*cards(parts["known"][3 * place :][:3])} - {None} == {*view.known[seat]}
        moves = [event for event in view.history if event.kind in ("swap", "keep")][::-1]
        moves = moves[: len(parts["movers"])]
        told = zip(parts["movers"], cards(parts["given"]), cards(parts["taken"]), strict=True)
        assert [each for each in told if each[0]] == [
            (order.index(move.seat) + 1, *(move.cards or (None, None))) for move in moves
        ]


def test_banka_baver_can_be_read_back():
    env = banka_baver.env(3)
    env.reset(0)
    for view, _ in random_moves(env, 0, limit=500):
        parts = parts_of(banka_baver, view)
        stacks = [view.stacks[(view.seat + n) % 3] for n in range(3)]
        heaps = [view.pile[::-1], view.penalty_cards[::-1], *stacks]
        assert cards(parts["cards"]) == [card for heap in heaps for card in heap]
        assert parts["middle"] + parts["stack_sizes"][:3] == list(map(len, heaps))
        assert parts["owed"] == [view.owed]
