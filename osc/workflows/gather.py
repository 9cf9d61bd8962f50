"""Collects what the hosts and the cloud know of a cluster, for whoever must find the fault."""

import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from osc.cloud.evidence import server_evidence
from osc.cloud.resources import Kind
from osc.hosts.evidence import host_evidence
from osc.hosts.ssh import Ssh, try_each
from osc.model.artifacts import write_public
from osc.model.cluster import Host
from osc.model.concurrency import in_parallel
from osc.model.directory import ClusterDirectory
from osc.model.errors import OscError, UsageError
from osc.model.materials import read_materials
from osc.model.settings import resolve
from osc.model.state import State
from osc.workflows.context import Context
from osc.workflows.ownership import NoSuchClusterError, observe_own


def gather(context: Context, name: str, output: Path | None) -> None:
    directory = context.directory(name)
    if not (directory.load_if_readable() or observe_own(context.connect(), name, None, Kind.GROUP)):
        raise NoSuchClusterError(name, context.connect())
    context.report.facts["id"] = name
    folder = context.artifacts.folder(name) if context.artifacts else Path()
    gather_into(context, directory, output or folder)


def gather_into(context: Context, directory: ClusterDirectory, parent: Path) -> None:
    """Make a new bundle under `parent`. What cannot be had costs a line in its summary."""
    report, state = context.report, directory.load_if_readable()
    with report.step("gather", "Gather diagnostics") as step:
        step.changed = True
        bundle = _Bundle(parent, directory.name)
        report.facts |= {"bundle": str(bundle.path), "missing": bundle.missing}
        sources: dict[str, Callable[[], None]] = {
            "the cloud": lambda: _from_the_cloud(context, directory.name, state, bundle),
            "the hosts": lambda: _from_the_hosts(context, directory, state, bundle),
        }

        def attempt(source: str) -> None:
            try:
                sources[source]()
            except OscError as error:
                bundle.missing.append(f"{source}: {error.cause}")

        try:
            in_parallel(attempt, sources)
        except BaseException:
            bundle.missing.append("the rest: gathering was cut short")
            raise
        finally:
            bundle.summarise()
        bundle.add("logs", directory.read_logs())


class _Bundle:
    def __init__(self, parent: Path, name: str) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        prefix = f"gather-{name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-"
        self.path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        self.path.chmod(0o755)  # another user may be the one who uploads it
        self.missing: list[str] = []

    def add(self, folder: str, files: dict[str, str]) -> None:
        for name, text in files.items():
            write_public(self.path / folder / name, text)

    def summarise(self) -> None:
        lines = [f"Not gathered: {line}" for line in sorted(self.missing)] or ["All was gathered."]
        write_public(self.path / "summary.txt", "".join(f"{line}\n" for line in lines))


def _from_the_cloud(context: Context, name: str, state: State | None, bundle: _Bundle) -> None:
    if state and not state.project:
        return
    cloud = context.connect()
    servers = observe_own(cloud, name, state, Kind.SERVER).of(Kind.SERVER)
    evidence = in_parallel(lambda server: server_evidence(cloud, server), servers)
    for server, (files, problems) in zip(servers, evidence, strict=True):
        bundle.add(server.part, files)
        bundle.missing += [f"{server.part}: {problem}" for problem in problems]


def _from_the_hosts(
    context: Context, directory: ClusterDirectory, state: State | None, bundle: _Bundle
) -> None:
    if not state:
        raise UsageError("This machine has no keys for them.")
    if not state.hosts:
        raise UsageError("They were never up.")
    spec = resolve(context.given.about("ssh_access"), state.settings)
    read_materials(spec, context.given)  # which learns the secrets among its variables
    cluster = state.cluster(spec)

    def visit(host: Host) -> None:
        bundle.add(host.name, host_evidence(cluster, ssh, host))

    with Ssh(cluster.hosts, spec, directory) as ssh:
        outcomes = try_each(visit, cluster.hosts)
    bundle.missing += [f"{host.name}: {error.cause}" for host, error in outcomes.items() if error]
