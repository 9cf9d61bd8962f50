"""One rehearsal host: its files, its processes and its listening ports."""

import marshal
import os
import socket
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from osc.sandbox.machines import jail
from osc.sandbox.machines.filesystem import (
    PYTHON,
    STAND_IN_SOCKET,
    Filesystem,
    clear_for_boot,
    read_only_paths,
)
from osc.sandbox.network import Handler, Network


class Machine:
    def __init__(self, root: Path, private_ip: str, network: Network, python: Path) -> None:
        self.files = Filesystem(root)
        self.private_ip, self.public_ip = private_ip, ""
        self.admits: Callable[[int], bool] = lambda port: True  # the cloud's say, for outsiders
        self.services: dict[str, Any] = {}  # the running units, each with its own state
        self.lock, self.package_lock = threading.RLock(), threading.Lock()
        self._network, self._python = network, python
        self._handlers: dict[int, Handler] = {}
        self._listeners: dict[tuple[str, int], Callable[[], None]] = {}
        self._connections: set[socket.socket] = set()
        self._init: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self._init is not None

    def start(self, on_stand_in: Handler) -> None:
        """Start the host's first process. Raises OSError where namespaces are not to be had."""
        clear_for_boot(self.files)
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        hostname = self.files.read("/etc/hostname").strip() or "localhost"
        arguments = [
            str(self.files.root),
            str(theirs.fileno()),
            hostname,
            *read_only_paths(self._python),
        ]
        with theirs:
            init = subprocess.Popen(
                [PYTHON, "-IS", jail.__file__, *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={},
            )
        if (answer := self._requests.recv(4096)) != b"ready":
            init.wait()
            raise OSError(answer.decode() or "the host's first process died")
        self._init = init
        self._stand_ins = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        # Through a descriptor, since a socket's own path must be short.
        root = os.open(self.files.root, os.O_PATH)
        self._stand_ins.bind(f"/proc/self/fd/{root}{STAND_IN_SOCKET}")
        os.close(root)
        self._stand_ins.listen(64)
        threading.Thread(target=_accept, args=[self._stand_ins, on_stand_in], daemon=True).start()

    def stop(self) -> None:
        with self.lock:
            self._handlers.clear()
            self._rebind()
            self.services.clear()
            for connection in list(self._connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            if self._init:
                self._stand_ins.shutdown(socket.SHUT_RDWR)
                self._requests.close()
                self._init.wait()
                self._init = None

    def spawn(self, command: str, stdio: Sequence[int], environment: dict[str, str]) -> int:
        """Start a shell command. Return a pipe that gives its exit status as one byte."""
        status, theirs = os.pipe()
        with suppress(OSError):  # on a stopped host the pipe just ends
            socket.send_fds(
                self._requests, [marshal.dumps(("run", command, environment))], [*stdio, theirs]
            )
        os.close(theirs)
        return status

    def run(self, command: str) -> tuple[int, str]:
        """Run a shell command, and return its exit status and all its output."""
        output, theirs = os.pipe()
        with Path(os.devnull).open() as nothing:
            status = self.spawn(command, [nothing.fileno(), theirs, theirs], {})
        os.close(theirs)
        with os.fdopen(output, errors="replace") as text, os.fdopen(status, "rb") as code:
            printed = text.read()
            return (code.read(1) or b"\xff")[0], printed

    def set_hostname(self, name: str) -> None:
        self._requests.send(marshal.dumps(("hostname", name, "")))

    def listen(self, port: int, handler: Handler | None) -> None:
        """Answer on a port at each of the host's addresses; with no handler, stop doing so."""
        with self.lock:
            self._handlers.pop(port, None)
            self._handlers |= {port: handler} if handler else {}
            self._rebind()

    def set_public_ip(self, address: str) -> None:
        with self.lock:
            self.public_ip = address
            self._rebind()

    def _rebind(self) -> None:
        wanted = {
            (ip, port) for ip in (self.private_ip, self.public_ip) if ip for port in self._handlers
        }
        for endpoint in self._listeners.keys() - wanted:
            self._listeners.pop(endpoint)()
        for endpoint in wanted - self._listeners.keys():
            self._listeners[endpoint] = self._network.listen(*endpoint, self._answer)

    def _answer(self, connection: socket.socket) -> None:
        address, port = connection.getsockname()
        handler = self._handlers.get(port)
        # A copy, by which a power cut can end the connection whoever holds it.
        with connection, connection.dup() as copy:
            if handler and (address == self.private_ip or self.admits(port)):
                self._connections.add(copy)
                try:
                    handler(connection)
                finally:
                    self._connections.discard(copy)


def _accept(listener: socket.socket, handler: Handler) -> None:
    with listener, suppress(OSError):
        while True:
            threading.Thread(target=handler, args=[listener.accept()[0]], daemon=True).start()
