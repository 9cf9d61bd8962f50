"""A host's SSH server. Like sshd, it reads its key and `authorized_keys` for each connection."""

import asyncio
import fcntl
import os
import re
import socket
import struct
import termios
from contextlib import suppress
from typing import Any

import asyncssh

from osc.sandbox.machines.filesystem import HOMES
from osc.sandbox.machines.machine import Machine

HOST_KEY = "/etc/ssh/ssh_host_ecdsa_key"
_CHUNK = 1 << 16


class _Logins(asyncssh.SSHServer):
    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def connection_made(self, connection: asyncssh.SSHServerConnection) -> None:
        self._connection = connection

    def begin_auth(self, username: str) -> bool:
        if username in HOMES:
            with suppress(ValueError):  # there are no keys
                keys = self._machine.files.read(f"{HOMES[username]}/.ssh/authorized_keys")
                self._connection.set_authorized_keys(asyncssh.import_authorized_keys(keys))
        return True

    def connection_requested(
        self, dest_host: str, dest_port: int, orig_host: str, orig_port: int
    ) -> bool:
        """Forward a connection, as a jump host does; but only on loopback."""
        return bool(re.fullmatch(r"127(\.\d+){3}", dest_host))


def serve_ssh(machine: Machine, loop: asyncio.AbstractEventLoop, connection: socket.socket) -> None:
    async def serve() -> None:
        with suppress(asyncssh.Error, OSError, ValueError):
            session = await asyncssh.run_server(
                connection,
                server_factory=lambda: _Logins(machine),
                server_host_keys=[asyncssh.import_private_key(machine.files.read(HOST_KEY))],
                process_factory=lambda process: _run(machine, process),
                encoding=None,
                line_editor=False,
                encryption_algs=["aes128-gcm@openssh.com", "aes128-ctr"],
                compression_algs=["none"],
                gss_host=None,
                config=[],
            )
            await session.wait_closed()

    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    asyncio.run_coroutine_threadsafe(serve(), loop).result()


async def _run(machine: Machine, process: Any) -> None:
    if process.term_type:
        ours, theirs = os.openpty()
        _resize(ours, *process.term_size[:2])
        stdin, outputs, stdio = os.dup(ours), {ours: process.stdout}, [theirs] * 3
    else:
        (in_theirs, stdin), (out, out_theirs), (errors, errors_theirs) = (
            os.pipe(),
            os.pipe(),
            os.pipe(),
        )
        outputs, stdio = (
            {out: process.stdout, errors: process.stderr},
            [in_theirs, out_theirs, errors_theirs],
        )
    user, ends = (
        process.get_extra_info("username"),
        map(process.get_extra_info, ("peername", "sockname")),
    )
    environment = {
        "USER": user,
        "HOME": HOMES[user],
        "SSH_CONNECTION": " ".join(f"{address} {port}" for address, port in ends),
        **({"TERM": process.term_type} if process.term_type else {}),
    }
    status = machine.spawn(process.command or "", stdio, environment)
    for descriptor in set(stdio):
        os.close(descriptor)

    async def finish() -> None:
        code = bytearray()
        await asyncio.gather(
            _copy_out(status, code.extend), *(_copy_out(d, s.write, s) for d, s in outputs.items())
        )
        process.exit(code[0] if code else 255)

    tasks = [asyncio.create_task(job) for job in (finish(), _copy_in(process, stdin))]
    await process.wait_closed()
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _copy_out(descriptor: int, write: Any, stream: Any = None) -> None:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb", 0)
    )
    try:
        with suppress(OSError):  # a terminal ends with an error
            while data := await reader.read(_CHUNK):
                write(data)
                if stream:
                    await stream.drain()
    finally:
        transport.close()


async def _copy_in(process: Any, descriptor: int) -> None:
    transport, _ = await asyncio.get_running_loop().connect_write_pipe(
        asyncio.Protocol, os.fdopen(descriptor, "wb", 0)
    )
    try:
        while not process.stdin.at_eof() and not transport.is_closing():
            try:
                transport.write(await process.stdin.read(_CHUNK))
            except asyncssh.TerminalSizeChanged as size:
                _resize(descriptor, size.width, size.height)
    finally:
        transport.close()


def _resize(terminal: int, width: int, height: int) -> None:
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))
