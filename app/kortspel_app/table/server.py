"""The local web server. No request names a file, a module or an agent."""

import os
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from kortspel import files
from kortspel.errors import KortspelError, whole_number
from kortspel.interfaces.recording import as_stored
from kortspel_app.table.live import LiveTable
from kortspel_app.table.replay import Replay
from kortspel_app.terminal import say

HOST = "127.0.0.1"
_MAX_MESSAGE_BYTES = 1024
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

# Handlers never await between checking a message and acting on it, so no two interleave.
Handler = Callable[[Request], Awaitable[Response]]


def live_routes(table: LiveTable) -> list[Route]:
    def on_current_turn(act: Callable[[dict[str, Any]], Any]) -> Handler:
        async def handle(request: Request) -> Response:
            message = await _message(request)
            if whole_number("turn", message.get("turn"), 0, 2**53) != table.turn:
                return JSONResponse(table.status(), 409)
            return JSONResponse(act(message))

        return handle

    def move(message: dict[str, Any]) -> Any:
        return table.status(table.move(message.get("action"), message.get("ms")))

    async def status(_: Request) -> Response:
        return JSONResponse(table.status())

    async def record(_: Request) -> Response:
        return JSONResponse(as_stored(table.record()))

    return [
        Route("/api/status", status),
        Route("/api/record", record),
        Route("/api/move", on_current_turn(move), methods=["POST"]),
        Route("/api/hint", on_current_turn(lambda _: table.hint()), methods=["POST"]),
        Route(
            "/api/new", on_current_turn(lambda _: table.status(table.new_game())), methods=["POST"]
        ),
    ]


def replay_routes(replay: Replay) -> list[Route]:
    async def status(_: Request) -> Response:
        return JSONResponse(replay.opening())

    async def frame(request: Request) -> Response:
        message = await _message(request)
        return JSONResponse(replay.status(message.get("index"), message.get("seat")))

    return [Route("/api/status", status), Route("/api/frame", frame, methods=["POST"])]


async def _message(request: Request) -> dict[str, Any]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_MESSAGE_BYTES:
            raise KortspelError("The message is too long.")
    message = files.parse_json(body.decode("utf-8", "replace"), "The message")
    if not isinstance(message, dict):
        raise KortspelError("The message must be a JSON object.")
    return message


def make_app(routes: list[Route], port: int) -> Starlette:
    suffix = "" if port == 80 else f":{port}"
    hosts = {HOST + suffix, f"localhost{suffix}"}

    async def guard(request: Request, call_next: Handler) -> Response:
        """Keeps out other sites' pages, also those that point their own name at this machine."""
        host = request.headers.get("host")
        if host not in hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"error": "Only this table's own page may talk to it."}, 403)
        try:
            response = await call_next(request)
        except KortspelError as error:
            response = JSONResponse({"error": str(error).encode("utf-8", "replace").decode()}, 400)
        response.headers.update(_HEADERS)
        return response

    def static(path: Path) -> Route:
        async def send(_: Request) -> Response:
            return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])

        return Route("/" + path.name.removesuffix("index.html"), send)

    pages = [static(path) for path in (Path(__file__).parent / "static").iterdir()]
    return Starlette(routes=routes + pages, middleware=[Middleware(BaseHTTPMiddleware, guard)])


def listen(port: int | None) -> socket.socket:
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
    config = uvicorn.Config(
        make_app(routes, port), log_level="warning", lifespan="off", use_colors=False
    )
    uvicorn.Server(config).run([listener])
