"""`load_report` and `kortspel report` open every JSON file that we write, and name any other."""

import csv
import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import ROOT, cli, holds_all_of, json_values, python, quick_toml
from kortspel import KortspelError, Record
from kortspel_agents import exploitability, load_report, tournament
from kortspel_agents.arena.report_files import _KINDS
from report_helpers import BUS, exploit, scored

V1 = ROOT / "tests/promises/v1"


@pytest.fixture(scope="module")
def written(tmp_path_factory, bus_run):
    """A folder with files of every kind, from this release and from the first."""
    folder = tmp_path_factory.mktemp("written")
    shutil.copytree(V1, folder / "v1")
    (folder / "c.toml").write_text(quick_toml(init_from=str(bus_run.checkpoint), steps=256))
    assert cli("sweep", folder / "c.toml", "--seeds", 2, "--out", folder / "s").exit_code == 0
    assert cli("report", folder / "s", "--json", folder / "runs.json").exit_code == 0
    tournament(BUS, ["random", "greedy", "greedy"], games=40).save(folder / "tournament.json")
    exploit(0.6, budget_steps=9, budget_seconds=1.0).save(folder / "exploit.json")
    scored(0.3, ("a", "b")).save(folder / "score.json")
    for name in ("comparison.json", "curve.json"):
        load_report(V1.parent / "own-methods" / name).save(folder / name)
    exploitability("minibus", "greedy", samples=4).save(folder / "exact.json")
    (folder / "m.toml").write_text(quick_toml("minibus", evaluation={"times": 1, "samples": 2}))
    assert cli("train", folder / "m.toml", "--out", folder / "m").exit_code == 0
    return folder


def test_every_json_file_opens_whole(written, here):
    kinds = set()
    for path in written.rglob("*.json"):
        stored = json.loads(path.read_text())
        load_report(str(path)).save("saved.json")
        assert holds_all_of(json.loads((here / "saved.json").read_text()), stored)
        page = [] if stored["format"] in kinds else ["--html", "r.html"]
        shown = cli("report", path, "--csv", "r.csv", "--json", "again.json", *page)
        assert shown.exit_code == 0, shown.stderr
        assert cli("report", "again.json").stdout == shown.stdout
        with open("r.csv", newline="") as file:
            assert list(csv.DictReader(file))
        kinds.add(stored["format"])
        for name in ("saved.json", "again.json"):
            (here / name).unlink()
    assert kinds == set(_KINDS) | {"kortspel-record"}


def test_no_format_is_written_that_cannot_be_opened():
    sources = (
        path for top in ("envs", "agents", "train", "app") for path in (ROOT / top).rglob("*.py")
    )
    texts = "".join(path.read_text("utf-8") for path in sources)
    stamped = set(re.findall(r'(?:\.stamp\(|\bKIND = )"([\w-]+)"', texts))
    assert {f"kortspel-{kind}" for kind in stamped - {"checkpoint", "resume"}} == set(_KINDS) | {
        "kortspel-record"
    }


def test_files_of_runs_have_their_keys_as_attributes_and_need_no_trainer(written):
    assert load_report(written / "s").trials[1].settings == {"seed": 1}
    assert isinstance(load_report(V1 / "record-stop_the_bus.json"), Record)
    final = load_report(written / "s/trial_000").final[0].win_rate
    assert load_report(written / "runs.json").groups[0].finished[0].final[0].win_rate == final
    code = (
        "import sys, pathlib, kortspel_agents\n"
        "for path in pathlib.Path().glob('s/**/*.json'): kortspel_agents.load_report(path)\n"
        "print({'torch', 'kortspel_train'} & set(sys.modules))"
    )
    assert python(code, cwd=written) == "set()"


def test_a_run_is_reported_alike_from_its_folder_and_its_file_or_among_others(written, here):
    for name, file in (("s", "sweep.json"), ("s/trial_000", "history.json")):
        assert cli("report", written / name / file).stdout == cli("report", written / name).stdout
        config = written / name / "config.toml"
        assert "is not replaced" in cli("report", written / name / file, "--csv", config).stderr
        shutil.copy(written / name / file, f"copy-{file}")
    assert "on the selection deals" in cli("report", "copy-sweep.json").stdout
    together = cli("report", written / "runs.json", "copy-history.json", written / "s").stdout
    assert "2 runs." in together  # each is named more than once
    assert "is not a score" in cli("report", written / "score.json", written / "s").stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.json", "", "not valid JSON"),
        ("r.json", "[1]", "not a file of Kortspel's"),
        ("r.json", '{"format": ["x"]}', "not a file of Kortspel's"),
        ("r.json", '{"format": "kortspel-league"}', "from a later Kortspel"),
        ("r.json", '{"format": "kortspel-runs", "format_version": 2}', "from a later Kortspel"),
        ("r.json", '{"format": "kortspel-runs", "format_version": 1, "groups": []}', "no runs"),
        ("r.csv", "agent,opponent\n", "name the file that --json wrote"),
        ("agent.safetensors", "\0\0", "A checkpoint has no results"),
        ("config.toml", "seed = 1", "name the folder of its run"),
    ],
)
def test_any_other_file_is_named_for_what_it_is(here, name, text, message):
    (here / name).write_text(text)
    with pytest.raises(KortspelError, match=f"^{name}: .*{message}"):
        load_report(name)


def places_in(part):
    for key in part if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from places_in(part[key])


@pytest.mark.parametrize("name", ["tournament", "exploit", "score", "runs", "v1/tournament"])
@settings(max_examples=60)
@given(data=st.data())
@pytest.mark.slow
def test_an_edited_file_is_reported_or_refused_but_never_crashes(written, name, data):
    stored = json.loads((written / f"{name}.json").read_text())
    places = list(places_in(stored))
    part, key = places[data.draw(st.integers(0, len(places) - 1))]
    part[key] = data.draw(st.sampled_from([0, 1, -1, 10**400, [], {}]) | json_values)
    (written / "edited").write_text(json.dumps(stored))
    assert cli("report", written / "edited", "--csv", written / "edited.csv").exit_code in (0, 2)
