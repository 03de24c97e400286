"""Reports fit a phone and a narrow terminal."""

import re
import sys

import pytest

from kortspel_agents import benchmark, tournament
from kortspel_agents.stored.runs import RunGroups, SweepState, Trial
from kortspel_app.reports.layout import as_page, show
from kortspel_app.reports.runs import grouped
from kortspel_app.reports.sources import content_of
from report_helpers import BUS, exploit, report, result, run, scored

pytestmark = pytest.mark.slow

LONG = "runs/" + "a_name_without_anywhere_to_break_it_" * 3
FAILED = Trial("trial_000", {}, {"ppo.learning_rate": 0.00123456}, None, LONG)
REPORTS = {
    "sixteen seats": lambda: report(result(LONG, 0.1, players=16, truncated=3)),
    "line-up": lambda: benchmark(BUS, "greedy", [["random", "pretrained", "greedy"]], games=40),
    "tournament": lambda: tournament(BUS, ["random", *["greedy"] * 7], 2, games=40),
    "exploit": lambda: exploit(0.6, budget_steps=10**9, budget_seconds=600.0, sha256="f" * 64),
    "score": lambda: scored(-0.2, (LONG, "b")),
    "sweep": lambda: RunGroups(
        grouped([run(LONG, {2: 0.5}, config=f"# {LONG}"), run("b", {2: 0.6}, config="b = 1")]),
        SweepState(True, {}, [FAILED]),
    ),
}
STICKING_OUT = """[...document.querySelectorAll("html, body *")]
    .filter(each => each.getBoundingClientRect().right > 360.5
                    || (each.clientWidth && each.scrollWidth > each.clientWidth + 2))
    .map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module", params=REPORTS)
def content(request):
    return content_of(REPORTS[request.param]())


def cells_of(sections):
    tables = [section.table for section in sections if section.table]
    return [(t, row.cells) for t in tables for row in t.rows]


def test_a_phone_shows_every_figure_without_scrolling_sideways(content, new_user, tmp_path):
    (tmp_path / "r.html").write_text(as_page(content), "utf-8")
    page = new_user(touch=True).page
    page.goto((tmp_path / "r.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate(STICKING_OUT) == []
    assert page.locator(".verdict").bounding_box()["y"] < 120
    cells = cells_of(section for section in content.sections if section.on_page)
    shown = page.locator("td:not(.plot):visible").all_text_contents()
    assert shown == [cell for _, row in cells for cell in row if cell]


@pytest.mark.parametrize("width", [30, 45, 60, 80])
def test_a_narrow_terminal_breaks_no_figure(content, width, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show(content)
    screen = re.sub(r"\x1b\[\d*m", "", capsys.readouterr().out)
    assert max(map(len, screen.splitlines())) <= width
    for table, row in cells_of(section for section in content.sections if section.on_screen):
        assert all(cell in screen for cell in row[table.text_columns :])
