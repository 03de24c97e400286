import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import json_values, play_out, stacks_starting, view_of
from kortspel import KortspelError, Record, banka_baver, stop_the_bus


def recorded(env, path, **reset):
    env.reset(**reset)
    play_out(env, 0, 60)
    path.unlink(missing_ok=True)
    env.record().save(path)
    return json.loads(path.read_text())


def test_a_game_replays_exactly(package, tmp_path):
    env = package.env(3)
    env.reset()
    env.reset()
    moves = play_out(env, 0)
    env.record().save(tmp_path / "spel å.json")
    *views, last = (view_of(step) for step in Record.load(tmp_path / "spel å.json").replay())
    assert views == [view for view, _ in moves]
    assert last == view_of(env)


def test_a_position_and_a_measured_slap_are_kept(tmp_path):
    env = banka_baver.env(2, reaction_ms=[5000, 200])
    env.reset(seed=0, options=stacks_starting("2C", "3C", pile="2D"))
    env._core.time_next_move(20)
    env.step(1)
    env.step(1)
    env.record().save(tmp_path / "game.json")
    *_, end = Record.load(tmp_path / "game.json").replay()
    assert view_of(end).stacks[0][-2:] == ("2D", "2C")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda r: r["actions"].__setitem__(4, 99), "step 5: Action 99 is not legal"),
        (
            lambda r: r["actions"].__setitem__(6, (r["actions"][6] + 1) % 9),
            "step 7: the game no longer",
        ),
        (lambda r: r["actions"].pop(), "stop short"),
        (lambda r: r.update(seed=1), "step 0"),
        (lambda r: r.update(game_version=1), "version 1 of Stop the Bus"),
        (lambda r: r.pop("seed"), "seed: Field required"),
    ],
)
def test_a_damaged_record_is_refused_with_its_step(tmp_path, damage, message):
    path = tmp_path / "game.json"
    record = recorded(stop_the_bus.env(), path, seed=0)
    damage(record)
    path.write_text(json.dumps(record))
    with pytest.raises(KortspelError, match=f"game.json.*{message}"):
        Record.load(path)


@given(data=st.data())
def test_fuzzed_records_give_only_our_errors(tmp_path, package, data):
    path = tmp_path / "game.json"
    record = recorded(package.env(2), path, seed=0)
    key = data.draw(st.sampled_from(list(record)))
    text = json.dumps(record | {key: data.draw(json_values)}).encode()
    path.write_bytes(data.draw(st.sampled_from([text, text[:50], b"[" * 10**5]) | st.binary()))
    try:
        assert Record.load(path).actions == tuple(record["actions"])
    except KortspelError as error:
        assert "game.json" in str(error)
