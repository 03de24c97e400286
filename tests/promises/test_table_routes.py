"""What a program may ask of `kortspel play` and `kortspel replay`.

table-v1.json is what `released_answers` gave at the first release. It is never regenerated.
"""

import json
from pathlib import Path
from unittest.mock import patch

import pytest
from starlette.testclient import TestClient

from helpers import cli
from kortspel_app.table.server import make_app

HERE = Path(__file__).parent
FLAGS = {
    "stop_the_bus": "--against greedy --against pretrained --players 3 --rule tokens=2",
    "banka_baver": "--against counter --against reflex --players 3 --rule max_cards=60",
}


def served(*arguments):
    with patch("kortspel_app.table.server.serve") as serve:
        assert cli(*arguments, "--port", 0, "--no-browser").exit_code == 0
    return TestClient(make_app(serve.call_args.args[0], 8000), "http://127.0.0.1:8000/api/")


def fields(reply, path=""):
    if isinstance(reply, list):
        return {field for each in reply for field in fields(each, path)}
    if isinstance(reply, dict):
        return {field for key, each in reply.items() for field in fields(each, f"{path}/{key}")}
    return {path}


def released_answers(game):
    """The fields of each route's replies, and the values that a program would act on."""
    found, values = set(), []

    def ask(client, path, message=None):
        reply = client.post(path, json=message) if message else client.get(path)
        found.update(fields(reply.json(), f"{reply.status_code} {path} "))
        return reply.json()

    table = served("play", game, "--seed", 7, *FLAGS[game].split())
    status = ask(table, "status")
    ask(table, "record")
    ask(table, "move", {"turn": 0, "action": 0})
    while not status["over"]:
        legal, turn = status["legal"], status["turn"]
        if legal:
            values.append([turn, legal, status["frame"]["scene"]["middle"][-1]])
        action = legal[(turn % 7 == 0) * turn % len(legal)] if legal else None
        if action == 0:  # a slap after a hint is slowed
            assert sum(ask(table, "hint", {"turn": turn})["chances"]) == pytest.approx(1)
        status = ask(table, "move", {"turn": turn, "action": action, "ms": 400 if action else None})
    values += [status["names"], ask(table, "record")]
    values.append(ask(table, "new", {"turn": status["turn"]})["frame"]["scene"]["middle"])

    replay = served("replay", HERE / f"v1/record-{game}.json", "--seat", 1)
    status = ask(replay, "status")
    ask(replay, "frame", {"index": status["length"] - 1, "seat": None})
    values += [status[key] for key in ("mode", "names", "seat", "index")]
    return {"fields": sorted(found), "values": values}


@pytest.mark.filterwarnings("ignore:pretrained plays under other rules")
def test_the_same_flags_and_messages_play_the_same_game(game):
    promised = json.loads((HERE / "table-v1.json").read_text("utf-8"))[game]
    answers = released_answers(game)
    assert not set(promised["fields"]) - set(answers["fields"])
    assert answers["values"] == promised["values"]


@pytest.mark.parametrize(
    ("game", "levels", "rules"),
    [
        ("stop_the_bus", "Beginner Steady Champion", {"tokens": "1", "stand_pat": "Compulsory"}),
        (
            "banka_baver",
            "Beginner Quick Sharp Champion",
            {"pounce": "Allowed", "early_penalty": "A card"},
        ),
    ],
)
def test_a_table_can_be_picked_played_reviewed_and_watched(game, levels, rules):
    table = served("play", "--seed", 1)
    assert table.get("status").json()["mode"] == "lobby"
    offer = next(each for each in table.get("offers").json()["games"] if each["name"] == game)
    assert {level["title"] for level in offer["levels"]} >= set(levels.split())

    picks = {"game": game, "level": "Beginner", "players": 3, "rules": rules}
    status = table.post("sit", json=picks).json()
    assert table.get("opening").json() == status
    assert fields(table.get("lessons").json()) >= {"/topic", "/title", "/text", "/pictures/cards"}
    while status["legal"]:
        move = {"turn": status["turn"], "action": 1, "ms": 900, "paused": True}
        status = table.post("move", json=move).json()
    while not status["over"]:
        status = table.post("skip", json={}).json()

    assert table.get("last/record").json() == table.get("record").json()
    assert table.get("last/lessons").json() == table.get("lessons").json()
    if game == "stop_the_bus":  # the other's review has the same form, and takes long
        assert fields(table.get("last/review").json()) >= {
            *("/agent", "/decisions", "/agreed", "/moves/index", "/moves/cost"),
            *("/moves/played/action", "/moves/better/action", "/moves/frame/scene/middle"),
        }
    opening = table.get("last/opening").json()
    assert opening["chapters"][0] == 0
    last = table.post("last/frame", json={"index": opening["length"] - 1, "seat": 0}).json()
    assert last["frame"] == status["frame"]
