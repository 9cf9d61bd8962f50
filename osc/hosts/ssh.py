"""SSH to a cluster's hosts: one configuration, and shared connections, for osc and Ansible."""

import logging
import os
import re
import shlex
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from osc.hosts.scratch import Scratch
from osc.hosts.ssh_config import SshConfig
from osc.model.cluster import Host
from osc.model.concurrency import in_parallel, pause
from osc.model.directory import ClusterDirectory
from osc.model.errors import OscError, SshError, UsageError, raise_together
from osc.model.spec import Spec

Value = TypeVar("Value")
log = logging.getLogger(__name__)

_CONNECTION_FAILED = 255
_AT_ONCE = 32
_AT_ONCE_THROUGH_A_JUMP = 8  # sshd drops connections once ten are logging in
# RHEL 7.1 and 7.2 let sudo run only with a terminal, so this gives it one beside its streams.
_SUDO = """\
import fcntl, os, subprocess, sys, termios
terminal = os.openpty()[1]
def take_terminal():
    os.setsid()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
command = ["sudo", "-n", "-H", "--", "sh", "-c", sys.argv[1]]
sys.exit(subprocess.call(command, preexec_fn=take_terminal))
"""


class UnreachableError(SshError):
    """The connection failed, as opposed to the command."""


def require_client() -> None:
    if not shutil.which("ssh"):
        raise UsageError("There is no `ssh` command on PATH.", remedy="Install the OpenSSH client.")


