"""One call of a stand-in command: its arguments, its streams, and the host that it runs on."""

import argparse
import marshal
import os
import posixpath
import select
import socket
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins.mirror import Mirror


class CommandError(Exception):
    """Ends a command with a message on standard error."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Surroundings:
    """What lies beyond a host."""

    mirror: Mirror
    machine_at: Callable[[str], Machine | None]


class _StrictParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{self.prog}: {message}")


@dataclass(frozen=True)
class Call:
    machine: Machine
    surroundings: Surroundings
    argv: list[str]
    cwd: str
    environment: Mapping[str, str]
    streams: list[int]
    caller: socket.socket

    @property
    def files(self) -> Filesystem:
        return self.machine.files

    def absolute(self, path: str) -> str:
        return posixpath.join(self.cwd, path)

    def parse(self, *options: str, arguments: list[str] | None = None) -> Any:
        """Read the arguments. An option is `-q|--quiet`, `--name=` or, if it repeats, `--enable+`.

        The other words are `words`.
        """
        parser = _StrictParser(posixpath.basename(self.argv[0]), add_help=False, allow_abbrev=False)
        parser.add_argument("words", nargs="*")
        for option in options:
            action = {"=": "store", "+": "append"}.get(option[-1], "store_true")
            parser.add_argument(*option.rstrip("=+").split("|"), action=action)
        return parser.parse_intermixed_args(self.argv[1:] if arguments is None else arguments)

    def read_input(self) -> str:
        return b"".join(iter(lambda: os.read(self.streams[0], 1 << 16), b"")).decode()

    def say(self, text: str, *, as_error: bool = False) -> None:
        self.wait(0)
        data = f"{text}\n".encode()
        while data:
            data = data[os.write(self.streams[2 if as_error else 1], data) :]

    def wait(self, seconds: float) -> None:
        """Raises BrokenPipeError once the process that stands for this call has been killed."""
        hang_up = select.poll()
        hang_up.register(self.caller, select.POLLIN)
        if hang_up.poll(seconds * 1000):
            raise BrokenPipeError


Command = Callable[[Call], int | None]


def answer_call(
    commands: Mapping[str, Command],
    machine: Machine,
    surroundings: Surroundings,
    caller: socket.socket,
) -> None:
    with caller, suppress(BrokenPipeError, ConnectionResetError, EOFError):
        data, streams, _, _ = socket.recv_fds(caller, 1 << 17, 3)
        try:
            argv, cwd, environment = marshal.loads(data)
            decoded = {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}
            call = Call(machine, surroundings, argv, cwd, decoded, streams, caller)
            status = _run(commands[posixpath.basename(argv[0])], call)
        finally:
            for stream in streams:
                os.close(stream)
        caller.send(bytes([status]))


def _run(command: Command, call: Call) -> int:
    try:
        return command(call) or 0
    except CommandError as error:
        call.say(str(error), as_error=True)
        return error.status
    except BrokenPipeError:
        raise
    except Exception as error:
        traceback.print_exc()
        call.say(f"{call.argv[0]}: the stand-in failed: {error!r}", as_error=True)
        return 1
