import re

import numpy as np
import pytest
from starlette.testclient import TestClient

from helpers import SCRIPTED
from kortspel import Record
from kortspel.cards import NAMES, pretty
from kortspel.engine.game import Setup, get_game
from kortspel_app.table.live import LiveTable
from kortspel_app.table.server import live_routes, make_app


def sit_down(game, players=3):
    table = LiveTable(Setup.of(get_game(game), players, {}), [SCRIPTED[game]], 0, None)
    return TestClient(make_app(live_routes(table), 8000), "http://127.0.0.1:8000")


def may_know(env):
    """Apart from showdowns, which are in plain sight when they come."""
    view = env.view("player_0")
    heaps = (
        (view.hand, view.table, *view.known) if hasattr(view, "hand") else (view.pile, *view.stacks)
    )
    return {card for heap in heaps for card in heap}


def test_nothing_sent_during_play_holds_a_card_that_the_user_may_not_know(game, tmp_path):
    client, rng, sent = sit_down(game), np.random.default_rng(0), []
    reply = client.get("/api/status")
    while not (status := reply.json())["over"]:
        assert client.get("/api/record").status_code == 400
        assert "seed" not in reply.text
        sent.append(status)
        action = int(rng.choice(status["legal"])) if status["legal"] else None
        reply = client.post("/api/move", json={"turn": status["turn"], "action": action})
    (tmp_path / "game.json").write_bytes(client.get("/api/record").content)

    known = []
    for env in Record.load(tmp_path / "game.json").replay():
        if env.agent_selection == "player_0" and not env.result:
            known.append(may_know(env))
    asked = [status for status in sent if status["legal"]]
    assert len(asked) == len(known) >= 3
    for status, allowed in zip(asked, known, strict=True):
        assert set(re.findall(r"'(\w[CDHS])'", str(status["frame"]))) <= allowed
    log = " ".join({line for status in sent for line in status["log"]})
    taken = {card for card in NAMES if f"took {pretty(card)}" in log}
    for frame in (frame for status in sent for frame in status["frames"] if not frame["is_recap"]):
        assert {card for place in frame["scene"]["places"][1:] for card in place["cards"]} <= {
            None,
            *taken,
        }


def test_what_the_page_is_told_does_not_depend_on_hidden_cards():
    told = set()
    for hidden in (["7D", "8D", "KC"], ["2S", "3H", "QC"]):
        table = LiveTable(Setup.of(get_game("stop_the_bus"), 2, {}), ["pretrained"], 0, None)
        position = {"hands": [["AS", "AH", "2C"], hidden], "table": ["AD", "9D", "4S"], "dealer": 1}
        table._env.reset(0, position)
        told.add(str((table.status(table._film()), table.hint())))
    assert len(told) == 1


def test_a_repeated_message_is_played_once(game):
    client = sit_down(game)
    message = {"turn": client.get("/api/status").json()["turn"], "action": 0}
    first, second = (client.post("/api/move", json=message) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 409)
    assert second.json() == first.json() | {"frames": []}


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"[]", b"\xff", b"[" * 1000, b" " * 5000, b'{"action": 0}', b'{"turn": 1}'),
        *(
            b'{"turn": 1, "action": %s}' % action
            for action in (b"9", b"true", b'"os:abort"', b'"\\ud800"')
        ),
        *(b'{"turn": 1, "action": 1, "ms": %s}' % ms for ms in (b"NaN", b"-5", b'"1"', b"1e99")),
    ],
    ids=lambda body: str(body[:40]),
)
def test_a_malformed_message_changes_nothing(body):
    client = sit_down("banka_baver")
    before = client.get("/api/status").json()
    assert client.post("/api/move", content=body).status_code == 400
    assert client.get("/api/status").json() == before


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.test:8000"},
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:9"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(headers):
    client = sit_down("stop_the_bus")
    assert client.get("/api/status", headers=headers).status_code == 403
    assert client.post("/api/new", json={"turn": 1}, headers=headers).status_code == 403


def test_only_the_pages_own_files_are_served():
    client = sit_down("stop_the_bus")
    statuses = [client.get(path).status_code for path in ("/", "/main.js", "/%2e%2e/server.py")]
    assert statuses == [200, 200, 404]
