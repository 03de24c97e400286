import re
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from starlette.testclient import TestClient

from helpers import SCRIPTED, cli
from kortspel import KortspelError, Record, stop_the_bus
from kortspel.cards import NAMES, pretty
from kortspel_app.table.room import Room
from kortspel_app.table.server import USUAL_PORT, listen, live_routes, make_app
from table_helpers import DOOMED, room_for


def client_of(routes):
    return TestClient(make_app(routes, 8000), "http://127.0.0.1:8000")


def sit_down(game, players=3):
    return client_of(live_routes(room_for(game, SCRIPTED[game], players)))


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
        position = {"hands": [["AS", "AH", "2C"], hidden], "table": ["AD", "9D", "4S"], "dealer": 1}
        room = room_for("stop_the_bus", "pretrained", position=position)
        told.add(str((room.status(with_frames=True), room.table.hint())))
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


def test_the_released_flags_seat_the_same_table(monkeypatch):
    served = []
    monkeypatch.setattr("kortspel_app.table.server.serve", lambda *given: served.append(given))
    flags = "--against greedy --against random --players 5 --seed 7 --rule tokens=9 --port 0"
    assert cli("play", "stop_the_bus", *flags.split(), "--no-browser").exit_code == 0
    assert cli("play", "stop_the_bus").exit_code == 0
    (named, _, opens), (usual, _, opens_by_default) = served
    assert (opens, opens_by_default) == (False, True)

    env = stop_the_bus.env(5)
    env.reset(7)
    client = client_of(named)
    status = client.get("/api/status").json()
    own = status["frame"]["scene"]["places"][0]
    assert status["names"] == ["You", "greedy 1", "random 2", "greedy 3", "random 4"]
    assert (tuple(own["cards"]), own["tokens"]) == (env.view("player_0").hand, 9)
    assert client_of(usual).get("/api/status").json()["names"][1:] == [
        f"pretrained-v2 {seat}" for seat in (1, 2, 3)
    ]

    tokens = client.get("/api/offers").json()["games"][0]["rules"][0]
    assert tokens["choices"]["9"] == tokens["value"] == 9
    picks = {"game": "stop_the_bus", "level": "Your own", "players": 3, "rules": {"tokens": "9"}}
    assert client.post("/api/sit", json=picks).json()["names"] == ["You", "greedy 1", "random 2"]


def test_flags_that_are_for_one_game_need_its_name():
    result = cli("play", "--against", "greedy")
    assert result.exit_code == 2
    assert "kortspel play GAME" in result.stderr


def test_a_second_server_finds_another_port():
    with listen(None) as first, listen(None) as second:
        assert second.getsockname()[1] not in (USUAL_PORT, first.getsockname()[1])


def test_every_offer_can_be_taken():
    client = client_of(live_routes(Room(seed=0)))
    assert client.get("/api/status").json() == {"mode": "lobby", "turn": 0}
    for game in client.get("/api/offers").json()["games"]:
        for number, level in enumerate(game["levels"]):
            labels = {rule["name"]: list(rule["choices"])[number % 2] for rule in game["rules"]}
            picks = {"game": game["name"], "level": level["title"], "players": 3, "rules": labels}
            with warnings.catch_warnings(action="ignore"):  # the top level meets a house rule
                status = client.post("/api/sit", json=picks).json()
            assert (status["level"], len(status["names"])) == (level["title"], 3)
            for rule in game["rules"]:
                assert status["rules"][rule["name"]] == rule["choices"][labels[rule["name"]]]


@pytest.mark.parametrize(
    "change",
    [
        *({"level": level} for level in ("greedy", "os:abort", "runs/bus", None, [])),
        *({"rules": rules} for rules in ({"max_turns": "1"}, {"tokens": 3}, {"tokens": "7"}, [])),
        *({"game": "poker"}, {"players": 17}, {"players": "4"}),
    ],
    ids=str,
)
def test_a_pick_that_was_not_offered_changes_nothing(change):
    client = sit_down("stop_the_bus")
    before = client.get("/api/status").json()
    picks = {"game": "stop_the_bus", "level": "Beginner", "players": 4} | change
    assert client.post("/api/sit", json=picks).status_code == 400
    assert client.get("/api/status").json() == before


def test_a_game_in_play_cannot_be_skipped_watched_or_reviewed(game):
    client = sit_down(game)
    replies = [client.post(f"/api/{path}", json={"index": 0}) for path in ("skip", "last/frame")]
    replies += [client.get(f"/api/last/{path}") for path in ("opening", "record", "review")]
    assert {reply.status_code for reply in replies} == {400}


def play_to_the_end(client):
    status = client.get("/api/status").json()
    while not status["over"]:
        status = client.post("/api/move", json={"turn": status["turn"], "action": 0}).json()
    return status


def test_the_next_game_does_not_wait_for_the_coach(monkeypatch):
    begun, dealt = threading.Event(), threading.Event()

    def review(*_):
        begun.set()
        return {"saw the deal": dealt.wait(30)}

    monkeypatch.setattr("kortspel_app.table.coach.Coach.review", review)
    with sit_down("stop_the_bus", players=2) as client, ThreadPoolExecutor() as pool:
        status = play_to_the_end(client)
        reply = pool.submit(client.get, "/api/last/review")
        assert begun.wait(30)
        client.post("/api/new", json={"turn": status["turn"]})
        dealt.set()
        assert reply.result().json() == {"saw the deal": True}


def test_the_last_record_outlasts_a_new_game():
    client = sit_down("stop_the_bus", players=2)
    status = play_to_the_end(client)
    record = client.get("/api/record").json()
    client.post("/api/new", json={"turn": status["turn"]})
    assert client.get("/api/last/record").json() == record


def test_the_lobby_keeps_each_games_picks():
    room = Room()
    room.sit({"game": "stop_the_bus", "level": "Steady", "rules": {"tokens": "5"}})
    room.sit({"game": "banka_baver", "level": "Quick"})
    bus, banka = room.offers()["games"]
    assert (bus["level"], bus["rules"][0]["value"], banka["level"]) == ("Steady", 5, "Quick")


def test_a_replays_address_means_nothing_to_a_later_server():
    rooms = [room_for("stop_the_bus", "greedy", position=DOOMED, tokens=1) for _ in range(2)]
    for room in rooms:
        room.table.move(18, None)
        room.end_turn()
    ((first,), _) = (room.offers()["finished"] for room in rooms)
    assert first["summary"] == "Stop the Bus, Your own, 2 players: greedy 1 won"
    assert rooms[0].finished(str(rooms[0].status()["number"]))
    with pytest.raises(KortspelError, match="gone"):
        rooms[1].finished(str(first["number"]))
