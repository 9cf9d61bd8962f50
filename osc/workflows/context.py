"""What every workflow is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from osc.model.artifacts import Artifacts, write_public
from osc.model.cluster import Cluster
from osc.model.directory import ClusterDirectory
from osc.model.errors import UsageError
from osc.model.given import Given
from osc.model.materials import Materials, prepare
from osc.model.report import Report
from osc.model.settings import checked_id, resolve
from osc.model.spec import Spec
from osc.model.state import State

if TYPE_CHECKING:
    from osc.cloud.connection import Cloud

_DAY_S = 86400
_MARGIN_S = 3600


@dataclass(frozen=True)
class Context:
    report: Report
    given: Given
    state_dir: Path
    os_cloud: str | None = None
    dry_run: bool = False
    artifacts: Artifacts | None = None
    deletes_on_failure: bool = False
    is_trial: bool = False  # its cluster only tests an image
    timeout_s: int = 0  # none, if 0

    @property
    def temporary_ttl_s(self) -> int:
        """For servers that this command will remove itself, unless it is killed."""
        return (self.timeout_s or _DAY_S) + _MARGIN_S

    def directory(self, name: str) -> ClusterDirectory:
        return ClusterDirectory(self.state_dir, checked_id(name))

    def stored_cluster(self, name: str, *topics: str) -> tuple[ClusterDirectory, State, Cluster]:
        """A cluster as this machine knows it, with any given settings of these topics."""
        directory = self.directory(name)
        state = directory.require()
        spec = resolve(self.given.about("ssh_access", *topics), state.settings)
        self.report.id, self.report.ose_version = name, spec.ose_version
        if not state.hosts:
            raise UsageError(
                f"{name} has no hosts yet.", remedy=f"Run `osc provision --name={name}`."
            )
        self.report.cluster = state.cluster(spec)
        return directory, state, self.report.cluster

    def settings_for(self, name: str, stored: State | None) -> tuple[Spec, Materials]:
        """What was given, over what the cluster has, with the files that it refers to."""
        spec, materials = prepare(self.given.named(name), stored.settings if stored else None)
        self.report.id, self.report.ose_version = name, spec.ose_version
        return spec, materials

    def warn(self, materials: Materials) -> None:
        for warning in materials.warnings:
            self.report.progress.say(f"Warning: {warning}")

    def keep(self, cluster: str, files: Mapping[str, str]) -> None:
        """Add to the cluster's artifacts, if any are wanted. A full disk must not stop the work."""
        if not self.artifacts:
            return
        folder = self.artifacts.folder(cluster)
        try:
            for name, text in files.items():
                write_public(folder / name, text)
        except OSError as error:
            self.report.progress.say(f"Warning: the artifacts are not complete: {error}")

    def keep_logs_of(self, cluster: str, directory: ClusterDirectory | None) -> None:
        logs = directory.read_logs() if directory and self.artifacts else {}
        self.keep(cluster, {f"logs/{name}": text for name, text in logs.items()})

    def connect(self) -> "Cloud":
        return self._cloud

    @cached_property
    def _cloud(self) -> "Cloud":
        from osc.cloud.connection import Cloud  # slow to import, and not every command needs it

        return Cloud(self.os_cloud)
