"""Starts and stops the sandbox, and says how to reach it."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

HOME_VARIABLE = "OSC_SANDBOX_HOME"
_PATIENCE_S = 60
# A real cloud's credentials and a real subscription have no place in a rehearsal.
_DISPLACED = ("OS_", "OSC_RHSM_")


class SandboxError(Exception):
    pass


@dataclass(frozen=True)
class Description:
    auth_url: str
    cloud: str
    no_hosts: str  # why this machine cannot run hosts, if it cannot
    settings: dict[str, str]


class Paths:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.clouds = directory / "clouds.yaml"
        self.secure = directory / "secure.yaml"
        self.data = directory / "data"  # all that `down` removes
        self.alive = self.data / "alive"  # locked by the daemon, and holds its process ID
        self.description = self.data / "description.json"
        self.key = self.data / "sandbox.key"
        self.log = self.data / "log"
        self.state = self.data / "state"


class Sandbox:
    def __init__(self, state_dir: Path) -> None:
        self._home = state_dir.expanduser().absolute()
        self._paths = Paths(self._home / "sandbox")

    def up(self) -> Description:
        with self._one_at_a_time():
            if not self._daemon_id():
                self._start()
            return self._description()

    def down(self) -> bool:
        """Return whether it was running. clouds.yaml stays, or a shell that still points at the
        sandbox would fall back on the user's real clouds."""
        with self._one_at_a_time():
            if daemon := self._daemon_id():
                os.kill(daemon, signal.SIGTERM)
                with self._paths.alive.open() as alive:
                    fcntl.flock(alive, fcntl.LOCK_SH)
            shutil.rmtree(self._paths.data, ignore_errors=True)
        return bool(daemon)

    def exports(self, environment: Mapping[str, str]) -> dict[str, str]:
        description, paths = self._description(), self._paths
        bypassed = (environment.get("no_proxy") or environment.get("NO_PROXY", "")).split(",")
        bypassed.append(urlsplit(description.auth_url).hostname or "")
        return {
            "OS_CLOUD": description.cloud,
            "OS_CLIENT_CONFIG_FILE": str(paths.clouds),
            "OS_CLIENT_SECURE_FILE": str(paths.secure),
            "OSC_STATE_DIR": str(paths.state),
            HOME_VARIABLE: str(self._home),
            "OSC_SANDBOX_KEY": str(paths.key),
            "no_proxy": ",".join(filter(None, dict.fromkeys(bypassed))),
            **description.settings,
        }

    def displaced(self, environment: Mapping[str, str]) -> list[str]:
        return sorted(name for name in environment if name.startswith(_DISPLACED))

    def _description(self) -> Description:
        return Description(**json.loads(self._paths.description.read_text()))

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        self._paths.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._paths.directory / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _daemon_id(self) -> int | None:
        """Known by the lock that it holds, so that a process ID since reused is never signalled."""
        try:
            with self._paths.alive.open() as alive:
                try:
                    fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return int(alive.read())
        except FileNotFoundError:
            pass
        return None

    def _start(self) -> None:
        paths = self._paths
        if sys.platform != "linux":
            raise SandboxError(
                "The sandbox needs Linux, for its namespaces and its loopback range."
            )
        shutil.rmtree(paths.data, ignore_errors=True)
        paths.data.mkdir()
        paths.secure.write_text("clouds: {}\n")
        with paths.log.open("w") as log:
            daemon = subprocess.Popen(
                [sys.executable, "-m", "osc.sandbox.daemon", paths.directory],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=paths.directory,
                env={
                    name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ
                },
                start_new_session=True,
            )
        deadline = time.monotonic() + _PATIENCE_S
        while not paths.description.exists():
            if daemon.poll() is not None or time.monotonic() > deadline:
                daemon.kill()
                raise SandboxError(f"The sandbox did not start:\n{paths.log.read_text()[-2000:]}")
            time.sleep(0.02)