class Ssh:
    def __init__(self, hosts: Sequence[Host], spec: Spec, directory: ClusterDirectory) -> None:
        require_client()
        self.hosts, self.directory, self._spec = hosts, directory, spec
        self._scratch = Scratch()
        self.scratch = self._scratch.path
        self._running: set[subprocess.Popen[str]] = set()
        (self.scratch / "sockets").mkdir()
        try:
            self.config = SshConfig(hosts, spec, directory, self.scratch)
        except BaseException:
            self._scratch.remove()
            raise
        is_indirect = any(map(self.config.is_indirect, hosts))
        self._gate = threading.Semaphore(_AT_ONCE_THROUGH_A_JUMP if is_indirect else _AT_ONCE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in list(self._running):
            process.kill()
        stoppers = [
            subprocess.Popen(
                ["ssh", "-F", os.devnull, "-S", path, "-O", "exit", "any"],
                stderr=subprocess.DEVNULL,
            )
            for path in (self.scratch / "sockets").iterdir()
        ]
        for stopper in stoppers:
            stopper.wait()
        self._scratch.remove()

    def argv(self, host: Host, *options: str) -> list[str]:
        return ["ssh", "-F", os.fspath(self.config.path), *options, host.ssh_target or host.name]

    def as_root(self, host: Host, script: str) -> str:
        if self.config.user(host) == "root":
            return script
        return shlex.join(["/usr/bin/python", "-c", _SUDO, script])

    def endpoint(self, host: Host, port: int) -> tuple[str, int]:
        """Where this machine can reach a host's port: through a tunnel, if SSH needs a jump."""
        if not self.config.is_indirect(host):
            return host.public_ip, port
        with socket.create_server(("127.0.0.1", 0)) as probe:
            local_port = probe.getsockname()[1]
        # The shared connection keeps the tunnel.
        tunnel = (
            "-o",
            "ExitOnForwardFailure=yes",
            "-L",
            f"127.0.0.1:{local_port}:{host.private_ip}:{port}",
        )
        self.run(host, "true", *tunnel, as_root=False)
        return "127.0.0.1", local_port

    def run(
        self, host: Host, script: str, *options: str, as_root: bool = True, timeout_s: float = 60
    ) -> str:
        """Run a shell script as root, and return its output. It must hold no secret."""
        with self._gate, self.start(host, script, *options, as_root=as_root) as process:
            try:
                output, errors = process.communicate(timeout=timeout_s)
            except subprocess.TimeoutExpired:
                raise UnreachableError(
                    f"{self.describe(host)} gave no answer in {timeout_s} s."
                ) from None
        self.check(host, process.returncode, errors or output)
        return output

    @contextmanager
    def start(
        self, host: Host, script: str, *options: str, as_root: bool = True
    ) -> Iterator[subprocess.Popen[str]]:
        pause(0)
        log.debug("ssh %s: %s", host.name, " ".join(script.split())[:200])
        process = subprocess.Popen(
            [*self.argv(host, *options), self.as_root(host, script) if as_root else script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._running.add(process)
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            self._running.discard(process)
            for pipe in filter(None, (process.stdout, process.stderr)):
                with suppress(OSError):
                    pipe.close()

    def check(self, host: Host, status: int, errors: str) -> None:
        # The first line may be a jump host's, and say more than the last.
        reason = (
            "; ".join(dict.fromkeys(errors.strip().splitlines()[-3:])) or f"exit status {status}"
        )
        remedy = "Check that the host is up, and that this machine may connect to it."
        if "HOST IDENTIFICATION HAS CHANGED" in errors:
            reason = "it shows another host key than the known one"
            remedy = _changed_key_remedy(errors)
        elif "Permission denied" in errors and host.ssh_target:
            reason += _locked_key_hint(self._spec.ssh_key)
            remedy = (
                "Check --ssh-user and --ssh-key. osc never prompts: add a locked key to ssh-agent."
            )
        if status == _CONNECTION_FAILED:
            raise UnreachableError(
                f"Cannot reach {self.describe(host)} by SSH: {reason}", remedy=remedy
            )
        if status and re.search("^sudo: ", errors, re.MULTILINE):
            raise SshError(
                f"{self.config.user(host)} cannot become root on {self.describe(host)}: {reason}",
                remedy="Log in as root, or as a user whom sudo asks for no password.",
            )
        if status:
            raise SshError(f"A command failed on {self.describe(host)}: {reason}")

    def describe(self, host: Host) -> str:
        where = f"{self.config.address(host)}:{self.config.port(host)}"
        return where if host.ssh_target else f"{host.hostname} ({where})"


def _changed_key_remedy(errors: str) -> str:
    """ssh names the entry, which may be a jump host's, and its file, where names may be hashed."""
    name = re.search(r"[Hh]ost key for (\S+) has changed", errors)
    offending = re.search(r"^Offending \S+ key in (.*):\d+\s*$", errors, re.MULTILINE)
    remedy = "Unless the host was rebuilt, someone may be posing as it."
    if not (name and offending):
        return remedy
    # The cluster's file is reached through a link that is about to go.
    file = Path(offending[1]).resolve()
    forget = shlex.join(["ssh-keygen", "-R", name[1], "-f", str(file)])
    return f"{remedy} If it was, forget its old key: {forget}"


def _locked_key_hint(key: Path | None) -> str:
    if not key:
        return ""
    command = ["ssh-keygen", "-y", "-P", "", "-f", str(key)]
    complaint = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True
    ).stderr
    if "passphrase" in complaint:
        return f" ({key} has a passphrase, and no agent holds it)"
    return f" ({complaint.strip().splitlines()[-1]})" if complaint.strip() else ""


def try_each(
    function: Callable[[Host], Value], hosts: Iterable[Host]
) -> dict[Host, Value | OscError]:
    """Each host's value, or its failure."""

    def attempt(host: Host) -> tuple[Host, Value | OscError]:
        try:
            return host, function(host)
        except OscError as error:
            return host, error

    return dict(in_parallel(attempt, hosts, _AT_ONCE))


def on_each(function: Callable[[Host], Value], hosts: Iterable[Host]) -> dict[Host, Value]:
    """Each host's value. The failures of all hosts are raised together."""
    outcomes = try_each(function, hosts)
    raise_together([outcome for outcome in outcomes.values() if isinstance(outcome, OscError)])
    return {host: value for host, value in outcomes.items() if not isinstance(value, OscError)}
