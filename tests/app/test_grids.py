"""From a grid of settings and seeds to its tables, rows and figures."""

import csv
import json
import subprocess
import time
from dataclasses import replace

import pandas as pd
import pytest

import kortspel_train
from helpers import QUICK, ROOT, cli, command, quick_toml
from kortspel import KortspelError
from kortspel_agents import benchmark, load, load_report, score
from kortspel_agents.stored.runs import History, RunGroups, Score
from kortspel_app.reports import runs
from report_helpers import run

BUS_CURVE = ROOT / "tests/promises/experiments/curve.json"
BUS, FEW = "stop_the_bus", ("--fraction", 0.001)
RANGES = {"ppo.gamma": {"choices": [0.9, 0.99]}, "network.hidden": {"choices": [[4], [8]]}}
METHODS = [f"ppo.gamma={gamma}, network.hidden=[{n}]" for gamma in (0.9, 0.99) for n in (4, 8)]


def sweep(folder, ranges, *words, **changes):
    (folder / "c.toml").write_text(quick_toml(**{"steps": 512, "ranges": ranges} | changes))
    return cli("sweep", folder / "c.toml", "--out", folder / "grid", *words)


def weights(folder):
    return {path.parent.name: path.read_bytes() for path in folder.glob("*/agent.safetensors")}


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    done = sweep(folder := tmp_path_factory.mktemp("grid"), RANGES, "--seeds", 2)
    assert done.exit_code == 0 and "Differences" in done.stdout and "Best" not in done.stdout
    return folder / "grid"


def test_a_grid_trains_each_combination_with_each_seed(grid):
    rows = pd.DataFrame(load_report(grid).rows())
    assert rows.groupby(["ppo.gamma", "network.hidden"]).seed.apply(list).tolist() == [[0, 1]] * 4
    assert rows.method.unique().tolist() == METHODS and rows.win_rate.notna().all()
    assert not (grid / "best.toml").exists()


def test_report_and_score_set_its_methods_side_by_side(grid, here):
    cli("report", grid, "--json", "runs.json")
    assert [(g.name, len(g.runs)) for g in load_report("runs.json").groups] == [
        (m, 2) for m in METHODS
    ]
    assert cli("score", BUS, grid, *FEW, "--json", "scores.json").exit_code == 0
    found = load_report("scores.json")
    assert list(found.scores) == METHODS and len(found.comparisons()) == 6
    assert (
        found.scores[METHODS[1]].score
        == score(BUS, [grid / "trial_001", grid / "trial_005"], fraction=0.001).score
    )
    assert {row["ppo.gamma"] for row in found.rows() if row["row"] == "seed"} == {0.9, 0.99}
    cli("score", BUS, "greedy", *FEW, "--json", "bot.json")
    cli("report", "scores.json", "bot.json", "--baselines", "--json", "all.json")
    assert list(load_report("all.json").scores) == [*METHODS, "bot"]
    with pytest.raises(KortspelError, match="grid of 4 methods"):
        score(BUS, grid)


def test_a_sweep_is_not_taken_for_one_agent(grid):
    with pytest.raises(KortspelError, match="is a sweep, which holds several agents"):
        load(grid, BUS)


def test_curves_share_a_figure_with_a_users_own_snapshots(grid, here):
    module = kortspel_train.to_torch(grid / "trial_000")
    for steps in (9, 10):
        kortspel_train.save(module, f"own/{steps}.safetensors", BUS, steps=steps)
    cli("score", BUS, grid, "--curve", *FEW, "--json", "a.json", "--figure", "a.png")
    cli("score", BUS, "own", "--curve", *FEW, "--json", "b.json")
    assert cli("report", "a.json", "b.json", "--figure", "c.pdf", "--json", "c.json").exit_code == 0
    both = load_report("c.json")
    assert [each.name for each in both.methods] == [*(f"a: {name}" for name in METHODS), "b"]
    first, second = (point.steps for point in both.means(both.methods[-1]))
    assert second - first == 1 and (here / "c.pdf").read_bytes().startswith(b"%PDF")
    both.save("d.svg")
    assert "<svg" in (here / "d.svg").read_text("utf-8")


