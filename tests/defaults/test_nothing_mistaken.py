"""Nothing is lost or mistaken."""

import errno
import fcntl
import pickle
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from helpers import IDS, QUICK, ROOT, cli, play_out, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel_agents import benchmark, from_policy, load, score
from kortspel_train import make_vec_env, save, to_torch, train
from kortspel_train.folder import claimed

BUS, V1 = "stop_the_bus", ROOT / "tests/promises/v1"
WRITERS = {
    "a.json": f"benchmark {BUS} greedy --games 4 --json",
    "b.json": f"score {BUS} greedy --fraction 0.001 --json",
    "a.csv": f"benchmark {BUS} greedy --games 4 --csv",
    "a.html": f"benchmark {BUS} greedy --games 4 --html",
    "a.gif": f"replay {V1}/record-{BUS}.json --last 2 --gif",
    "a.onnx": f"export {BUS} pretrained --onnx",
    **dict.fromkeys(
        ["a.pdf", "a.svg", "a.png"], f"report {V1.parent}/own-methods/curve.json --figure"
    ),
}


def test_a_command_replaces_only_its_own_kind_of_file(here):
    for name, line in [*WRITERS.items()] * 2:
        assert cli(*line.split(), name).exit_code == 0, name
    shutil.copy(V1 / f"{BUS}.safetensors", "a.safetensors")
    (here / "paper.pdf").write_bytes(b"%PDF-1.4 my paper")
    (here / "notes.json").write_text('{"note": {"format": "kortspel-results"}}')
    (here / "data.csv").write_text("name,age\nA,3\n")
    before = {path.name: path.read_bytes() for path in here.iterdir()}
    for own, line in WRITERS.items():
        for name in (name for name in before if WRITERS.get(name) != line):
            assert cli(*line.split(), name).exit_code == 2, (own, name)
    assert {path.name: path.read_bytes() for path in here.iterdir()} == before


def test_save_in_python_replaces_only_its_own_kind_of_file(here):
    (env := stop_the_bus.env()).reset(seed=0)
    module = to_torch(load("pretrained", BUS))
    savers = {
        "results": benchmark(BUS, "greedy", games=4).save,
        "score": score(BUS, "greedy", fraction=0.001).save,
        "record": env.record().save,
        "checkpoint": lambda path: save(module, path, BUS),
    }
    for kind, write in [*savers.items()] * 2:
        write(f"{kind}.json")
    for kind, write in savers.items():
        for other in savers.keys() - {kind}:
            with pytest.raises(KortspelError, match=f"not an earlier {kind} file"):
                write(f"{other}.json")


def test_a_flag_that_swallows_the_first_of_two_scores_destroys_nothing(here):
    for name in ("greedy", "random"):
        score(BUS, name, fraction=0.001).save(f"{name}.json")
    before = (here / "greedy.json").read_bytes()
    for flag in ("--json", "--csv", "--html"):
        assert cli("report", flag, "greedy.json", "random.json").exit_code == 2
    assert (here / "greedy.json").read_bytes() == before


@pytest.mark.parametrize(
    "name", ["greedy", "pretrained", "pretrained-v2", "train-novice", "search"]
)
def test_a_name_that_is_built_in_and_a_run_is_refused(name, bus_run, here):
    shutil.copytree(bus_run.folder, name)
    for use in (
        lambda: load(name, BUS),
        lambda: load(f"{name}+search", BUS),
        lambda: gymnasium.make(IDS[BUS], opponents=name),
        lambda: train({"game": BUS, **QUICK, "opponents": {"fixed": name}}),
    ):
        with pytest.raises(KortspelError, match=rf"Write \./{name} for yours"):
            use()
    assert benchmark(BUS, f"./{name}", games=2).agents[f"./{name}"]["steps"] <= 1024
    assert score(BUS, Path(name), fraction=0.001).opponents["greedy"] == {}
    assert train({"game": BUS, **QUICK}, "new").results[-1].opponent == "greedy"


def test_a_name_that_is_a_built_in_config_and_a_run_is_refused(bus_run, here):
    shutil.copytree(bus_run.folder, BUS)
    with pytest.raises(KortspelError, match=rf"Write \./{BUS} for yours"):
        train(BUS)
    assert train(f"./{BUS}", resume=True).steps == 1024


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_two_runs_never_share_a_folder_without_file_locks(code, here, monkeypatch):
    def refuse(*_):
        raise OSError(code, "no locks here")

    monkeypatch.setattr(fcntl, "flock", refuse)
    for _ in range(2):
        with (
            claimed(here / "run", "config.toml", True),
            pytest.raises(KortspelError, match=r"in use by another run.*delete"),
            claimed(here / "run", "config.toml", True),
        ):
            pass


def test_no_checkpoint_holds_a_folder_of_its_machine(bus_run, here):
    child = train({"game": BUS, **QUICK, "init_from": bus_run.checkpoint}, "child")
    save(to_torch(load(here / "child", BUS)), "saved.safetensors", BUS, steps=1)
    for path in (child.checkpoint, *here.glob("child/snapshots/*"), here / "saved.safetensors"):
        assert str(here.parent).encode() not in path.read_bytes()
    facts = score(BUS, "saved.safetensors", fraction=0.001).agents["saved.safetensors"]
    assert [each["name"] for each in facts["ancestry"]] == ["child", bus_run.folder.name]


@pytest.mark.parametrize("option", ["num_players", "max_cards", "encoder", "reward"])
def test_setting_a_fixed_option_raises_in_every_interface(option):
    for env in (
        banka_baver.env(),
        banka_baver.parallel_env(),
        banka_baver.batch(2),
        gymnasium.make(IDS["banka_baver"]),
        gymnasium.make_vec(IDS["banka_baver"], 2),
        make_vec_env("banka_baver", 2),
    ):
        with pytest.raises((KortspelError, AttributeError), match=option):
            setattr(env, option, 3)
        assert getattr(env, option, None) != 3


def counting_agent(counts):
    def choose(observations, masks, state):
        counts.append(int(state[0]))
        return masks.argmax(axis=1), state + 1

    return from_policy(choose, "banka_baver", initial_state=0)


def test_one_agent_keeps_the_memories_of_two_envs_apart():
    envs, counts = [gymnasium.make(IDS["banka_baver"]) for _ in range(2)], []
    agent = counting_agent(counts)
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    for env in envs * 3:
        env.step(agent.act(env.view()))
    envs[0].reset()
    agent.reset()
    for env in envs:
        env.step(agent.act(env.view()))
    assert counts == [0, 0, 1, 1, 2, 2, 0, 3]


def test_pickled_views_of_two_games_are_refused_and_tell_nothing_of_their_table():
    envs, agent = [banka_baver.env(2) for _ in range(2)], counting_agent([])
    for env in envs:
        env.reset(seed=0)
    assert len({pickle.dumps(view_of(env)) for env in envs}) == 1
    play_out(envs[0], 0, 20)
    while view_of(envs[0]).seat != view_of(envs[1]).seat:
        envs[0].step(0)
    later, earlier = (pickle.loads(pickle.dumps(view_of(env))) for env in envs)
    assert np.isscalar(agent.act(later))
    with pytest.raises(KortspelError, match="load an agent for each env"):
        agent.act(earlier)
