"""Just enough of an HTTP server for the sandbox's APIs."""

import ipaddress
import json
import re
import socket
import ssl
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]  # by lower-case name
    body: bytes
    has_client_certificate: bool

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Response:
    status: int = 200
    body: Any = b""  # text, bytes, or a value to send as JSON
    headers: Mapping[str, str] = field(default_factory=dict)


class HttpError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status, self.message = status, message


Application = Callable[[Request], Response]
Route = tuple[str, str, Callable[..., Response]]  # method, path pattern, handler


def dispatch(routes: list[Route], request: Request) -> Response:
    for method, pattern, handler in routes:
        if method == request.method and (match := re.fullmatch(pattern, request.path.rstrip("/"))):
            return handler(request, *match.groups())
    raise HttpError(404, f"The sandbox has no {request.method} {request.path}.")


def serve(
    application: Application, tls: ssl.SSLContext | None = None
) -> Callable[[socket.socket], None]:
    """Return a function that answers the requests of one connection."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            url = urlsplit(self.path)
            request = Request(
                self.command,
                url.path,
                dict(parse_qsl(url.query)),
                {name.lower(): value for name, value in self.headers.items()},
                self.rfile.read(int(self.headers.get("Content-Length", 0))),
                bool(tls and self.connection.getpeercert()),
            )
            if len(request.body) < int(self.headers.get("Content-Length", 0)):
                raise ConnectionResetError  # the client died while sending
            try:
                response = application(request)
            except HttpError as error:
                response = Response(error.status, {"message": error.message, "code": error.status})
            except Exception as error:
                traceback.print_exc()
                response = Response(500, {"message": f"The sandbox failed: {error!r}"})
            body = response.body.encode() if isinstance(response.body, str) else response.body
            self.send_response_only(response.status)
            self.send_header("Date", self.date_time_string())
            if not isinstance(body, bytes):
                body = json.dumps(body).encode()
                self.send_header("Content-Type", "application/json")
            for name, value in {**response.headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def handle(connection: socket.socket) -> None:
        with (
            suppress(OSError),
            tls.wrap_socket(connection, server_side=True) if tls else connection as stream,
        ):
            Handler(stream, ("", 0), None)  # type: ignore[arg-type]

    return handle


def fetch(url: str, proxy: str = "") -> tuple[int, bytes]:
    """GET a URL for a rehearsal host, to which nothing but loopback exists. Raises OSError."""
    response, body = exchange(url, proxy)
    return response.status, body


def exchange(
    url: str, proxy: str = "", headers: Iterable[tuple[str, str]] = ()
) -> tuple[HTTPResponse, bytes]:
    """The same, with headers both ways."""
    parts = urlsplit(proxy or url)
    try:
        local = ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        local = False
    if not local or parts.scheme != "http" or not url.startswith("http:"):
        raise OSError(
            f"Could not reach {parts.scheme}://{parts.netloc}: a rehearsal has only loopback HTTP"
        )
    connection = HTTPConnection(parts.netloc, timeout=10)
    try:
        connection.putrequest("GET", url if proxy else url.removeprefix(f"http://{parts.netloc}"))
        for name, value in headers:
            connection.putheader(name, value)
        connection.endheaders()
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()
