"""`tables.views()`, and tables made from one view."""

import pickle
import tracemalloc

import numpy as np
import pytest

from helpers import play_out, random_actions, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.cards import NAMES
from kortspel.engine import layout
from kortspel_agents import from_policy, load


def some_tables(package, size=50, **options):
    tables, rng = package.batch(size, **options), np.random.default_rng(0)
    step = tables.reset(seed=0)
    for _ in range(25):
        step = tables.step(random_actions(step.action_mask, rng))
    return tables, step


@pytest.mark.parametrize(
    "name", ["features", "features-v1", "cards", "table", "cards-v1", "events"]
)
def test_an_encoder_gives_a_batch_what_it_gives_each_view(package, name):
    tables, step = some_tables(package)
    views, encode = tables.views(), package.encoder(name)
    assert np.array_equal(encode(views), [encode(view) for view in views])
    assert np.array_equal(package.encoder()(views), step.observation)
    assert np.array_equal(views.action_mask, step.action_mask)
    assert np.array_equal(views.seat, step.seat)


def test_a_batch_is_indexed_like_an_array_and_is_a_snapshot(package):
    tables, step = some_tables(package)
    views = tables.views()
    each = list(views)
    tables.step(step.action_mask.argmax(axis=1))
    assert len(views) == 50 and views[np.int32(3)] == each[3] and views[-1] == each[-1]
    assert list(views[10:2:-3]) == each[10:2:-3]
    assert list(views[[7, 7, 0]]) == [each[7], each[7], each[0]]
    assert list(views[step.seat == 1]) == [view for view in each if view.seat == 1] != []
    assert list(pickle.loads(pickle.dumps(views))) == each
    assert package.encoder()(views[step.seat == 9]).shape == (0, step.observation.shape[1])
    for index in (50, [50], np.ones(3, bool), None, 1.5):
        with pytest.raises(IndexError):
            views[index]


def test_views_need_a_game_and_the_right_one():
    with pytest.raises(KortspelError, match="reset"):
        stop_the_bus.batch(2).views()
    views = some_tables(banka_baver)[0].views()
    with pytest.raises(KortspelError, match=r"view of Stop the Bus.*50 views of Banka"):
        stop_the_bus.encoder()(views)
    with pytest.raises(KortspelError, match="Expected a view"):
        banka_baver.batch_from_view(views)


def a_view(package, moves=5, players=3):
    env = package.env(players)
    env.reset(seed=1)
    play_out(env, 1, limit=moves)
    return view_of(env)


@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_tables_from_a_view_fit_it_and_the_first_plays_as_from_view_does(package, reward):
    view = a_view(package)
    tables = package.batch_from_view(view, 40, seed=7, reward=reward, threads=2)
    assert set(tables.views()) == {view}
    assert len({state.tobytes() for state in tables.state()}) > 35
    env, rng = package.from_view(view, seed=7, reward=reward), np.random.default_rng(0)
    while not env.result:
        assert tables.views()[0] == view_of(env)
        actions = random_actions(tables.views().action_mask, rng)
        step = tables.step(actions)
        env.step(actions[0])
        assert step.rewards[0] == pytest.approx(list(env.rewards.values()))
    assert step.winner[0] == env.result.winner


def opponents_hands(tables, seat):
    layout = stop_the_bus.encoder("cards").space.shape[0]
    planes = tables.state()[:, layout:].reshape(tables.num_tables, 16, 52)
    return planes[:, seat].nonzero()[1].reshape(-1, 3)


def test_hidden_cards_are_drawn_evenly():
    view = a_view(stop_the_bus, moves=0, players=2)
    hands = opponents_hands(stop_the_bus.batch_from_view(view, 9200, seed=0), 1 - view.seat)
    counts = np.bincount(hands.ravel(), minlength=52)
    seen = [NAMES.index(card) for card in view.hand + view.table]
    assert not counts[seen].any()
    assert np.abs(np.delete(counts, seen) - 600).max() < 4 * 600**0.5


@pytest.fixture
def view():
    """Seat 1 is to act, and seat 0 is known to hold the ace of diamonds."""
    env = stop_the_bus.env(3)
    hands = [["2C", "AH", "AS"], ["7D", "8D", "KC"], ["3C", "3D", "3H"]]
    env.reset(seed=0, options={"hands": hands, "table": ["4S", "9D", "AD"], "dealer": 2})
    env.step(2)
    return view_of(env)


