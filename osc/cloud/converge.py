"""Observe, plan and apply, again and again, until the cloud holds just what is wanted."""

from dataclasses import replace
from functools import partial

from osc.cloud.blueprint import Blueprint
from osc.cloud.connection import Cloud, RequestError
from osc.cloud.create import BootError, Creator
from osc.cloud.marks import read_mark
from osc.cloud.observe import observe, observe_to_delete
from osc.cloud.plan import plan, refuse_lost_causes
from osc.cloud.remove import remove
from osc.cloud.resources import ANCHOR, Kind, Resource, Snapshot
from osc.cloud.rest import list_all
from osc.cloud.site import Site
from osc.model.concurrency import attempts, pause
from osc.model.errors import CloudError
from osc.model.report import Progress

_TRIES = 3


def converge(
    cloud: Cloud,
    blueprint: Blueprint,
    snapshot: Snapshot,
    site: Site,
    login_key: str,
    progress: Progress,
) -> Snapshot:
    """Return what exists once every server is active.

    A create that failed may have taken effect, so it is never simply sent again: the next try
    looks first.
    """
    creator = Creator(cloud, blueprint, site, login_key, progress)
    tries = 0
    while True:
        tries += 1
        try:
            refuse_lost_causes(blueprint, snapshot)
            if spent := plan(blueprint, snapshot).remove:
                remove(cloud, spent, progress)
                snapshot = observe(cloud).owned_by(blueprint.owner)
            creator.apply(plan(blueprint, snapshot), snapshot)
            snapshot = _await_servers(cloud, blueprint, progress)
            if not (changes := plan(blueprint, snapshot)):
                return snapshot
            pending = changes.as_json()[0]
            raise BootError("Something else keeps changing the {kind} {name}.".format(**pending))
        except (RequestError, BootError) as error:
            if tries == _TRIES or (isinstance(error, RequestError) and not error.passing):
                raise
            progress.say(f"{error.cause} Trying again.")
            pause(tries / 2)
        snapshot = observe(cloud).owned_by(blueprint.owner)


def _await_servers(cloud: Cloud, blueprint: Blueprint, progress: Progress) -> Snapshot:
    timeout_s = blueprint.spec.boot_timeout
    names = {wanted.name for wanted in blueprint.resources if wanted.kind == Kind.SERVER}
    for _ in attempts(timeout_s, first_pause_s=0.3):
        # A listing without details costs the cloud little, and most polls need no more.
        listing = list_all(cloud, Kind.SERVER, details=False, status="BUILD")
        late = [server["name"] for server in listing if server["name"] in names]
        if not late:
            snapshot = observe(cloud).owned_by(blueprint.owner)
            servers = blueprint.without_spared(snapshot).of(Kind.SERVER)
            if failed := [server for server in servers if server.status == "ERROR"]:
                raise BootError(f"The {failed[0]} failed to boot: {_fault(cloud, failed[0])}")
            late = [server.name for server in servers if server.status != "ACTIVE"]
            if not late:
                return snapshot
        progress.doing(f"booting: {len(names) - len(late)} of {len(names)} servers active")
    raise CloudError(
        f"Not active after {timeout_s} s: {', '.join(sorted(late))}.",
        remedy="If the cloud is only slow, raise --boot-timeout. "
        "If a server is stuck, delete it, and the next run makes a new one.",
    )


def _fault(cloud: Cloud, server: Resource) -> str:
    """A listing can leave the fault out."""
    found = cloud.call(f"read the {server}", partial(cloud.sdk.compute.get_server, server.id))
    return (
        str((found.fault or {}).get("message", "the cloud gives no reason")).strip().rstrip(".")
        + "."
    )


def is_settled(blueprint: Blueprint, snapshot: Snapshot) -> bool:
    active = all(
        server.status == "ACTIVE" for server in blueprint.without_spared(snapshot).of(Kind.SERVER)
    )
    return active and not plan(blueprint, snapshot)


def record_facts(cloud: Cloud, snapshot: Snapshot, **facts: str) -> Snapshot:
    """Note facts on the anchor, for `list` and `delete` on any machine. Writes only a change."""
    anchor = snapshot.get(Kind.GROUP, ANCHOR)
    if all(anchor.mark.facts.get(name, "") == text for name, text in facts.items()):
        return snapshot
    # Afresh, since `extend` may have run meanwhile.
    neutron = cloud.sdk.network
    group = cloud.call(f"read the {anchor}", partial(neutron.get_security_group, anchor.id))
    latest = read_mark(group.description) or anchor.mark
    mark = latest.on(ANCHOR, **{**latest.facts, **facts})
    update = partial(neutron.update_security_group, anchor.id, description=str(mark))
    cloud.call(f"update the {anchor}", update)
    return snapshot.plus([replace(anchor, mark=mark)])


def clear(cloud: Cloud, snapshot: Snapshot, progress: Progress) -> None:
    """Remove all that a snapshot holds, and whatever of its owners' landed meanwhile."""
    owners = snapshot.owners
    for _ in range(_TRIES):
        remove(cloud, snapshot.resources, progress, unseen=snapshot.unseen)
        snapshot = observe_to_delete(cloud).of_owners(owners)
        if not snapshot:
            return
    raise CloudError(
        f"Resources keep appearing, such as the {snapshot.resources[0]}.",
        remedy="Stop the `osc provision` that is making them, then delete again.",
    )
