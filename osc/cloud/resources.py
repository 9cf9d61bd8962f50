"""Cloud resources as plain values, and a frozen view of those that exist."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from osc.cloud.marks import Mark
from osc.model.releases import ENTERPRISE
from osc.model.times import moment_of

ANCHOR = "cluster"  # the security group that is made first, goes last, and describes the rest
SOURCE_HOST = "from"  # in a rule's mark, the host whose floating IP it admits
BUILDER = "builder"  # an image builder's one host, and its anchor's `purpose`


class Kind(StrEnum):
    GROUP = "security group"
    RULE = "security group rule"
    PORT = "port"
    VOLUME = "volume"
    SERVER = "server"
    ADDRESS = "floating IP"


@dataclass(frozen=True)
class Rule:
    """What a group lets in. Without a source, it comes from the cluster's own hosts."""

    group: str
    protocol: str
    port: int | None = None
    source: str | None = None  # a range of addresses
    source_host: str | None = None  # or a host's floating IP, whichever that turns out to be

    def __str__(self) -> str:
        port = f"/{self.port}" if self.port else ""
        source = f"the floating IP of {self.source_host}" if self.source_host else self.source
        return f"{self.protocol}{port} to {self.group} from {source or 'the cluster'}"


@dataclass(frozen=True)
class Wanted:
    """A resource that should exist. `part` says which of its kind it is within the cluster."""

    kind: Kind
    part: str
    name: str
    rule: Rule | None = None
    groups: tuple[str, ...] = ()  # a port's, of the cluster's own
    existing_groups: tuple[str, ...] = ()  # a port's, of the user's
    size_gb: int = 0  # a volume's
    bootable: bool = False
    volumes: tuple["Wanted", ...] = ()  # a server's
    is_expendable: bool = False  # a server that holds nothing that only it has


@dataclass(frozen=True)
class Resource:
    """A resource that exists."""

    kind: Kind
    mark: Mark
    id: str
    name: str
    status: str = ""
    address: str = ""
    holder_id: str = ""  # a port's or a volume's server; a floating IP's port
    has_run: bool = False  # a server that once started, and so may hold data
    boot_key: str = ""
    created_at: str = ""

    @property
    def part(self) -> str:
        return self.mark.part

    @property
    def host(self) -> str:
        """The name of the host that it serves, if any."""
        return "" if self.kind in (Kind.GROUP, Kind.RULE) else self.part.partition("/")[0]

    @property
    def owner(self) -> tuple[str, str]:
        return self.mark.cluster, self.mark.token

    def __str__(self) -> str:
        return f"{self.kind} {self.name} ({self.id})"


@dataclass(frozen=True)
class Snapshot:
    resources: tuple[Resource, ...] = ()
    unseen: str = ""  # why there may be more

    def __bool__(self) -> bool:
        return bool(self.resources)

    def of(self, kind: Kind) -> list[Resource]:
        return [resource for resource in self.resources if resource.kind == kind]

    def find(self, kind: Kind, part: str) -> Resource | None:
        return self._by_key.get((kind, part))

    def get(self, kind: Kind, part: str) -> Resource:
        return self._by_key[kind, part]

    def plus(self, resources: Iterable[Resource]) -> "Snapshot":
        """This view with new resources, or newer views of the same ones."""
        return Snapshot(tuple({r.id: r for r in (*self.resources, *resources)}.values()))

    def by_cluster(self) -> dict[str, "Snapshot"]:
        grouped = defaultdict(list)
        for resource in self.resources:
            grouped[resource.mark.cluster].append(resource)
        return {name: Snapshot(tuple(grouped[name]), self.unseen) for name in sorted(grouped)}

    def by_owner(self) -> list["Snapshot"]:
        """Namesakes apart."""
        return [
            named.owned_by(Mark(*owner))
            for named in self.by_cluster().values()
            for owner in sorted(named.owners)
        ]

    def of_owners(self, owners: set[tuple[str, str]]) -> "Snapshot":
        return Snapshot(tuple(r for r in self.resources if r.owner in owners), self.unseen)

    @property
    def owners(self) -> set[tuple[str, str]]:
        return {resource.owner for resource in self.resources}

    @property
    def owner(self) -> Mark:
        return Mark(*self.resources[0].owner)

    def has_expired(self, now: datetime) -> bool:
        expiry = moment_of(self.facts.get("expires"))
        return expiry is not None and expiry <= now

    def named(self, cluster: str) -> "Snapshot":
        return Snapshot(tuple(r for r in self.resources if r.mark.cluster == cluster), self.unseen)

    def owned_by(self, owner: Mark) -> "Snapshot":
        return self.of_owners({(owner.cluster, owner.token)})

    @property
    def facts(self) -> dict[str, str]:
        anchor = self.find(Kind.GROUP, ANCHOR)
        return dict(anchor.mark.facts) if anchor else {}

    @property
    def release(self) -> dict[str, str | None]:
        """As settings; read from the name, since a newer osc may have made the cluster."""
        distribution, _, version = self.facts.get("release", "").rpartition("-")
        return {"ose_version": version or None, "distribution": distribution or ENTERPRISE}

    @property
    def is_builder(self) -> bool:
        return self.facts.get("purpose") == BUILDER

    @property
    def state(self) -> str:
        if not self:
            return "absent"
        active = sum(server.status == "ACTIVE" for server in self.of(Kind.SERVER))
        if not self.find(Kind.GROUP, ANCHOR) or active < int(self.facts.get("hosts", 0)):
            return "incomplete"
        return self.facts.get("state", "created")

    @cached_property
    def _by_key(self) -> dict[tuple[Kind, str], Resource]:
        # A create that was sent twice leaves twins; the one in use, else the older, counts.
        ranked = sorted(
            self.resources, key=lambda r: (not (r.holder_id or r.has_run), r.created_at)
        )
        return {(resource.kind, resource.part): resource for resource in reversed(ranked)}
