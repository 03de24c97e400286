"""What the page may ask. No request names a file, a module or an agent."""

from collections.abc import Callable, Mapping
from dataclasses import asdict

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kortspel import files
from kortspel.engine.game import Setup
from kortspel.errors import KortspelError, true_or_false, whole_number
from kortspel.interfaces.recording import as_stored
from kortspel_app.table.replay import Replay
from kortspel_app.table.room import Finished, Room

Message = Mapping[str, object]
Query = Mapping[str, str]
_MAX_MESSAGE_BYTES = 1024


def live_routes(room: Room) -> list[Route]:
    def on_current_turn(path: str, answer: Callable[[Message], object]) -> Route:
        def checked(message: Message) -> object:
            if whole_number("turn", message.get("turn"), 0, 2**53) != room.turn:
                return JSONResponse(room.status(), 409)
            return answer(message)

        return _post(path, checked)

    def next_turn() -> object:
        room.end_turn()
        return room.status(with_frames=True)

    def move(message: Message) -> object:
        paused = true_or_false("paused", message.get("paused", False))
        room.table.move(message.get("action"), message.get("ms"), paused)
        return next_turn()

    def deal_again(_: Message) -> object:
        room.table.deal()
        return next_turn()

    def skip(_: Message) -> object:
        room.table.skip()
        return next_turn()

    def sit(message: Message) -> object:
        room.sit(message)
        return room.status(with_frames=True)

    def finished(query: Query) -> Finished:
        return room.finished(query.get("game"))

    async def review(request: Request) -> Response:
        game, is_closing = finished(request.query_params), request.app.state.is_closing
        return JSONResponse(await run_in_threadpool(game.review, is_closing))

    return [
        _get("status", lambda _: room.status()),
        _get("opening", lambda _: room.status(with_frames=True)),
        _get("offers", lambda _: room.offers()),
        _get("lessons", lambda _: _lessons(room.table.setup)),
        _get("record", lambda _: as_stored(room.table.record()).to_dict()),
        on_current_turn("move", move),
        on_current_turn("hint", lambda _: room.table.hint() | {"turn": room.turn}),
        on_current_turn("new", deal_again),
        _post("skip", skip),
        _post("sit", sit),
        _get("last/record", lambda query: as_stored(finished(query).record).to_dict()),
        _get("last/progress", lambda query: finished(query).progress()),
        Route("/api/last/review", review),
        *_watching("last/", lambda query: finished(query).replay),
    ]


def replay_routes(replay: Replay) -> list[Route]:
    return [_get("status", lambda _: replay.opening()), *_watching("", lambda _: replay)]


def _watching(prefix: str, replay: Callable[[Query], Replay]) -> list[Route]:
    async def frame(request: Request) -> Response:
        watched, message = replay(request.query_params), await _message(request)
        return JSONResponse(watched.status(message.get("index"), message.get("seat")))

    return [
        _get(f"{prefix}opening", lambda query: replay(query).opening()),
        _get(f"{prefix}lessons", lambda query: _lessons(replay(query).setup)),
        Route(f"/api/{prefix}frame", frame, methods=["POST"]),
    ]


def _lessons(setup: Setup) -> object:
    return list(map(asdict, setup.game.lessons(setup))) if setup.game.lessons else []


def _get(path: str, answer: Callable[[Query], object]) -> Route:
    async def handle(request: Request) -> Response:
        return JSONResponse(answer(request.query_params))

    return Route(f"/api/{path}", handle)


def _post(path: str, answer: Callable[[Message], object]) -> Route:
    """An answer never awaits between checking a message and acting on it, so no two interleave."""

    async def handle(request: Request) -> Response:
        reply = answer(await _message(request))
        return reply if isinstance(reply, Response) else JSONResponse(reply)

    return Route(f"/api/{path}", handle, methods=["POST"])


async def _message(request: Request) -> Message:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_MESSAGE_BYTES:
            raise KortspelError("The message is too long.")
    message = files.parse_json(body.decode("utf-8", "replace"), "The message")
    if not isinstance(message, dict):
        raise KortspelError("The message must be a JSON object.")
    return message
