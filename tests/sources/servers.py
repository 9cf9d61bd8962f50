"""Web servers on loopback."""

import json
import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from osc.sandbox.web import Request, Response


def _family(address):
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def unused_port(address):
    with socket.create_server((address, 0), family=_family(address)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(application, address="127.0.0.1", certificate=None):
    """Yield the port. `certificate` is a file that also holds its key."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            headers = {name.lower(): ", ".join(self.headers.get_all(name)) for name in self.headers}
            sent = self.rfile.read(int(headers.get("content-length", 0)))
            query = dict(parse_qsl(url.query))
            response = application(Request(self.command, url.path, query, headers, sent, False))
            body = response.body
            if not isinstance(body, bytes):
                body = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response_only(response.status)
            for name, value in {**response.headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer  # noqa: N815

    class Server(ThreadingHTTPServer):
        address_family = _family(address)

        def server_bind(self):  # without a look-up of its own name
            self.socket.bind(self.server_address)

    with Server((address, 0), Handler) as server:
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.socket.getsockname()[1]
        server.shutdown()


def files_of(directory):
    def application(request):
        path = directory / request.path.lstrip("/")
        return Response(body=path.read_bytes()) if path.is_file() else Response(404)

    return application
