"""The manual's samples run, and its generated tables are current."""

import re
import runpy
import shlex

import pytest
import typer

from helpers import ROOT
from kortspel_app.main import app
from kortspel_train.config.loading import load_config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)


@every_page
def test_the_samples_work(path, here, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    for code in blocks(path, "python"):
        exec(code, {})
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
    tables = runpy.run_path(str(ROOT / "docs/tables.py"))
    assert tables["refreshed"](text) == text, "run `make docs`"
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (path.parent / target).exists()


def test_the_api_page_is_current():
    api = runpy.run_path(str(ROOT / "docs/api.py"))
    assert api["page"]() == api["PAGE"].read_text("utf-8"), "run `make docs`"
