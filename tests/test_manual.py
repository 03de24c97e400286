"""The manual's samples run, its generated parts are current, and its site builds."""

import inspect
import os
import re
import runpy
import shlex
import subprocess
import sys
from importlib import import_module

import jupytext
import pytest
import typer

from helpers import ROOT
from kortspel_app.main import app
from kortspel_train.config.resolving import load_config

TABLES = runpy.run_path(str(ROOT / "docs/tables.py"))
TUTORIAL = ROOT / "docs/tutorial.md"
every_page = pytest.mark.parametrize(
    "path", TABLES["PAGES"], ids=lambda path: str(path.relative_to(ROOT))
)


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)


@every_page
@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_the_samples_work(path, here, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(here))
    for code in blocks(path, "python"):
        exec(code, {"__name__": "sample"})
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


@pytest.mark.slow
def test_the_site_builds_with_every_public_name_and_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    site = "".join(page.read_text("utf-8") for page in tmp_path.glob("reference/api/*.html"))
    sources = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/api/*.md"))
    for package in map(import_module, re.findall(r"::: ([a-z_.]+)\n", sources)):
        for name in set(package.__all__) - {"__version__"}:
            assert inspect.getdoc(getattr(package, name))
            assert f'id="{package.__name__}.{name}"' in site
