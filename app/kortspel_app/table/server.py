"""The local web server, and the requests that it answers."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from kortspel import files
from kortspel.engine.game import Setup
from kortspel.errors import KortspelError, true_or_false, whole_number
from kortspel.interfaces.recording import as_stored
from kortspel_app.table.replay import Replay
from kortspel_app.table.room import Finished, Room
from kortspel_app.terminal import say

HOST = "127.0.0.1"
# A page finds a restarted server, and remembers its lessons and pace, only on the same port.
USUAL_PORT = 5252
# Names this run of the server. A page sends back the name that it first met.
_RUN_HEADER = "Kortspel-Run"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Handler = Callable[[Request], Awaitable[Response]]


def make_app(routes: list[Route], port: int) -> Starlette:
    suffix = "" if port == 80 else f":{port}"
    hosts = {HOST + suffix, f"localhost{suffix}"}
    run = secrets.token_hex(8)

    async def guard(request: Request, call_next: Handler) -> Response:
        """Keeps out other sites' pages, also those that point their own name at this machine."""
        host = request.headers.get("host")
        if host not in hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"error": "Only this table's own page may talk to it."}, 403)
        if request.headers.get(_RUN_HEADER, run) != run:
            return JSONResponse({"error": "The server has been restarted."}, 409)
        try:
            response = await call_next(request)
        except KortspelError as error:
            response = JSONResponse({"error": str(error).encode("utf-8", "replace").decode()}, 400)
        response.headers.update(_HEADERS | {_RUN_HEADER: run})
        return response

    def static(path: Path) -> Route:
        async def send(_: Request) -> Response:
            return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])

        return Route("/" + path.name.removesuffix("index.html"), send)

    pages = [static(path) for path in (Path(__file__).parent / "static").iterdir()]
    app = Starlette(routes=routes + pages, middleware=[Middleware(BaseHTTPMiddleware, guard)])
    app.state.is_closing = lambda: False
    return app


def listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    port = whole_number("--port", port or 0, 0, 65535)
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise KortspelError(
            f"Cannot listen on port {port}: {reason}. Choose another, or leave --port out."
        ) from error


def serve(routes: list[Route], listener: socket.socket, open_browser: bool) -> None:
    # Without this, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    address = f"http://{HOST}:{port}/"
    say(f"The table is at {address} (Ctrl-C closes it)")
    if open_browser:  # in a thread, since some browsers hold their caller until they close
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    app = make_app(routes, port)
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", lifespan="off", use_colors=False)
    )
    app.state.is_closing = lambda: server.should_exit  # it waits for every answer under way
    server.run([listener])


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
