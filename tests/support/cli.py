"""Runs osc as a user's script would: a process, with an environment of its own."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
OSC = Path(sys.executable).with_name("osc")


def exhaustive(*values):
    """A case that CI has no time for."""
    return pytest.param(*values, marks=pytest.mark.exhaustive)


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def changed(self):
        return [step["name"] for step in self.json["steps"] if step["changed"]]

    @property
    def failed_checks(self):
        return [check["name"] for check in self.json["checks"] if not check["ok"]]


@dataclass
class Osc:
    home: Path
    env: dict = field(default_factory=dict)
    program: tuple = (str(OSC),)
    timeout_s: float = 300

    def __call__(self, *arguments, status=0, **env):
        """Run osc, and require its exit status unless that is None."""
        result = finish(self.start(*arguments, **env), self.timeout_s)
        assert status in (None, result.status), result.output
        return result

    def start(self, *arguments, **env):
        return subprocess.Popen(
            [*self.program, *map(str, arguments)],
            env=self.environment(**env),
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def environment(self, **env):
        base = {"PATH": os.defpath, "HOME": str(self.home), "LANG": "C.UTF-8"}
        return base | self.env | {name: str(value) for name, value in env.items()}

    def having(self, **env):
        return replace(self, env=self.env | {name: str(value) for name, value in env.items()})

    def in_sandbox(self):
        lines = map(shlex.split, self("sandbox", "env").stdout.splitlines())
        return self.having(
            **dict(words[1].split("=", 1) for words in lines if words[0] == "export")
        )

    def on_host(self, cluster, host, command, status=0):
        return self("ssh", cluster, host, "--", command, status=status).stdout

    def cluster_directory(self, name):
        return Path(self.env["OSC_STATE_DIR"]) / "clusters" / name


def finish(process, timeout_s=300):
    try:
        stdout, stderr = process.communicate(timeout=timeout_s)
    finally:
        process.kill()
    return Result(process.returncode, stdout, stderr)


def read_until(process, text):
    """Read the progress of a running osc until it says this."""
    seen, limit = "", threading.Timer(240, process.kill)
    limit.start()
    try:
        for line in process.stderr:
            seen += line
            if text in line:
                return
    finally:
        limit.cancel()
    raise AssertionError(f"osc ended without saying {text!r}:\n{seen}")


def eventually(condition, timeout_s=30, pause_s=0.1):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(pause_s)
    return value


def command_lines():
    """Those of every process on this machine, rehearsal hosts' included."""
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            lines.append(path.read_bytes().replace(b"\0", b" ").decode(errors="replace"))
        except OSError:
            continue
    return lines
