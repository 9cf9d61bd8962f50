"""What to change so that the cloud matches a blueprint. Pure: it reads and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from osc.cloud.blueprint import Blueprint
from osc.cloud.resources import SOURCE_HOST, Kind, Resource, Snapshot, Wanted
from osc.model.errors import CloudError, raise_together

STOPPED = "SHUTOFF"
_ON_THE_WAY_UP = ("ACTIVE", "BUILD", "REBOOT", "HARD_REBOOT", "MIGRATING", STOPPED)


@dataclass(frozen=True)
class Changes:
    create: tuple[Wanted, ...] = ()
    mend: tuple[Resource, ...] = ()  # stopped servers, and floating IPs that have come off
    remove: tuple[Resource, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.create or self.mend or self.remove)

    def to_create(self, kind: Kind) -> list[Wanted]:
        return [wanted for wanted in self.create if wanted.kind == kind]

    def as_json(self) -> list[dict[str, str]]:
        actions: dict[str, Sequence[Wanted | Resource]]
        actions = {"remove": self.remove, "create": self.create, "mend": self.mend}
        return [
            {"action": action, "kind": resource.kind, "name": resource.name}
            for action, resources in actions.items()
            for resource in resources
        ]


def plan(blueprint: Blueprint, snapshot: Snapshot) -> Changes:
    snapshot = blueprint.without_spared(snapshot)
    spent = _spent(blueprint, snapshot)
    usable = Snapshot(tuple(r for r in snapshot.resources if r.id not in spent))
    found = {wanted: usable.find(wanted.kind, wanted.part) for wanted in blueprint.resources}
    kept = {resource.id: resource for resource in found.values() if resource}
    return Changes(
        create=tuple(wanted for wanted, resource in found.items() if not resource),
        mend=tuple(resource for resource in kept.values() if _needs_mending(resource)),
        remove=tuple(resource for resource in snapshot.resources if resource.id not in kept),
    )


def refuse_lost_causes(blueprint: Blueprint, snapshot: Snapshot) -> None:
    """Stop at servers that only a person should give up on, since they may hold data."""
    problems, spent = [], _spent(blueprint, snapshot)
    for wanted in blueprint.resources:
        server = snapshot.find(Kind.SERVER, wanted.part) if wanted.kind == Kind.SERVER else None
        if not server or server.id in spent:
            continue
        needs = [(Kind.PORT, wanted.part), *((Kind.VOLUME, v.part) for v in wanted.volumes)]
        faults = [f"has lost its {kind}" for kind, part in needs if not snapshot.find(kind, part)]
        if server.status not in _ON_THE_WAY_UP:
            faults.append(f"is {server.status}")
        remedy = "Mend the server, or delete it so that the next run makes a new one."
        problems += [CloudError(f"The {server} {fault}.", remedy=remedy) for fault in faults]
    raise_together(problems)


def _spent(blueprint: Blueprint, snapshot: Snapshot) -> set[str]:
    """The IDs of what will never be of use, and holds nothing that anyone could miss."""
    expendable = {wanted.part for wanted in blueprint.resources if wanted.is_expendable}
    servers = {
        server.id
        for server in snapshot.of(Kind.SERVER)
        if server.status == "deleting"
        or (server.status == "ERROR" and (server.part in expendable or not server.has_run))
    }
    volumes = {
        volume.id
        for volume in snapshot.of(Kind.VOLUME)
        if volume.status == "deleting"
        or volume.holder_id in servers  # and so goes with it
        or (volume.status == "error" and not volume.holder_id)
    }
    rules = {rule.id for rule in snapshot.of(Kind.RULE) if _admits_lost_address(rule, snapshot)}
    return servers | volumes | rules


def _admits_lost_address(rule: Resource, snapshot: Snapshot) -> bool:
    """A floating IP that the cluster has lost may be a stranger's by now."""
    if not (host := rule.mark.facts.get(SOURCE_HOST)):
        return False
    floating_ip = snapshot.find(Kind.ADDRESS, host)
    return not floating_ip or floating_ip.address != rule.address


def _needs_mending(resource: Resource) -> bool:
    if resource.kind == Kind.ADDRESS:
        return not resource.holder_id
    return resource.kind == Kind.SERVER and resource.status == STOPPED
