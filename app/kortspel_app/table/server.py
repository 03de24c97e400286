"""The local web server."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from kortspel.errors import KortspelError, whole_number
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
