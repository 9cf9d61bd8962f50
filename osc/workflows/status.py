"""What the cloud and the hosts say about clusters. Changes nothing."""

from collections.abc import Iterator
from typing import Any

from osc.cloud.blueprint import Blueprint, draw
from osc.cloud.marks import Mark
from osc.cloud.observe import observe
from osc.cloud.plan import plan
from osc.cloud.resources import ANCHOR, BUILDER, Kind, Snapshot
from osc.hosts.fleet import Fleet
from osc.hosts.phases import PHASES
from osc.hosts.ssh import Ssh
from osc.model.cluster import Cluster, lay_out
from osc.model.errors import DriftError, UsageError
from osc.model.report import Report
from osc.model.settings import installer_variables, resolve
from osc.model.state import ClusterDirectory, State
from osc.workflows.context import Context, refuse_other_project

Drift = dict[str, Any]


def list_clusters(context: Context) -> None:
    cloud = context.connect()
    context.report.facts["project"] = str(cloud.project)
    context.report.facts["clusters"] = [
        {
            "id": name,
            "ose_version": snapshot.facts.get("release"),
            "state": _state(snapshot),
            "purpose": snapshot.facts.get("purpose", "cluster"),
            "image_id": snapshot.facts.get("image"),
            "servers": len(snapshot.of(Kind.SERVER)),
            "created_at": min(
                filter(None, (r.created_at for r in snapshot.of(Kind.GROUP))), default=None
            ),
            "expires_at": snapshot.facts.get("expires"),
        }
        for name, snapshot in observe(cloud).by_cluster().items()
    ]


def status(context: Context, name: str, *, check: bool) -> None:
    report, directory = context.report, context.directory(name)
    state, cloud = directory.load(), context.connect()
    refuse_other_project(name, state, cloud)
    snapshot = observe(cloud).named(name)
    if state:
        snapshot = snapshot.owned_by(Mark(name, state.token))
    elif not snapshot:
        raise UsageError(
            f"There is no cluster named {name} in {cloud.project}.", remedy="See `osc list`."
        )

    if snapshot.facts.get("purpose") == BUILDER:
        raise UsageError(
            f"{name} is an image builder, not a cluster.",
            remedy=f"If its build is no longer running, remove it with `osc delete {name}`.",
        )

    # Without local state, the anchor tells enough to lay out the hosts, though not their zone.
    nodes = int(snapshot.facts.get("hosts", 2)) - 1
    guess = {
        "name": name,
        "ose_version": snapshot.facts.get("release", ""),
        "num_nodes": max(nodes, 1),
    }
    spec = resolve(context.given.about(), state.settings if state else guess)
    blueprint = draw(Mark(name, ""), spec, lay_out(spec))
    report.id, report.ose_version, report.state = name, spec.ose_version, _state(snapshot)
    report.cluster = Cluster(spec, blueprint.located(snapshot))
    report.facts["image_id"] = snapshot.facts.get("image")
    report.facts["servers"] = {server.part: server.status for server in snapshot.of(Kind.SERVER)}
    if state:
        report.cluster = state.cluster(spec, report.cluster.hosts)
        drift = [
            *_cloud_drift(blueprint, snapshot),
            *_host_drift(snapshot, directory, state, report),
        ]
    else:
        report.cluster = Cluster(spec, tuple(host.without_zone() for host in report.cluster.hosts))
        drift = [
            _drift("connect", "this machine has no keys for the hosts, so their phases are unknown")
        ]
    report.facts["drift"] = drift
    if check and (drift or report.state != "ready"):
        raise DriftError(
            f"{name} is {'not current' if drift else report.state}.",
            remedy=f"Run `osc provision --name={name}`.",
        )


def _state(snapshot: Snapshot) -> str:
    if not snapshot:
        return "absent"
    active = sum(server.status == "ACTIVE" for server in snapshot.of(Kind.SERVER))
    if not snapshot.find(Kind.GROUP, ANCHOR) or active < int(snapshot.facts.get("hosts", 0)):
        return "incomplete"
    return snapshot.facts.get("state", "created")


def _drift(phase: str, detail: str, hosts: list[str] | None = None) -> Drift:
    return {"phase": phase, "hosts": hosts or [], "detail": detail}


def _cloud_drift(blueprint: Blueprint, snapshot: Snapshot) -> Iterator[Drift]:
    changes = plan(blueprint, snapshot)
    for wanted in changes.create:
        yield _drift("create", f"the {wanted.kind} {wanted.name} is missing")
    for server in snapshot.of(Kind.SERVER):
        if server.status != "ACTIVE":
            yield _drift("create", f"the server {server.name} is {server.status}")
    for resource in changes.mend:
        if resource.kind == Kind.ADDRESS:
            yield _drift("create", f"the floating IP {resource.address} is not attached")


def _host_drift(
    snapshot: Snapshot, directory: ClusterDirectory, state: State, report: Report
) -> Iterator[Drift]:
    cluster = report.cluster
    assert cluster
    if len(cluster.hosts) <= cluster.spec.num_nodes:
        return  # the phases' inputs hold every host's address
    try:
        variables = installer_variables(cluster.spec)
    except UsageError as error:
        yield _drift("install", error.cause)
        return
    active = [h for h in cluster.hosts if snapshot.get(Kind.SERVER, h.name).status == "ACTIVE"]
    with Ssh(active, cluster.spec.ssh_port, directory) as ssh:
        fleet = Fleet(cluster, state, variables, ssh, report.progress)
    for host, problem in fleet.unreachable.items():
        yield _drift("connect", problem.cause, [host.hostname])
    report.facts["phases"] = {}
    for phase in PHASES:
        alike: dict[str, list[str]] = {}
        for host, changed in fleet.drift(phase).items():
            detail = (
                "not completed"
                if changed is None
                else f"changed since it ran: {', '.join(changed)}"
            )
            alike.setdefault(detail, []).append(host.hostname)
        yield from (_drift(phase.name, detail, hosts) for detail, hosts in alike.items())
        all_asked = len(active) == len(cluster.hosts) and not fleet.unreachable
        report.facts["phases"][phase.name] = "due" if alike else "done" if all_asked else "unknown"
