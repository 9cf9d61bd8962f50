"""A cluster's directory: what the cloud must not hold. It is self-contained and can be moved."""

import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import filelock

from osc.model.credentials import new_key_pair
from osc.model.errors import UsageError
from osc.model.files import write_private
from osc.model.state import State, UnreadableStateError, parse_state


class BusyError(UsageError):
    pass


def stored_names(state_dir: Path) -> list[str]:
    return sorted(file.parent.name for file in state_dir.glob("clusters/*/state.json"))


class ClusterDirectory:
    def __init__(self, state_dir: Path, name: str) -> None:
        self.name = name
        self.path = state_dir.absolute() / "clusters" / name
        self.login_key = self.path / "id_ecdsa"
        self.known_hosts = self.path / "known_hosts"
        self.ca = self.path / "ca.crt"
        self.admin_certificate = self.path / "admin.pem"
        self.logs = self.path / "logs"
        self.state_file = self.path / "state.json"
        self.refusal = self.path / "refused"  # there if the name turned out to be someone else's

    @property
    def essentials(self) -> tuple[Path, ...]:
        """All that another machine needs. The state is last, since it vouches for the rest."""
        keys = (self.login_key, self.login_key.with_suffix(".pub"), self.known_hosts)
        return (*keys, self.ca, self.admin_certificate, self.state_file)

    def load(self) -> State | None:
        try:
            return parse_state(self.state_file.read_bytes(), self.state_file, self.name)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise UnreadableStateError(
                f"Cannot read {self.state_file}: {error.strerror}."
            ) from error

    def load_if_readable(self) -> State | None:
        """For the commands that can do without, such as `delete`."""
        try:
            return self.load()
        except UnreadableStateError:
            return None

    def require(self) -> State:
        if state := self.load():
            return state
        raise UsageError(
            f"This machine has no keys or passwords for a cluster named {self.name}: "
            f"there is no {self.state_file}.",
            remedy="Check the name with `osc list`. If another machine made the cluster, "
            f"run `osc export {self.name}` there and `osc import` here.",
        )

    def require_keys(self) -> None:
        """New ones would be refused by the hosts, or would trust the wrong hosts."""
        if lost := [path for path in (self.login_key, self.known_hosts) if not path.exists()]:
            raise UsageError(
                f"{lost[0]} is gone, so the hosts of {self.name} cannot be reached.",
                remedy=f"Restore it from a copy, or start afresh after `osc delete {self.name}`.",
            )

    def save(self, state: State) -> None:
        write_private(self.state_file, state.model_dump_json(indent=2) + "\n")

    def public_login_key(self) -> str:
        """The public half of the cluster's own SSH key, which is made on first use."""
        public = self.login_key.with_suffix(".pub")
        if not public.exists():
            pair = new_key_pair()
            write_private(self.login_key, pair.private)
            write_private(public, pair.public + "\n")
        return public.read_text().strip()

    def open_log(self, name: str) -> TextIO:
        """Start a log afresh. All that is written to it must be redacted first."""
        write_private(self.logs / f"{name}.log", "")
        return (self.logs / f"{name}.log").open("a", encoding="utf-8")

    def read_logs(self) -> dict[str, str]:
        return {log.name: log.read_text("utf-8", "replace") for log in self.logs.glob("*.log")}

    def remove(self, *, keep_logs: bool = False) -> None:
        if not (keep_logs and self.logs.exists()):
            shutil.rmtree(self.path, ignore_errors=True)
        for file in filter(Path.is_file, self.path.glob("*")):
            with suppress(OSError):  # a read-only directory must not fail a delete
                file.unlink()

    @contextmanager
    def lock(self, *, if_writable: bool = False) -> Iterator[None]:
        """Hold the cluster for one command. The lock lies beside the directory, to outlive it."""
        locks = self.path.with_name(".locks")
        lock_file, holder_file = locks / f"{self.name}.lock", locks / f"{self.name}.holder"
        lock = filelock.FileLock(lock_file, timeout=0, mode=0o600)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            locks.mkdir(mode=0o700, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            holder = "just started"
            with suppress(OSError):
                holder = holder_file.read_text() or holder
            raise BusyError(
                f"Another osc is working on {self.name} ({holder}).", remedy="Wait for it to end."
            ) from None
        except OSError as error:
            if if_writable:
                yield
                return
            raise UsageError(
                f"state_dir: cannot write to {self.path.parent}: {error.strerror}."
            ) from error
        try:
            with suppress(OSError):  # a full disk must not keep a cluster from being deleted
                holder_file.write_text(
                    f"process {os.getpid()} on {socket.gethostname()}, "
                    f"since {time.strftime('%H:%M:%S')}"
                )
            yield
        finally:
            # While it is held: filelock starts over if the file that it has locked is gone.
            for file in (holder_file, lock_file):
                with suppress(OSError):
                    file.unlink()
            lock.release()
