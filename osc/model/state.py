"""A cluster's directory: what the cloud must not hold. It is self-contained and can be moved."""

import json
import os
import secrets
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import filelock
from pydantic import BaseModel, Field

from osc.model.cluster import DEFAULT_MTU, Cluster, Host
from osc.model.credentials import Account, new_key_pair
from osc.model.errors import UsageError
from osc.model.files import write_private
from osc.model.spec import Spec

FORMAT = 2
# What a cluster of format 1 has, though its settings do not say so.
_OF_FORMAT_1 = {
    "distribution": "enterprise",
    "num_masters": 1,
    "registry_volume_size": 0,
    "load_balancer": None,
    "name_server": None,
}


@dataclass(frozen=True)
class Project:
    """Where a cluster lives."""

    auth_url: str
    region: str
    id: str
    name: str

    def __str__(self) -> str:
        return f"project {self.name or self.id} at {self.auth_url}" + (
            f" ({self.region})" if self.region else ""
        )

    def is_same(self, other: "Project") -> bool:
        # One cloud answers at several URLs, and project IDs do not repeat between clouds.
        return self.id == other.id and self.region == other.region


class State(BaseModel):
    format: int = FORMAT
    project: Project | None  # none for hosts that the user brought
    token: str = Field(default_factory=lambda: secrets.token_hex(8))  # in each resource's mark
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))  # in each phase's digests
    settings: dict[str, Any] = {}
    accounts: dict[str, Account] = {}
    image_id: str = ""
    mtu: int = DEFAULT_MTU
    hosts: tuple[Host, ...] = ()
    leaving: tuple[Host, ...] = ()  # nodes that the cluster is shrinking by
    is_temporary: bool = False  # an image builder or a test, which ends with its command
    verified: bool = False  # the checks have passed since the last phase ran

    def cluster(self, spec: Spec, hosts: tuple[Host, ...] | None = None) -> Cluster:
        return Cluster(spec, self.hosts if hosts is None else hosts, self.mtu)


def stored_names(state_dir: Path) -> list[str]:
    return sorted(file.parent.name for file in state_dir.glob("clusters/*/state.json"))


class UnreadableStateError(UsageError):
    pass


class BusyError(UsageError):
    pass


def parse_state(data: bytes, source: Path, name: str) -> State:
    try:
        stored = json.loads(data)
        if stored["format"] > FORMAT:
            raise UsageError(
                f"A newer osc wrote {source} (format {stored['format']}).",
                remedy="Upgrade osc. To delete the cluster without, give another --state-dir.",
            )
        if stored["format"] == 1:
            stored |= {"format": FORMAT, "settings": _OF_FORMAT_1 | stored["settings"]}
        return State.model_validate(stored)
    except (ValueError, KeyError, TypeError):
        raise UnreadableStateError(
            f"{source} is damaged.",
            remedy=f"Restore it from a copy, or start afresh after `osc delete {name}`.",
        ) from None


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
            holder_file.unlink(missing_ok=True)
            lock.release()
