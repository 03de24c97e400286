"""What is promised of reports. The files in reports/ are never regenerated. The first release
wrote all but those of the score."""

import csv
import json
from pathlib import Path

import pytest

from helpers import cli, holds_all_of
from kortspel_agents import load_report

HERE = Path(__file__).parent
REPORTS = HERE / "reports"


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", ["exploit", "runs", "score", "search"])
def test_a_stored_file_opens_whole(name, here):
    load_report(REPORTS / f"{name}.json").save("again.json")
    stored = json.loads((REPORTS / f"{name}.json").read_text("utf-8"))
    assert holds_all_of(json.loads((here / "again.json").read_text("utf-8")), stored)
    shown = cli("report", REPORTS / f"{name}.json")
    assert shown.exit_code == 0
    assert ("lower bound" in shown.stdout) == (name == "exploit")


@pytest.mark.parametrize(
    "name", ["reports/exploit", "reports/runs", "reports/score", "v1/tournament"]
)
def test_a_csv_keeps_its_columns_in_their_places(name, here):
    assert cli("report", HERE / f"{name}.json", "--csv", "r.csv").exit_code == 0
    expected = rows_of(REPORTS / f"{Path(name).name}.csv")
    assert [row[: len(expected[0])] for row in rows_of("r.csv")] == expected
