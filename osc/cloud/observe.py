"""Finds the project's marked resources, with one listing for each kind.

Several of OpenStack's filters fail open, so marks are matched here and never by the cloud.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from ipaddress import ip_address
from typing import Any

from osc.cloud.blueprint import ANYONE
from osc.cloud.connection import Cloud, RequestError
from osc.cloud.marks import METADATA_KEY, Mark, read_mark
from osc.cloud.resources import SOURCE_HOST, Kind, Resource, Rule, Snapshot
from osc.cloud.rest import Fields, list_all
from osc.model.concurrency import in_parallel
from osc.model.errors import CloudError

BOOT_KEY = "osc_boot_key"


class UnlistedVolumesError(CloudError):
    pass


def observe(cloud: Cloud, *kinds: Kind) -> Snapshot:
    """The marked resources of the given kinds, or of all. Rules come with their groups."""
    found = in_parallel(lambda kind: _list(cloud, kind), kinds or _READERS)
    return Snapshot(tuple(resource for resources in found for resource in resources))


def observe_to_delete(cloud: Cloud) -> Snapshot:
    """A volume service that is down must not keep servers running."""
    try:
        return observe(cloud)
    except UnlistedVolumesError as error:
        rest = observe(cloud, *(kind for kind in _READERS if kind != Kind.VOLUME))
        return Snapshot(rest.resources, error.cause)


def image_users(cloud: Cloud) -> dict[str, list[str]]:
    """By image ID: the clusters that were made from it, and the project's other servers."""
    users: dict[str, set[str]] = defaultdict(set)
    for name, snapshot in observe(cloud, Kind.GROUP).by_cluster().items():
        users[snapshot.facts.get("image", "")].add(name)
    for server in list_all(cloud, Kind.SERVER):
        mark = _mark_of(Kind.SERVER, server)
        users[(server["image"] or {}).get("id", "")].add(mark.cluster if mark else server["name"])
    return defaultdict(list, {image_id: sorted(names) for image_id, names in users.items()})


def _list(cloud: Cloud, kind: Kind) -> list[Resource]:
    if kind != Kind.VOLUME:
        return read(kind, list_all(cloud, kind))
    try:
        return read(kind, list_all(cloud, kind)) if cloud.has_volumes else []
    except RequestError as error:
        raise UnlistedVolumesError(error.cause) from error


def read(kind: Kind, items: Iterable[Fields]) -> list[Resource]:
    """Turn the cloud's answers into resources, leaving out those with no mark."""
    marked = ((item, _mark_of(kind, item)) for item in items)
    return [resource for item, mark in marked if mark for resource in _READERS[kind](item, mark)]


def _mark_of(kind: Kind, item: Fields) -> Mark | None:
    if kind in (Kind.SERVER, Kind.VOLUME):
        return read_mark((item.get("metadata") or {}).get(METADATA_KEY))
    return read_mark(item.get("description"))


def _resource(kind: Kind, item: Fields, mark: Mark, **fields: Any) -> Resource:
    name = item.get("floating_ip_address") or item["name"]
    created_at = item.get("created_at") or item.get("created") or ""
    return Resource(kind, mark, item["id"], name, created_at=created_at, **fields)


def _group(group: Fields, mark: Mark) -> Iterator[Resource]:
    yield _resource(Kind.GROUP, group, mark)
    for entry in group["security_group_rules"]:
        if own := read_mark(entry["description"]):
            source = None if entry["remote_group_id"] else entry["remote_ip_prefix"] or ANYONE
            host = own.facts.get(SOURCE_HOST)
            rule = str(Rule(mark.part, entry["protocol"], entry["port_range_min"], source, host))
            yield Resource(
                Kind.RULE,
                mark.on(rule, **own.facts),
                entry["id"],
                rule,
                address=(source or "").removesuffix("/32"),
                holder_id=group["id"],
            )


def _port(port: Fields, mark: Mark) -> Iterator[Resource]:
    addresses = (fixed["ip_address"] for fixed in port["fixed_ips"])
    address = next((text for text in addresses if ip_address(text).version == 4), "")
    yield _resource(Kind.PORT, port, mark, address=address, holder_id=port["device_id"])


def _address(ip: Fields, mark: Mark) -> Iterator[Resource]:
    yield _resource(
        Kind.ADDRESS, ip, mark, address=ip["floating_ip_address"], holder_id=ip["port_id"] or ""
    )


def _server(server: Fields, mark: Mark) -> Iterator[Resource]:
    is_going = server.get("OS-EXT-STS:task_state") == "deleting"
    yield _resource(
        Kind.SERVER,
        server,
        mark,
        status="deleting" if is_going else server["status"] or "BUILD",
        has_run=bool(server.get("OS-SRV-USG:launched_at")),
        boot_key=server["metadata"].get(BOOT_KEY, ""),
    )


def _volume(volume: Fields, mark: Mark) -> Iterator[Resource]:
    holder_id = next((entry["server_id"] for entry in volume["attachments"]), "")
    yield _resource(Kind.VOLUME, volume, mark, status=volume["status"], holder_id=holder_id or "")


_READERS = {
    Kind.GROUP: _group,
    Kind.PORT: _port,
    Kind.ADDRESS: _address,
    Kind.SERVER: _server,
    Kind.VOLUME: _volume,
}
