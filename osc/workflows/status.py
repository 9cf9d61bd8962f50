"""What the cloud and the hosts say about a cluster, beside its settings. Changes nothing."""

from collections.abc import Iterator, Sequence
from typing import Any

from osc.cloud.blueprint import Blueprint, draw
from osc.cloud.marks import Mark
from osc.cloud.plan import plan
from osc.cloud.resources import Kind, Snapshot
from osc.hosts.fleet import Fleet
from osc.hosts.phases import PHASES
from osc.hosts.ssh import Ssh
from osc.model.cluster import Cluster, Host
from osc.model.credentials import accounts_for
from osc.model.directory import ClusterDirectory
from osc.model.errors import DriftError, UsageError
from osc.model.given import Given
from osc.model.layout import lay_out, nodes_to_hold
from osc.model.materials import read_materials
from osc.model.report import Report
from osc.model.settings import impossible_changes, resolve
from osc.model.spec import Spec
from osc.model.state import State
from osc.workflows.context import Context
from osc.workflows.ownership import NoSuchClusterError, observe_own

Drift = dict[str, Any]


def status(context: Context, name: str, *, check: bool) -> None:
    report, directory = context.report, context.directory(name)
    state = directory.load()
    drift: list[Drift] = []
    if not state:
        _from_the_cloud_alone(context, name)
        drift.append(
            _drift("connect", "this machine has no keys for the hosts, so their phases are unknown")
        )
    else:
        spec = _settings(context.given.named(name), state, drift)
        report.id, report.ose_version = name, spec.ose_version
        report.cluster, report.state = state.cluster(spec), "ready" if state.verified else "created"
        running: Sequence[Host] = state.hosts
        if state.project:
            snapshot = _observe(context, name, state)
            blueprint = draw(Mark(name, ""), spec, lay_out(spec))
            _describe(snapshot, state.cluster(spec, blueprint.located(snapshot)), report)
            drift += _cloud_drift(blueprint, snapshot)
            running = [
                h for h in report.cluster.hosts if report.facts["servers"][h.name] == "ACTIVE"
            ]
        # The phases' inputs hold every host's address.
        if len(report.cluster.hosts) == len(lay_out(spec)):
            drift += _host_drift(running, directory, state, context)
    report.facts["drift"] = drift
    if check and (drift or report.state != "ready"):
        has_cloud_drift = any(entry["phase"] == "create" for entry in drift)
        command = f"provision --name={name}" if has_cloud_drift else f"install {name}"
        raise DriftError(
            f"{name} is {'not current' if drift else report.state}.", remedy=f"Run `osc {command}`."
        )


def _settings(given: Given, state: State, drift: list[Drift]) -> Spec:
    """The settings that `install` would use now, less the changes that it would refuse."""
    refused = impossible_changes(resolve(given, state.settings), state.settings)
    drift += [_drift("settings", error.cause) for error in refused.values()]
    return resolve(
        given.overridden(**{name: state.settings[name] for name in refused}), state.settings
    )


def _observe(context: Context, name: str, state: State | None) -> Snapshot:
    cloud = context.connect()
    snapshot = observe_own(cloud, name, state)
    if not (state or snapshot):
        raise NoSuchClusterError(name, cloud)
    if snapshot.is_builder:
        raise UsageError(
            f"{name} is an image builder, not a cluster.",
            remedy=f"If its build is no longer running, remove it with `osc delete {name}`.",
        )
    return snapshot


def _from_the_cloud_alone(context: Context, name: str) -> None:
    """The marks tell enough to lay out the hosts, though not their zone."""
    snapshot = _observe(context, name, None)
    parts = [port.part for port in snapshot.of(Kind.PORT)]
    masters = 3 if "lb" in parts else 1
    spec = Spec(name=name).with_changes(
        num_nodes=nodes_to_hold(parts),
        num_masters=masters,
        num_etcd=masters + sum(part.startswith("etcd") for part in parts),
        distribution=snapshot.release["distribution"],
        name_server="dns" if "dns" in parts else None,
        dns="bind" if snapshot.find(Kind.GROUP, "dns") else "external",
    )
    hosts = draw(Mark(name, ""), spec, lay_out(spec)).located(snapshot)
    context.report.id, context.report.ose_version = name, snapshot.release["ose_version"] or ""
    _describe(snapshot, Cluster(spec, tuple(host.without_zone() for host in hosts)), context.report)


def _describe(snapshot: Snapshot, cluster: Cluster, report: Report) -> None:
    report.cluster, report.state = cluster, snapshot.state
    report.facts["image_id"] = snapshot.facts.get("image")
    report.facts["expires_at"] = snapshot.facts.get("expires")
    report.facts["servers"] = {server.part: server.status for server in snapshot.of(Kind.SERVER)}


def _drift(phase: str, detail: str, hosts: list[str] | None = None) -> Drift:
    return {"phase": phase, "hosts": hosts or [], "detail": detail}


def _cloud_drift(blueprint: Blueprint, snapshot: Snapshot) -> Iterator[Drift]:
    changes = plan(blueprint, snapshot)
    for wanted in changes.create:
        yield _drift("create", f"the {wanted.kind} {wanted.name} is missing")
    for resource in changes.remove:
        yield _drift("create", f"the {resource.kind} {resource.name} is no longer wanted")
    for server in snapshot.of(Kind.SERVER):
        if server.status != "ACTIVE":
            yield _drift("create", f"the server {server.name} is {server.status}")
    for resource in changes.mend:
        if resource.kind == Kind.ADDRESS:
            yield _drift("create", f"the floating IP {resource.address} is not attached")


def _host_drift(
    running: Sequence[Host], directory: ClusterDirectory, state: State, context: Context
) -> Iterator[Drift]:
    report, cluster = context.report, context.report.cluster
    assert cluster
    materials, problems = read_materials(cluster.spec, context.given)
    if problems:
        yield from (_drift("settings", problem.cause) for problem in problems)
        return
    state.accounts = accounts_for(cluster.spec, state.accounts)  # to compare; it is not saved
    with Ssh(running, cluster.spec, directory) as ssh:
        fleet = Fleet(cluster, state, materials, ssh, report.progress)
    for host, problem in fleet.unreachable.items():
        yield _drift("connect", problem.cause, [host.hostname])
    all_asked = len(running) == len(cluster.hosts) and not fleet.unreachable
    phases = report.facts["phases"] = {
        phase.name: "done" if all_asked else "unknown" for phase in PHASES
    }
    for phase in PHASES:
        alike: dict[str, list[str]] = {}
        for host, changed in fleet.drift(phase).items():
            detail = (
                "not completed"
                if changed is None
                else f"changed since it ran: {', '.join(changed)}"
            )
            alike.setdefault(detail, []).append(host.hostname)
            phases |= dict.fromkeys(
                (phase.name, *(() if fleet.joining(phase) else phase.outdates)), "due"
            )
        yield from (_drift(phase.name, detail, hosts) for detail, hosts in alike.items())
