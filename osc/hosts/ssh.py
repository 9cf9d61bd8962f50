"""SSH to a cluster's hosts: one configuration, and shared connections, for osc and Ansible."""

import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from osc.model.cluster import Host
from osc.model.concurrency import in_parallel, pause
from osc.model.errors import OscError, SshError, UsageError, raise_together
from osc.model.state import ClusterDirectory

Value = TypeVar("Value")
log = logging.getLogger(__name__)

_CONNECTION_FAILED = 255
_AT_ONCE = 32
_OPTIONS = """\
Host *
  User root
  Port {port}
  IdentityFile {scratch}/cluster/{key}
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile {scratch}/cluster/{known_hosts}
  GlobalKnownHostsFile /dev/null
  StrictHostKeyChecking yes
  HostKeyAlgorithms ecdsa-sha2-nistp256
  UpdateHostKeys no
  CheckHostIP no
  BatchMode yes
  ConnectTimeout 10
  ServerAliveInterval 15
  ServerAliveCountMax 4
  ControlMaster auto
  ControlPath {scratch}/sockets/%n
  ControlPersist 120
  LogLevel ERROR
"""


class UnreachableError(SshError):
    """The connection failed, as opposed to the command."""


def require_client() -> None:
    if not shutil.which("ssh"):
        raise UsageError("There is no `ssh` command on PATH.", remedy="Install the OpenSSH client.")


class Ssh:
    def __init__(self, hosts: Sequence[Host], port: int, directory: ClusterDirectory) -> None:
        require_client()
        self.hosts, self.port, self.directory = hosts, port, directory
        # Not in TMPDIR: a socket's path must be short, and ssh misreads spaces and '%' in paths.
        self.scratch = Path(tempfile.mkdtemp(prefix="osc-", dir="/tmp"))
        self.config = self.scratch / "ssh_config"
        self._running: set[subprocess.Popen[str]] = set()
        (self.scratch / "sockets").mkdir()
        (self.scratch / "cluster").symlink_to(directory.path)
        # Keys are filed by server ID, because floating IPs pass from one server to the next.
        entries = (
            f"Host {host.name}\n  HostName {host.public_ip}\n  HostKeyAlias {host.server_id}\n"
            for host in hosts
        )
        options = _OPTIONS.format(
            port=port,
            scratch=self.scratch,
            key=directory.login_key.name,
            known_hosts=directory.known_hosts.name,
        )
        self.config.write_text("".join(entries) + options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in list(self._running):
            process.kill()
        stoppers = [
            subprocess.Popen(
                ["ssh", "-F", self.config, "-O", "exit", socket.name], stderr=subprocess.DEVNULL
            )
            for socket in (self.scratch / "sockets").iterdir()
        ]
        for stopper in stoppers:
            stopper.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def argv(self, host: Host, *options: str) -> list[str]:
        return ["ssh", "-F", os.fspath(self.config), *options, host.name]

    def run(self, host: Host, script: str, *options: str, timeout_s: float = 60) -> str:
        """Run a shell script as root, and return its output. It must hold no secret."""
        with self.start(host, script, *options) as process:
            try:
                output, errors = process.communicate(timeout=timeout_s)
            except subprocess.TimeoutExpired:
                raise UnreachableError(
                    f"{self.describe(host)} gave no answer in {timeout_s} s."
                ) from None
        self.check(host, process.returncode, errors or output)
        return output

    @contextmanager
    def start(self, host: Host, script: str, *options: str) -> Iterator[subprocess.Popen[str]]:
        pause(0)
        log.debug("ssh %s: %s", host.name, " ".join(script.split()))
        process = subprocess.Popen(
            [*self.argv(host, *options), script],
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
        reason = errors.strip().rpartition("\n")[2] or f"exit status {status}"
        if "HOST IDENTIFICATION HAS CHANGED" in errors:
            reason = "it shows another host key than this server's"
        if status == _CONNECTION_FAILED:
            raise UnreachableError(
                f"Cannot reach {self.describe(host)} by SSH: {reason}",
                remedy="Check that the server is up, and that this machine may connect to it "
                "(allow_from, security_groups).",
            )
        if status:
            raise SshError(f"A command failed on {self.describe(host)}: {reason}")

    def describe(self, host: Host) -> str:
        return f"{host.hostname} ({host.public_ip}:{self.port})"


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
