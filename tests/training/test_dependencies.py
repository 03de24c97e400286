"""A run knows its opponents and its start by content."""

import json
import shutil
import sys
import warnings

import pytest

from helpers import QUICK, cli, quick_toml
from kortspel import KortspelError
from kortspel_agents import load, load_report
from kortspel_agents.stored.runs import History
from kortspel_train import train
from kortspel_train.ppo.learner import Learner

BUS = {"game": "stop_the_bus", **QUICK}
MORE = {"resume": True, "overrides": {"steps": 2048}}
OPPONENT = "opponent.safetensors"
USES = {
    "opponent": {"opponents": {"fixed": [OPPONENT]}},
    "evaluation": {"evaluation": QUICK["evaluation"] | {"against": [OPPONENT]}},
    "start": {"init_from": OPPONENT},
}
EVERY_USE = USES["opponent"] | USES["evaluation"] | USES["start"]
CODE = "class Mine:\n    def act(self, view):\n        return view.legal_actions[{}]\n"


@pytest.fixture(scope="module")
def other_agent(tmp_path_factory):
    return train(BUS, tmp_path_factory.mktemp("other"), seed=1).checkpoint


@pytest.fixture
def project(here, bus_run):
    (here / "project").mkdir()
    shutil.copy(bus_run.checkpoint, here / "project" / OPPONENT)
    (here / "project/c.toml").write_text(quick_toml(**EVERY_USE))
    return here / "project"


@pytest.fixture
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        yield


def outcome(folder):
    """The last weights, and every win rate."""
    history = History.read(folder / "history.json")
    scores = [*(point.scores for point in history.points), history.final]
    rates = [[score.win_rate for score in each] for each in scores]
    return max((folder / "snapshots").iterdir()).read_bytes(), rates


@pytest.mark.parametrize("use", USES)
def test_a_replaced_file_is_told_of_and_the_run_keeps_what_it_began_with(project, other_agent, use):
    (project / "c.toml").write_text(quick_toml(**USES[use]))
    run = train(project / "c.toml", "run")
    control = train(project / "c.toml", shutil.copytree(run, "control"), **MORE)
    shutil.copy(other_agent, project / OPPONENT)
    with pytest.warns(UserWarning, match=rf"{OPPONENT} has changed since run .* start a new run"):
        train(project / "c.toml", "run", **MORE)
    assert outcome(run.folder) == outcome(control.folder)


@pytest.mark.parametrize("by", ["folder", "config"])
def test_a_moved_project_resumes_as_if_it_had_stayed(project, no_warnings, by):
    run = train(project / "c.toml", project / "run")
    control = train(shutil.copytree(run, "control"), **MORE)
    moved = project.rename(project.with_name("moved"))
    where = (moved / "run",) if by == "folder" else (moved / "c.toml", moved / "run")
    assert outcome(train(*where, **MORE).folder) == outcome(control.folder)
    assert train(*where, resume=True, overrides={"steps": 2560}).steps == 2560
    points = History.read(moved / "run/history.json").points
    assert len({score.label for point in points for score in point.scores}) == 1
    assert not project.exists()


def test_a_runs_folder_alone_is_enough_to_resume_it_or_repeat_it(project, no_warnings):
    run = train(project / "c.toml", "run")
    shutil.rmtree(project)
    assert outcome(train("run/config.toml", "again").folder) == outcome(run.folder)
    assert train(run, **MORE).steps == 2048


def test_a_new_run_from_a_stored_config_takes_the_new_file_and_says_so(project, other_agent):
    run = train(project / "c.toml", "run")
    shutil.copy(other_agent, project / OPPONENT)
    with pytest.warns(UserWarning, match="has changed since .* The new one is used"):
        again = train("run/config.toml", "again")
    assert outcome(again.folder) == outcome(train(project / "c.toml", "fresh").folder)
    assert outcome(again.folder) != outcome(run.folder)


def test_another_agent_under_the_same_file_name_is_refused(project, other_agent):
    train(project / "c.toml", project / "run")
    moved = project.rename(project.with_name("moved"))
    shutil.copy(other_agent, moved / OPPONENT)
    with pytest.raises(KortspelError, match="was started with init_from"):
        train(moved / "c.toml", moved / "run", **MORE)


