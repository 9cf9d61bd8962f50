"""An HTTP proxy between osc and a cloud on loopback, which records requests and injects faults."""

import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Exchange:
    method: str
    url: str
    headers: dict
    body: bytes

    def forward(self):
        url = urlsplit(self.url)
        assert url.hostname.startswith("127.")
        connection = HTTPConnection(url.netloc, timeout=120)
        headers = self.headers | {"Content-Length": str(len(self.body))}
        connection.request(self.method, f"{url.path}?{url.query}".rstrip("?"), self.body, headers)
        response = connection.getresponse()
        try:
            return response.status, dict(response.getheaders()), response.read()
        finally:
            connection.close()


@dataclass
class Fault:
    pattern: str
    action: Callable
    times: int
    hits: int = 0


def answer(status, message="injected fault", **headers):
    """The request fails before it takes effect."""
    body = json.dumps({"error": {"message": message}}).encode()
    return lambda _: (status, {"Content-Type": "application/json", **headers}, body)


def lose_reply(exchange):
    """The request takes effect, and the connection drops."""
    exchange.forward()


def edit_request(change):
    def action(exchange):
        body = json.loads(exchange.body)
        change(body)
        exchange.body = json.dumps(body).encode()
        return exchange.forward()

    return action


def edit_reply(old, new):
    def action(exchange):
        status, headers, body = exchange.forward()
        return status, headers, re.sub(old.encode(), new.encode(), body)

    return action


class Proxy:
    def __init__(self):
        self.requests = []
        self._faults = []
        self._under_way = 0
        self._lock = threading.Lock()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if len(body) < int(self.headers.get("Content-Length", 0)):
                    raise ConnectionResetError  # osc died while sending
                reply = proxy._handle(Exchange(self.command, self.path, dict(self.headers), body))
                if reply is None:
                    self.close_connection = True
                    return
                status, headers, body = reply
                with suppress(OSError):
                    self.send_response_only(status)
                    for name, value in headers.items():
                        if name.lower() not in (
                            "content-length",
                            "transfer-encoding",
                            "connection",
                        ):
                            self.send_header(name, value)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.handle_error = lambda *_: None  # a killed osc resets its connections
        self._server.server_bind()
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        self.env = {"http_proxy": f"http://127.0.0.1:{self._server.server_port}", "no_proxy": ""}

    def on(self, pattern, action, times=1, *, first=False):
        """Act on the first requests whose `METHOD URL` matches; on all, if `times` is None."""
        self._faults.insert(
            0 if first else len(self._faults), fault := Fault(pattern, action, times)
        )
        return fault

    def settle(self):
        """Wait for the requests that an osc which has died left under way."""
        quiet = 0
        while quiet < 3:
            time.sleep(0.005)
            quiet = 0 if self._under_way else quiet + 1

    def clear(self):
        self._faults.clear()
        self.requests.clear()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def writes(self):
        return [line for line in self.requests if not re.match("GET |.*/auth/tokens$", line)]

    def _handle(self, exchange):
        line = f"{exchange.method} {exchange.url}"
        with self._lock:
            self.requests.append(line)
            due = [f for f in self._faults if f.hits != f.times and re.search(f.pattern, line)]
            for fault in due[:1]:
                fault.hits += 1
            self._under_way += 1
        try:
            return due[0].action(exchange) if due else exchange.forward()
        finally:
            with self._lock:
                self._under_way -= 1
