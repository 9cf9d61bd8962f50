"""Lays out a run of one of osc's playbooks as a self-contained directory, and has it executed."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from osc.hosts.events import Listener, Outcome
from osc.hosts.executors import Executor, Parcel
from osc.hosts.runner import write_settings
from osc.hosts.ssh import Ssh
from osc.model.cluster import Host, Role
from osc.model.files import PLAYBOOKS, write_private
from osc.model.report import Progress


@dataclass(frozen=True)
class Run:
    """All that a playbook run is given."""

    playbook: str
    hosts: Mapping[Host, Mapping[str, Any]]  # each with its own variables
    variables: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str | bytes] = field(default_factory=dict)  # found under `osc_files`
    causes: Mapping[str, Any] = field(default_factory=dict)  # named only to explain drift
    secret: str = ""  # typed at the playbook's prompt, so that it is never on a disk or in argv


@dataclass(frozen=True)
class Playbooks:
    executor: Executor
    ssh: Ssh
    progress: Progress

    def run(self, run: Run) -> Outcome:
        # A fresh one each time: ansible-runner reuses whatever an earlier run left.
        directory = Path(tempfile.mkdtemp(prefix="run-", dir=self.ssh.scratch))
        try:
            lay_out_run(run, self.ssh, directory)
            with self.ssh.directory.open_log(run.playbook) as log:
                listener = Listener(run.playbook, run.hosts, self.progress, log)
                parcel = Parcel(directory, run.playbook, tuple(run.hosts), run.secret)
                self.executor.execute(parcel, self.ssh, listener)
        finally:
            shutil.rmtree(directory, ignore_errors=True)
        return listener.outcome()


def lay_out_run(run: Run, ssh: Ssh, directory: Path) -> None:
    shutil.copytree(PLAYBOOKS, directory / "project", copy_function=shutil.copyfile)
    write_settings(directory)
    for name, text in run.files.items():
        write_private(directory / "files" / name, text)
    inventory = {
        "all": {
            "vars": dict(run.variables),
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
    write_private(directory / "inventory" / "hosts.yml", as_yaml(inventory))


def as_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_TextDumper)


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
