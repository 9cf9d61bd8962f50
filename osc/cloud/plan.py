"""What to change so that the cloud matches a blueprint. Pure: it reads and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from osc.cloud.blueprint import Blueprint
from osc.cloud.resources import Kind, Resource, Snapshot, Wanted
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
    usable = Snapshot(tuple(r for r in snapshot.resources if not _is_spent(r)))
    found = {wanted: usable.find(wanted.kind, wanted.part) for wanted in blueprint.resources}
    kept = {resource.id: resource for resource in found.values() if resource}
    return Changes(
        create=tuple(wanted for wanted, resource in found.items() if not resource),
        mend=tuple(resource for resource in kept.values() if _needs_mending(resource)),
        remove=tuple(resource for resource in snapshot.resources if resource.id not in kept),
    )


def refuse_lost_causes(blueprint: Blueprint, snapshot: Snapshot) -> None:
    """Stop at servers that only a person should give up on, since they may hold data."""
    problems = []
    for wanted in blueprint.resources:
        server = snapshot.find(Kind.SERVER, wanted.part) if wanted.kind == Kind.SERVER else None
        if not server or _is_spent(server):
            continue
        needs = [(Kind.PORT, wanted.part), *((Kind.VOLUME, v.part) for v in wanted.volumes)]
        faults = [f"has lost its {kind}" for kind, part in needs if not snapshot.find(kind, part)]
        if server.status not in _ON_THE_WAY_UP:
            faults.append(f"is {server.status}")
        remedy = "Mend the server, or delete it so that the next run makes a new one."
        problems += [CloudError(f"The {server} {fault}.", remedy=remedy) for fault in faults]
    raise_together(problems)


def _is_spent(resource: Resource) -> bool:
    """Whether it will never be of use, and holds nothing that anyone could miss."""
    if resource.status == "deleting":
        return True
    if resource.kind == Kind.SERVER:
        return resource.status == "ERROR" and not resource.has_run
    return resource.kind == Kind.VOLUME and resource.status == "error" and not resource.holder_id


def _needs_mending(resource: Resource) -> bool:
    if resource.kind == Kind.ADDRESS:
        return not resource.holder_id
    return resource.kind == Kind.SERVER and resource.status == STOPPED
