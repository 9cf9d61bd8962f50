"""Where Ansible runs: one choice, behind one interface."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from osc.hosts.events import Listener
from osc.hosts.ssh import Ssh
from osc.model.cluster import Host
from osc.model.errors import UsageError
from osc.model.spec import Spec


@dataclass(frozen=True)
class Parcel:
    """A run, ready to go. Its directory holds `project`, `inventory` and `files`."""

    directory: Path
    playbook: str
    hosts: tuple[Host, ...]
    secret: str = field(repr=False)


class Executor(Protocol):
    def check(self) -> None:
        """Raise what would keep any playbook from running. Changes nothing."""

    def execute(self, parcel: Parcel, ssh: Ssh, listener: Listener) -> None:
        """Run it to its end, or until the command is stopped, and leave nothing running."""


def executor_for(spec: Spec, token: str) -> Executor:
    """The token tells this cluster's runs from a namesake's."""
    if spec.executor == "local":
        from osc.hosts.local import LocalExecutor

        return LocalExecutor()
    try:
        from osc.hosts.jobs.executor import JobExecutor
    except ModuleNotFoundError as error:
        raise UsageError(
            f"executor: kubernetes needs the Python package {error.name}.",
            remedy="Install osc with its extra: pipx install '.[kubernetes]'",
        ) from error
    return JobExecutor(spec, token)
