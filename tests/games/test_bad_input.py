import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import stacks_starting, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.cards import NAMES, parse_card

HANDS = {"hands": [["AS", "AH", "2C"], ["7D", "8D", "KC"]], "table": ["AD", "9D", "4S"]}
STACKS = stacks_starting("2C", "3C")


@pytest.mark.parametrize(
    ("package", "options", "named"),
    [
        (stop_the_bus, {"num_players": 1}, "num_players"),
        (stop_the_bus, {"num_players": 17}, "num_players"),
        (stop_the_bus, {"num_players": [2, 3]}, "num_players"),
        (stop_the_bus, {"tokens": 0}, "tokens"),
        (stop_the_bus, {"tokens": True}, "tokens"),
        (stop_the_bus, {"max_turns": 2.5}, "max_turns"),
        (stop_the_bus, {"stand_pat": "no"}, "stand_pat"),
        (stop_the_bus, {"standpat": True}, "Did you mean 'stand_pat'"),
        (stop_the_bus, {"reward": "wins"}, "Did you mean 'win'"),
        (stop_the_bus, {"encoder": "card"}, "Did you mean 'cards'"),
        (stop_the_bus, {"encoder": len}, "not an encoder"),
        (stop_the_bus, {"encoder": banka_baver.encoder()}, "cannot encode Stop the Bus"),
        (stop_the_bus, {"on_illegal": "ignore"}, "on_illegal"),
        (stop_the_bus, {"render_mode": "pdf"}, "render_mode"),
        (banka_baver, {"reaction_ms": [300, 400]}, "reaction_ms, for 4 players, must have 4"),
        (banka_baver, {"reaction_ms": -1}, "reaction_ms"),
        (banka_baver, {"early_rate": float("nan")}, "early_rate"),
        (banka_baver, {"early_penalty": "beer"}, "early_penalty"),
        (banka_baver, {"max_cards": 10**5000}, "max_cards"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_option_is_named(package, options, named):
    for make in (package.env, package.batch):
        with pytest.raises(KortspelError, match=named):
            make(**options)


@pytest.mark.parametrize(
    ("package", "position", "named"),
    [
        (stop_the_bus, HANDS | {"table": ["AS", "9D", "4S"]}, "AS more than once"),
        (stop_the_bus, HANDS | {"table": ["1S", "9D", "4S"]}, "'1S' is not a card"),
        (stop_the_bus, HANDS | {"table": ["9D", "4S"]}, "table must have 3"),
        (stop_the_bus, {"hands": HANDS["hands"]}, "both hands and table"),
        (stop_the_bus, {"dealer": 2}, "dealer"),
        (stop_the_bus, {"tokens": [3, 0]}, r"tokens\[1\]"),
        (banka_baver, {"stacks": [list(NAMES), []]}, r"stacks\[1\] is empty"),
        (banka_baver, {"stacks": [NAMES[:20], NAMES[21:]]}, "lack 7C"),
        (banka_baver, STACKS | {"pile": ["2C"]}, "2C more than once"),
        (banka_baver, {"pile": ["2C"]}, "needs stacks"),
        (banka_baver, {"first": -1}, "first"),
    ],
)
def test_an_impossible_position_is_named_and_changes_nothing(package, position, named):
    env = package.env(2)
    env.reset(seed=0)
    before = env._core.tables.states.tobytes()
    with pytest.raises(ValueError, match=named):
        env.reset(seed=1, options=position)
    assert env._core.tables.states.tobytes() == before


def test_only_a_misspelt_position_key_warns(recwarn):
    env = stop_the_bus.env(2)
    env.reset(options={"options": 1, 7: 7})
    assert not recwarn
    with pytest.raises(KortspelError, match="Did you mean 'dealer'"):
        env.reset(options={"deeler": 1})


@pytest.mark.parametrize(
    ("typed", "card"), [("as", "AS"), ("10h", "TH"), ("A♠", "AS"), (" q♥\ufe0f ", "QH")]
)
def test_cards_may_be_typed_as_people_type_them(typed, card):
    assert NAMES[parse_card(typed, "hand")] == card


@pytest.mark.parametrize("action", [-1, 19, 2**70, 1.0, "1", None, True, np.array([1, 2])])
def test_an_action_outside_the_space_always_raises(package, action):
    env = package.env()
    env.reset(seed=0)
    before = view_of(env)
    with pytest.raises(ValueError, match=r"legal actions are \[0, 1, 2"):
        env.step(action)
    assert view_of(env) == before


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=3)
    | st.sampled_from(NAMES),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=12,
)


@given(
    st.dictionaries(st.sampled_from([*HANDS, *STACKS, "dealer", "tokens"]), anything, max_size=2)
)
def test_fuzzed_positions_give_only_our_errors(changes):
    for package, sound in ((stop_the_bus, HANDS), (banka_baver, STACKS)):
        env = package.env(2)
        try:
            env.reset(
                seed=0,
                options={
                    k: changes.get(k, sound.get(k)) for k in env._core.tables.game.position_keys
                },
            )
        except KortspelError:
            continue
        assert env.observation_space("player_0").contains(env.observe("player_0"))