@pytest.mark.slow
def test_a_curve_of_minibus_is_its_exploitability(here):
    from kortspel_agents import exploitability

    sweep(here, {}, "--seeds", 2, game="minibus", env={"ranks": 5, "suits": 2})
    assert cli("score", "minibus", "grid", "--curve", "--json", "c.json").exit_code == 0
    last = sorted((here / "grid/trial_001/snapshots").iterdir())[-1]
    assert (
        load_report("c.json").rows()[-1]["exploitability"] == exploitability("minibus", last).value
    )
    assert cli("report", "c.json", BUS_CURVE).exit_code


def test_a_users_curve_stands_beside_the_standard_methods(here):
    module = kortspel_train.to_torch(load("pretrained", "minibus"))
    for folder, rules in {"mine": {}, "small": {"ranks": 5, "suits": 2}}.items():
        kortspel_train.save(module, f"{folder}/a.safetensors", "minibus", steps=1, **rules)
        cli("score", "minibus", folder, "--curve", *FEW, "--json", f"{folder}/PPO.json")
    words = "--baselines", "--figure", "all.png", "--json", "all.json"
    assert cli("report", "mine/PPO.json", *words).exit_code == 0
    rows = pd.DataFrame(load_report("all.json").rows()).query("row == 'snapshot'")
    names = "Deep-CFR", "MCCFR", "MMD", "NFSP", "PPO", "PSRO"
    published = [f"{name} (baseline, on bare cards)" for name in names]
    assert set(rows["method"]) == {*published, "PPO"}
    seconds = rows.groupby(["method", "run"])["seconds"].max()[published]
    assert len(seconds) == 18 and seconds.between(500, 620).all()
    assert cli("report", "all.json", "--baselines", "--json", "again.json").exit_code == 0
    again = [method.name for method in load_report("again.json").methods]
    assert sorted(again) == [*published, "all: PPO"]
    assert "differ in their game" in cli("report", "small/PPO.json", "--baselines").stderr
    assert "No curves of" in cli("report", BUS_CURVE, "--baselines").stderr


def test_a_grid_takes_more_choices_and_seeds(here):
    sweep(here, {"ppo.gamma": {"choices": [0.9, 0.9]}}, "--seeds", 1)
    before = weights(here / "grid")
    assert sweep(here, {"ppo.gamma": {"choices": [0.5, 0.9]}}, "--seeds", 2).exit_code == 0
    settings = [tuple(trial.settings.values()) for trial in load_report("grid").trials]
    assert settings == [(0.9, 0), (0.5, 0), (0.5, 1), (0.9, 1)]
    assert before.items() <= weights(here / "grid").items()
    cli("report", "grid", "--json", "r.json")
    assert [len(group.runs) for group in load_report("r.json").groups] == [2, 2]
    assert "another sweep" in sweep(here, {"ppo.gamma": {"choices": [0.5]}}, "--seeds", 2).stderr


