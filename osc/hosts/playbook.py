"""Runs one of osc's playbooks through ansible-runner, from a fresh private directory."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

import yaml

from osc.hosts.ssh import Ssh
from osc.model.cluster import Host, Role
from osc.model.concurrency import in_parallel, stopping
from osc.model.errors import (
    DnsError,
    ImageError,
    InstallerError,
    OscError,
    PackageError,
    SshError,
    StorageError,
)
from osc.model.files import PLAYBOOKS, write_private
from osc.model.redaction import redact
from osc.model.report import Progress

_MOST_FORKS = 50
_NOTICEABLE_S = 1
_SECRET_PROMPT = "osc secret.*:"
# osc's own Ansible, whatever PATH holds. ansible-runner has it ignore SIGHUP, by which it would
# outlive an osc that is killed.
_ANSIBLE_PLAYBOOK = (
    "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); "
    "from ansible.cli.playbook import main; main()"
)
_INHERITED = (
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "SSH_AUTH_SOCK",
    "KRB5CCNAME",
)
# A failure's exit code follows the role that it happened in, else the playbook's own kind.
_ERROR_OF_ROLE = {
    "docker_storage": StorageError,
    "hostname": DnsError,
    "seal": ImageError,
    "installer_source": PackageError,
    "packages": PackageError,
}
_ERROR_OF_PLAYBOOK = {"prep": PackageError, "dns": DnsError, "image": PackageError}


@dataclass(frozen=True)
class Run:
    """All that a playbook run is given."""

    playbook: str
    hosts: Mapping[Host, Mapping[str, Any]]  # each with its own variables
    variables: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str | bytes] = field(default_factory=dict)  # found under `osc_files`
    causes: Mapping[str, Any] = field(default_factory=dict)  # named only to explain drift
    secret: str = ""  # typed at the playbook's prompt, so that it is never on a disk or in argv


@dataclass
class Outcome:
    succeeded: list[Host]
    problems: list[OscError]
    results: dict[str, Any]  # what the playbook handed back with `set_stats`


def run_playbook(run: Run, ssh: Ssh, progress: Progress) -> Outcome:
    # Importing ansible-runner is slow, and a finished cluster needs no playbook.
    import ansible_runner

    directory = Path(tempfile.mkdtemp(prefix="run-", dir=ssh.scratch))
    _write_inputs(run, ssh, directory)
    environment = _environment(ssh, directory)
    cancelled = threading.Event()
    with ssh.directory.open_log(run.playbook) as log:
        listener = _Listener(run, progress, log)

        def should_cancel() -> bool:
            listener.tick()
            return stopping.is_set() or cancelled.is_set()

        runner = ansible_runner.interface.init_runner(
            private_data_dir=str(directory),
            project_dir=str(PLAYBOOKS),
            playbook=f"{run.playbook}.yml",
            forks=min(len(run.hosts), _MOST_FORKS),
            envvars=environment,
            passwords={_SECRET_PROMPT: run.secret},
            suppress_env_files=True,
            quiet=True,
            event_handler=listener.hear,
            cancel_callback=should_cancel,
        )
        runner.config.command[:1] = [sys.executable, "-c", _ANSIBLE_PLAYBOOK]
        runner.config.pexpect_timeout = 0.2  # how often it asks whether to cancel
        runner.config.suppress_output_file = True
        # ansible-runner passes on osc's whole environment, cloud password included.
        runner.config.env = {
            name: value
            for name, value in runner.config.env.items()
            if name in environment or name not in os.environ
        }
        try:
            # In a thread, so that a signal leaves the runner alive to end its child.
            in_parallel(lambda started: started.run(), [runner])
        finally:
            cancelled.set()
            shutil.rmtree(directory, ignore_errors=True)
    return listener.outcome()


def _write_inputs(run: Run, ssh: Ssh, directory: Path) -> None:
    for name, text in run.files.items():
        write_private(directory / "files" / name, text)
    inventory = {
        "all": {
            "vars": {**run.variables, "osc_files": str(directory / "files")},
            "hosts": {
                host.name: {**variables, **_connection(ssh, host)}
                for host, variables in run.hosts.items()
            },
            "children": {
                f"{role}_hosts": {"hosts": {h.name: None for h in run.hosts if role in h.roles}}
                for role in Role
            },
        }
    }
    write_private(directory / "inventory" / "hosts.yml", yaml.dump(inventory, Dumper=_TextDumper))


def _connection(ssh: Ssh, host: Host) -> dict[str, Any]:
    user = ssh.config.user(host)
    return {
        "ansible_host": host.ssh_target or host.name,
        "ansible_user": user,
        "ansible_become": user != "root",
    }


class _TextDumper(yaml.SafeDumper):
    """Marks values so that Ansible never takes them for templates."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        if "{" in data:
            return self.represent_scalar("!unsafe", data, style='"')
        return super().represent_str(data)


_TextDumper.add_representer(str, _TextDumper.represent_str)


def _environment(ssh: Ssh, directory: Path) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    mitogen = find_spec("ansible_mitogen")
    assert mitogen and mitogen.origin
    return inherited | {
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "ANSIBLE_CONFIG": str(PLAYBOOKS / "ansible.cfg"),
        "ANSIBLE_HOME": str(directory / "home"),
        "ANSIBLE_SSH_ARGS": f"-F {ssh.config.path}",
        "ANSIBLE_STRATEGY_PLUGINS": str(Path(mitogen.origin).parent / "plugins" / "strategy"),
        # ansible-runner takes these from the environment, or turns checking off.
        "ANSIBLE_HOST_KEY_CHECKING": "True",
        "ANSIBLE_CALLBACK_PLUGINS": "",
        "ANSIBLE_STDOUT_CALLBACK": "default",
        "ANSIBLE_RETRY_FILES_ENABLED": "False",
    }


class _Listener:
    """Turns a run's events into progress, a log and an outcome."""

    def __init__(self, run: Run, progress: Progress, log: TextIO) -> None:
        self._run, self._progress, self._log = run, progress, log
        self._hosts = {host.name: host for host in run.hosts}
        self._failures: dict[str, tuple[type[OscError], str]] = {}
        self._stats: dict[str, Any] = {}
        self._last_lines: list[str] = []
        self._empty_play = False
        self._unannounced, self._started_at = "", 0.0

    def hear(self, event: dict[str, Any]) -> bool:
        if text := redact(event.get("stdout", "").replace("\r", "")).strip():
            print(text, file=self._log, flush=True)
            self._last_lines = [*self._last_lines[-4:], text]
        kind, data = event["event"], event.get("event_data", {})
        if kind == "playbook_on_task_start":
            self._unannounced, self._started_at = data["task"], time.monotonic()
        elif kind == "runner_on_ok" and data["res"].get("changed"):
            self._announce()
        elif kind == "runner_on_unreachable":
            self._failures[data["host"]] = (
                SshError,
                f"the connection failed: {_message(data['res'])}",
            )
        elif kind == "runner_on_failed" and not data.get("ignore_errors"):
            error = _ERROR_OF_ROLE.get(data.get("role", ""), self._default_error)
            self._failures[data["host"]] = (
                error,
                f'"{data["task"]}" failed: {_message(data["res"])}',
            )
        elif kind == "playbook_on_no_hosts_matched":
            self._empty_play = True
        elif kind == "playbook_on_stats":
            self._stats = data
        return False  # events hold secrets, so ansible-runner must not save them

    def tick(self) -> None:
        if time.monotonic() - self._started_at > _NOTICEABLE_S:
            self._announce()

    def _announce(self) -> None:
        """Only tasks that change something or take time: Ansible also starts those it skips."""
        if self._unannounced:
            self._progress.doing(self._unannounced)
        self._unannounced = ""

    @property
    def _default_error(self) -> type[OscError]:
        return _ERROR_OF_PLAYBOOK.get(self._run.playbook, InstallerError)

    def outcome(self) -> Outcome:
        failed = {*self._stats.get("failures", ()), *self._stats.get("dark", ())}
        # Ansible calls a play with no hosts a success. Here a host counts only if every play
        # had hosts and the last task names it.
        results = self._stats.get("artifact_data", {})
        done = set() if self._empty_play else set(results.get("finished", ())) - failed
        alike: dict[tuple[type[OscError], str], list[str]] = {}
        for name in sorted(failed & self._failures.keys()):
            alike.setdefault(self._failures[name], []).append(self._hosts[name].hostname)
        remedy = f"The whole log is {self._log.name}"
        problems = [
            error(f"On {_some(names)}, {text}", remedy=remedy)
            for (error, text), names in alike.items()
        ]
        if not problems and (
            missing := [h.hostname for h in self._run.hosts if h.name not in done]
        ):
            cause = f"{self._run.playbook}.yml did not finish on {_some(missing)}:\n"
            problems.append(self._default_error(cause + "\n".join(self._last_lines), remedy=remedy))
        return Outcome([host for host in self._run.hosts if host.name in done], problems, results)


def _message(result: Mapping[str, Any]) -> str:
    items = result.get("results", ())
    if failed := [item for item in items if item.get("failed") or item.get("unreachable")]:
        return "\n".join(dict.fromkeys(map(_message, failed)))
    lines = f"{result.get('stdout', '')}\n{result.get('stderr', '')}".strip().splitlines()
    return "\n".join(lines[-12:]) or str(result.get("msg", "no reason given"))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
