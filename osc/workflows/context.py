"""What every workflow is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from osc.model.cluster import Cluster
from osc.model.errors import UsageError
from osc.model.given import Given
from osc.model.materials import Materials, prepare
from osc.model.report import Report
from osc.model.settings import checked_id, resolve
from osc.model.spec import Spec
from osc.model.state import ClusterDirectory, State

if TYPE_CHECKING:
    from osc.cloud.connection import Cloud


@dataclass(frozen=True)
class Context:
    report: Report
    given: Given
    state_dir: Path
    os_cloud: str | None = None
    dry_run: bool = False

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

    def connect(self) -> "Cloud":
        from osc.cloud.connection import Cloud  # slow to import, and not every command needs it

        return Cloud(self.os_cloud)


def refuse_other_project(name: str, state: State | None, cloud: "Cloud") -> None:
    if state and state.project and not state.project.is_same(cloud.project):
        raise UsageError(
            f"{name} lives in {state.project}, but the credentials are for {cloud.project}.",
            remedy="Use that project's credentials, or another --state-dir.",
        )