def test_a_run_without_a_record_resumes_in_place_and_once_moved(project):
    shutil.rmtree(train(project / "c.toml", project / "run").folder / "dependencies")
    assert train(shutil.copytree(project / "run", "in place"), **MORE).steps == 2048
    moved = project.rename(project.with_name("moved"))
    with pytest.warns(UserWarning, match="has moved .* no record of what the files held"):
        assert train(moved / "c.toml", moved / "run", **MORE).steps == 2048


def test_an_agent_given_as_an_object_is_known_by_its_weights(project, other_agent):
    def config():
        return BUS | {"opponents": {"fixed": [load(project / OPPONENT, "stop_the_bus")]}}

    train(config(), "run")
    shutil.copy(other_agent, project / OPPONENT)
    with pytest.warns(UserWarning, match=f"{OPPONENT}.* has changed"):
        train(config(), "run", **MORE)


def test_a_change_in_a_users_code_is_told_of_once(here, monkeypatch, no_warnings):
    monkeypatch.delitem(sys.modules, "changing", raising=False)
    (here / "changing.py").write_text(CODE.format(0))
    run = train(BUS | {"opponents": {"fixed": "changing:Mine"}}, "run")
    train(run, resume=True)
    (here / "changing.py").write_text(CODE.format(-1))
    with pytest.warns(UserWarning, match="changing:Mine has changed"):
        train(run, resume=True)
    train(run, resume=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "from a later Kortspel"),
        ({"names": {"x": {"sha256": "../agent", "label": "x"}}}, "x.sha256"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused(project, change, message):
    index = train(project / "c.toml", "run").folder / "dependencies/index.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    with pytest.raises(KortspelError, match=message):
        train("run", **MORE)


def test_all_trials_of_a_sweep_meet_the_same_agents(project, other_agent, monkeypatch):
    def sweep(config, out, seeds):
        result = cli("sweep", config, "--seeds", seeds, "--out", out)
        assert result.exit_code == 0, result.stderr
        return " ".join(result.stderr.split())

    sweep(project / "c.toml", "control", 4)
    update = Learner.update
    with monkeypatch.context() as patch:
        patch.setattr(
            Learner,
            "update",
            lambda *a: shutil.copy(other_agent, project / OPPONENT) and update(*a),
        )
        sweep(project / "c.toml", project / "s", 2)
    assert "has changed" in sweep(project / "c.toml", project / "s", 3)
    moved = project.rename(project.with_name("moved"))
    sweep(moved / "s", moved / "s", 4)
    for trial in ("trial_001", "trial_002", "trial_003"):
        assert outcome(moved / "s" / trial) == outcome(project.parent / "control" / trial)


def test_a_moved_search_over_opponents_carries_on(project, other_agent):
    shutil.copy(other_agent, project / "other.safetensors")
    ranges = {"opponents.fixed": {"choices": [[OPPONENT], ["other.safetensors"]]}}
    (project / "c.toml").write_text(quick_toml(steps=256, ranges=ranges))
    assert cli("sweep", project / "c.toml", "--trials", 1, "--out", project / "s").exit_code == 0
    moved = project.rename(project.with_name("moved"))
    assert cli("sweep", moved / "c.toml", "--trials", 2, "--out", moved / "s").exit_code == 0
    assert (moved / "s/trial_001/agent.safetensors").exists()
    assert train(moved / "s/best.toml", "best").steps == 256


def test_an_exploiter_is_measured_against_what_it_trained_against(
    project, other_agent, monkeypatch
):
    def load_then_replace(*arguments, **options):
        target = load(*arguments, **options)
        shutil.copy(other_agent, project / OPPONENT)
        return target

    monkeypatch.setattr("kortspel_agents.load", load_then_replace)
    sets = [f"--set={each}" for each in ("num_envs=32", "evaluation.games=4", "evaluation.times=1")]
    flags = ["--steps", 512, "--games", 4, "--json", "x.json", "--out", "x", *sets]
    assert cli("exploit", "stop_the_bus", project / OPPONENT, *flags).exit_code == 0
    measured = load_report(project.parent / "x.json").agents[str(project / OPPONENT)]
    (copy,) = (project.parent / "x/dependencies").glob("*.safetensors")
    assert copy.stem == measured["weights_sha256"]