def test_given_hands_are_dealt_as_names_or_numbers_and_stay_hidden(view):
    names = [["AD", "5c", "10♠"], ["QH", "AD", "QS"]] * 50
    numbers = np.array([[49, 12, 35], [42, 49, 43]] * 50, np.uint8)
    mixed = [["AD", 12, 35], [42, 49, "QS"]] * 50
    for hands in (names, np.array(names), numbers, numbers.astype(object), mixed):
        tables = stop_the_bus.batch_from_view(view, hands={0: hands}, seed=0)
        assert np.array_equal(opponents_hands(tables, 0), np.sort(numbers))
        assert set(tables.views()) == {view}
        others = opponents_hands(tables, 2)
        assert not (others[:, :, None] == numbers[:, None]).any()
        assert len(np.unique(others, axis=0)) > 90


@pytest.mark.parametrize(
    ("hands", "message"),
    [
        ({0: [["AD", "5C", "6C"], ["AH", "5C", "6C"]]}, r"hands\[0\]\[1\] lacks AD"),
        ({0: [["AD", "5C", "KC"]]}, "holds KC, which lies elsewhere"),
        ({0: [["AD", "5C", "2C"]]}, "holds 2C, which lies elsewhere"),
        ({2: [["AD", "5C", "6C"]]}, "holds AD, which lies elsewhere"),
        ({0: [["AD", "5C", "6C"]], 2: [["5C", "TS", "JS"]]}, r"\[2\]\[0\] holds 5C"),
        ({0: [["AD", "5C", "5C"]]}, "5C more than once"),
        ({1: [["7D", "8D", "KD"]]}, "lacks KC"),
        ({0: [["AD", "5C", "6C"]], 2: [[4, 5, 6]] * 2}, "has 2 rows, but the seat before has 1"),
        ({0: [[49, 5, 52]]}, "52 is not a card"),
        ({0: [[49, 5, -1]]}, "-1 is not a card"),
        ({0: [[49.0, 5, 6]]}, "whole numbers"),
        ({0: [["AD", "5C", "1X"]]}, "'1X' is not a card"),
        ({0: ["AD", "5C", "6C"]}, "a row of 3 cards"),
        ({0: [["AD", "5C", "6C"], ["AD"]]}, "differ in length"),
        ({0: np.empty((0, 3), int)}, "a row of 3 cards"),
        ({3: [[4, 5, 6]]}, "from 0 to 2"),
        ([[4, 5, 6]], "dict from seat"),
    ],
)
def test_hands_that_do_not_fit_are_refused(view, hands, message):
    with pytest.raises(KortspelError, match=message):
        stop_the_bus.batch_from_view(view, hands=hands)


def test_what_the_view_or_the_hands_decide_cannot_be_given_too(view):
    with pytest.raises(KortspelError, match="num_tables is 5, but hands has 1 rows"):
        stop_the_bus.batch_from_view(view, 5, hands={2: [[4, 5, 6]]})
    with pytest.raises(KortspelError, match="tokens comes from the view"):
        stop_the_bus.batch_from_view(view, tokens=2)


def test_the_parallel_env_gives_masks_in_infos_too():
    env = banka_baver.parallel_env(3, pounce=False)
    for seen, *_, infos in (env.reset(seed=0), env.step(dict.fromkeys(env.agents, 0))):
        for agent in env.agents:
            assert infos[agent]["action_mask"].tolist() == [1, 1, 0]
            assert not np.shares_memory(infos[agent]["action_mask"], seen[agent]["action_mask"])


@pytest.mark.parametrize("index", [np.int64(7), np.array(-3), [5, -1], slice(9, 2, -3)])
def test_a_look_up_needs_no_memory_for_the_rows_that_it_leaves(index):
    tables = stop_the_bus.batch(20_000, encoder="table")
    tables.reset(seed=0)
    views = tables.views()
    tracemalloc.start()
    found = views[index]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000
    rows = np.arange(20_000)[index].tolist()
    assert (
        found == views[rows] if isinstance(rows, int) else list(found) == [views[i] for i in rows]
    )


def test_encoding_and_acting_keep_to_the_limit_on_memory(monkeypatch):
    tables = stop_the_bus.batch(100)
    tables.reset(seed=0)
    monkeypatch.setattr(layout, "MAX_OBSERVATION_BYTES", 50_000)
    policy = from_policy(lambda observations, masks: masks.argmax(axis=1), "stop_the_bus")
    for use in (stop_the_bus.encoder(), load("pretrained", "stop_the_bus").act, policy.act):
        assert len(use(tables.views()[:10])) == 10
        with pytest.raises(KortspelError, match="The limit is"):
            use(tables.views())
    with pytest.raises(KortspelError, match="The limit is"):
        tables.state()
