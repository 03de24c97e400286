"""The manual's samples run, its generated parts are current, and its site builds."""

import inspect
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from unittest.mock import Mock

import jupytext
import pytest
import typer

from helpers import QUICK, ROOT, cli
from kortspel_app.main import app
from kortspel_train import train
from kortspel_train.config.resolving import load_config

TABLES = runpy.run_path(str(ROOT / "docs/tables.py"))
TUTORIAL = ROOT / "docs/tutorial.md"
every_page = pytest.mark.parametrize(
    "path", TABLES["PAGES"], ids=lambda path: str(path.relative_to(ROOT))
)


@pytest.fixture(autouse=True)
def trackers(monkeypatch):
    for name in ("wandb", "mlflow"):
        monkeypatch.setitem(sys.modules, name, Mock())


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)


@every_page
@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_the_samples_work(path, here, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(here))
    monkeypatch.delitem(sys.modules, "my_net", raising=False)
    for code in blocks(path, "python") * (path.stem != "ablation"):  # it needs the commands' files
        exec(code, {"__name__": "sample"})
        if "class Net(" in code:
            (here / "my_net.py").write_text(code)
    for config in blocks(path, "toml"):
        (here / "sample.toml").write_text(config)
        load_config("sample.toml")
    commands = typer.main.get_command(app).commands
    for line in "".join(blocks(path, "sh")).splitlines():
        program, name, *arguments = shlex.split(line, comments=True)
        if program.endswith("kortspel"):
            commands[name].make_context(name, arguments)


@every_page
def test_the_tables_are_current_and_the_links_lead_somewhere(path):
    text = path.read_text("utf-8")
    assert TABLES["refreshed"](text) == text, "run `make docs`"
    assert not re.search(r"<!-- measured: .* -->\n<!-- end", text), "run that table's benchmark"
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (path.parent / target).exists()


def test_the_notebook_is_the_tutorial():
    source, notebook = (
        [(cell.cell_type, cell.source) for cell in jupytext.read(path).cells]
        for path in (TUTORIAL, TUTORIAL.with_suffix(".ipynb"))
    )
    assert source == notebook, "run `make docs`"


@pytest.mark.slow
def test_the_tutorials_commands_run(here):
    cells = [cell.source for cell in jupytext.read(TUTORIAL).cells if cell.cell_type == "code"]
    scripts = [cell.removeprefix("%%sh") for cell in cells if cell.startswith("%%sh")]
    assert len(scripts) > 4
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", "".join(scripts)], env=os.environ | {"PATH": path}, check=True)


@pytest.fixture(scope="module")
def earlier_work(tmp_path_factory):
    """What the guides take for granted that their reader has made."""
    folder, config = tmp_path_factory.mktemp("earlier"), {"game": "stop_the_bus", **QUICK}
    train(config, folder / "runs/mine")
    train(config, folder / "runs/other", overrides={"ppo.gamma": 0.9})
    train(config | {"game": "banka_baver"}, folder / "runs/banka")
    train(config | {"game": "minibus", "env": {"ranks": 5, "suits": 2}}, folder / "runs/mini")
    return folder


def shortened(name, arguments):
    """The command with little work to do. A later option takes the place of an earlier one."""
    trains = ["steps=512", "num_envs=32", "ppo.batch_size=128", "evaluation={times=2,games=4}"]
    trains = [word for setting in trains for word in ("--set", setting)]
    more = {"train": trains, "sweep": trains, "score": ["--fraction", 0.001]}
    more |= {"benchmark": ["--games", 4], "tournament": ["--games", 4], "exploit": ["--games", 2]}
    more |= {"play": ["--no-browser"], "replay": ["--no-browser", "--last", 2]}
    more["sweep"] = [*trains, "--trials" if "--trials" in arguments else "--seeds", 2]
    more["exploit"] += [*trains[2:], "--steps", 512] * ("--minutes" in arguments)
    return [name, *arguments, *more.get(name, [])]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda path: path.stem)
def test_the_guides_commands_run(path, earlier_work, here, monkeypatch):
    text = path.read_text("utf-8")
    monkeypatch.setattr("kortspel_app.table.server.serve", lambda *_: None)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(here))
    for run in (earlier_work / "runs").iterdir():
        if f"--out runs/{run.name}" not in text:
            shutil.copytree(run, here / "runs" / run.name)
    for before, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", text, re.DOTALL):
        if saved_as := re.findall(r"(?:[Ss]ave|[Pp]ut)\s[^.]*?\sas\s+`(\w+\.\w+)`", before):
            (here / saved_as[-1]).write_text(block)
            monkeypatch.delitem(sys.modules, saved_as[-1].removesuffix(".py"), raising=False)
        elif language == "python":
            exec(block, {"__name__": "sample"})
        for line in block.splitlines() if language == "sh" else ():
            program, name, *arguments = shlex.split(line, comments=True)
            if program == "kortspel" and "--scheduler" not in arguments:
                result = cli(*shortened(name, arguments))
                assert result.exit_code == 0, f"{line}\n{result.stderr}"


@pytest.mark.slow
def test_the_site_builds_with_every_public_name_and_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "docs", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    site = "".join(page.read_text("utf-8") for page in tmp_path.glob("reference/api/*.html"))
    sources = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/api/*.md"))
    for package in map(import_module, re.findall(r"automodule:: ([a-z_.]+)\n", sources)):
        for name in set(package.__all__) - {"__version__"}:
            assert inspect.getdoc(getattr(package, name))
            assert f'id="{package.__name__}.{name}"' in site