@pytest.mark.slow
def test_a_killed_grid_resumes_to_the_same_trials(grid, here):
    words = "sweep", grid.with_name("c.toml"), "--seeds", 2, "--out", "grid"
    with subprocess.Popen(command(*words), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (here / "grid/trial_002/config.toml").exists():
            time.sleep(0.01)
        process.kill()
    assert "have finished" in cli("score", BUS, "grid").stderr
    assert cli("sweep", "grid", "--seeds", 2).exit_code == 0
    assert load_report("grid").rows() == load_report(grid).rows()
    for name in weights(grid):
        facts = (benchmark(BUS, load(at / name), games=2).results for at in (grid, here / "grid"))
        assert len({tuple(result.lengths for result in each) for each in facts}) == 1


@pytest.mark.parametrize(
    ("ranges", "seeds", "said"),
    [
        ({"ppo.gamma": {"low": 0.5, "high": 0.9}}, 2, "--trials"),
        ({"ppo.gamma": {"choices": [0.5, 0.9]}}, 501, "1,002 trials, and the limit is 1,000"),
        ({"ppo.gamma": {"choices": [0.5, 7]}}, 2, "ppo.gamma"),
        ({"seed": {"choices": [1, 2]}}, 2, "--seeds"),
        ({"num_envs": {"choices": [32, 1]}, "ppo.n_steps": {"choices": [8, 1]}}, 1, "num_envs=1"),
    ],
)
def test_a_bad_grid_is_refused_before_any_training(here, ranges, seeds, said):
    assert said in sweep(here, ranges, "--seeds", seeds).stderr
    assert not (here / "grid").exists()


def test_a_search_tries_no_settings_twice(here):
    done = sweep(here, {"ppo.gamma": {"choices": [0.5, 0.9]}}, "--trials", 3)
    assert sorted(t.settings["ppo.gamma"] for t in load_report("grid").trials) == [0.5, 0.9]
    assert "no untried settings" in done.stderr and (here / "grid/best.toml").exists()


def test_random_does_not_dilute_a_comparison():
    def seed(number, rate):
        stored = run(f"{rate}-{number}", {2: rate}, number, f"steps = {int(100 * rate)}")
        rate += 0.005 * number
        final = (
            Score("random", 2, 0.98, (0.97, 0.99)),
            Score("greedy", 2, rate, (rate - 0.045, rate + 0.045)),
        )
        return replace(stored, history=History(BUS, number, stored.history.points, final))

    groups = runs.grouped(seed(number, rate) for rate in (0.5, 0.573) for number in range(3))
    verdict = runs.content(RunGroups(groups)).verdict
    assert "is better than 0.5-0" in verdict and "random" not in verdict


def stored_reports():
    paths = (ROOT / "tests/promises").rglob("*.json")
    return sorted(
        path
        for path in paths
        if '"format":"kortspel-' in path.read_text("utf-8")[:99].replace(" ", "")
    )


@pytest.mark.parametrize("path", stored_reports(), ids=lambda path: path.name)
def test_every_report_has_flat_rows_and_saves_by_its_ending(path, here):
    report = load_report(path)
    rows = report.rows()
    assert rows and all(isinstance(x, str | int | float | None) for r in rows for x in r.values())
    for name in ("a.csv", "a.html", "a.json") * 2:
        report.save(name)
    with open("a.csv", encoding="utf-8", newline="") as file:
        assert [list(row) for row in csv.DictReader(file)] == [list(row) for row in rows]
    assert (here / "a.html").read_text("utf-8").lstrip().startswith("<!doctype")
    assert json.loads((here / "a.json").read_text("utf-8"))["format"].startswith("kortspel-")
    with pytest.raises(KortspelError, match="pandas"):
        report.save("a.xlsx")


def test_a_notebook_shows_a_table_and_names_stay_text():
    agent = load("greedy", BUS)
    agent.name = "<b>mine"
    cell = benchmark(BUS, agent, games=8)._repr_html_()
    assert "<table>" in cell and "<b>" not in cell and len(cell) < 1500


def test_progress_has_the_latest_logged_numbers(tmp_path):
    seen = []
    kortspel_train.train(
        {"game": BUS, **QUICK}, tmp_path, progress=lambda at: seen.append(at.metrics)
    )
    assert {"train/loss", "win_rate/greedy, 2 players"} <= set(seen[-1])
    assert "train/loss" not in seen[0] and seen[1]["train/loss"] != seen[-1]["train/loss"]
    assert {type(each) for each in seen[-1].values()} == {float}


def test_a_varied_setting_never_hides_a_measured_column(here):
    sweep(here, {"steps": {"choices": [256, 512]}}, "--seeds", 1)
    cli("report", "grid", "--json", "r.json")
    pairs = {(row["config.steps"], row["steps"]) for row in load_report("r.json").rows()}
    assert pairs == {(256, 0), (256, 256), (512, 0), (512, 256), (512, 512)}
    refused = sweep(here, {"steps": {"choices": [256, 512]}}, "--seeds", 1, "--set", "steps=9")
    assert "would change nothing" in refused.stderr
