"""Makes what a plan lacks, in a few concurrent waves. Each create call carries the mark."""

import base64
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from osc.cloud import rest
from osc.cloud.blueprint import Blueprint
from osc.cloud.connection import Cloud
from osc.cloud.marks import METADATA_KEY
from osc.cloud.observe import BOOT_KEY, observe, read
from osc.cloud.plan import Changes
from osc.cloud.remove import remove
from osc.cloud.resources import ANCHOR, SOURCE_HOST, Kind, Resource, Rule, Snapshot, Wanted
from osc.cloud.site import Site, refuse_exposure
from osc.model import render
from osc.model.concurrency import attempts, in_parallel
from osc.model.credentials import new_key_pair
from osc.model.errors import CloudError, UsageError
from osc.model.redaction import protect
from osc.model.report import Progress

_PORTS_PER_REQUEST = 25  # more could outlast the request's time limit


class NameTakenError(UsageError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"name: this project has a cluster named {name} "
            "that was made from another state directory.",
            remedy="Choose another name; or bring that cluster's keys here with `osc export` and "
            f"`osc import`; or remove it with `osc delete {name}`.",
        )


class Creator:
    def __init__(
        self, cloud: Cloud, blueprint: Blueprint, site: Site, login_key: str, progress: Progress
    ) -> None:
        self._cloud, self._site, self._login_key, self._progress = cloud, site, login_key, progress
        self._owner, self._spec = blueprint.owner, blueprint.spec
        self._have = Snapshot()

    def apply(self, changes: Changes, snapshot: Snapshot) -> None:
        self._have = snapshot
        groups = changes.to_create(Kind.GROUP)
        if anchor := next((group for group in groups if group.part == ANCHOR), None):
            self._have = self._have.plus(self._group(anchor))
        if len(self._have.resources) == 1:  # also after a try that ended just as it made the anchor
            self._yield_to_rival()
        self._wave("security groups", _each(self._group, (g for g in groups if g is not anchor)))

        ports = changes.to_create(Kind.PORT)
        batches = (
            ports[i : i + _PORTS_PER_REQUEST] for i in range(0, len(ports), _PORTS_PER_REQUEST)
        )
        volumes = _each(self._volume, changes.to_create(Kind.VOLUME))
        self._wave("ports and volumes", [*_each(self._ports, batches), *volumes])
        self._await_volumes()

        self._wave(
            "servers and their addresses",
            [
                *_each(self._server, changes.to_create(Kind.SERVER)),
                *_each(self._address, changes.to_create(Kind.ADDRESS)),
                *_each(self._mend, changes.mend),
            ],
        )
        # The rules come last: not every cloud tells beforehand whether its addresses are global.
        refuse_exposure(self._spec, [address.address for address in self._have.of(Kind.ADDRESS)])
        if rules := changes.to_create(Kind.RULE):
            self._rules(rules)

    def _wave(self, what: str, jobs: Sequence[Callable[[], list[Resource]]]) -> None:
        if jobs:
            self._progress.doing(f"creating {what}")
        made = in_parallel(lambda job: job(), jobs)
        self._have = self._have.plus(resource for resources in made for resource in resources)

    def _create(self, wanted: Wanted, **fields: Any) -> list[Resource]:
        what = f"the {wanted.kind} {wanted.name}"
        return read(wanted.kind, rest.create(self._cloud, wanted.kind, what, fields))

    def _mark(self, wanted: Wanted) -> str:
        facts = {**self._owner.facts, "image": self._site.image.id} if wanted.part == ANCHOR else {}
        return str(self._owner.on(wanted.part, **facts))

    def _yield_to_rival(self) -> None:
        """Names are not unique in OpenStack, so a run makes its anchor and then looks round."""
        groups = observe(self._cloud, Kind.GROUP).named(self._owner.cluster)
        if any(group.mark.token != self._owner.token for group in groups.resources):
            remove(self._cloud, self._have.resources, self._progress)
            raise NameTakenError(self._owner.cluster)

    def _group(self, wanted: Wanted) -> list[Resource]:
        return self._create(wanted, name=wanted.name, description=self._mark(wanted))

    def _rules(self, wanted: Sequence[Wanted]) -> None:
        rules = [
            {
                "security_group_id": self._have.get(Kind.GROUP, rule.group).id,
                "description": str(
                    self._owner.on(rule.group, **{SOURCE_HOST: rule.source_host or ""})
                ),
                "direction": "ingress",
                "ethertype": "IPv4",
                "protocol": rule.protocol,
                **({"port_range_min": rule.port, "port_range_max": rule.port} if rule.port else {}),
                **self._source_of(rule),
            }
            for item in wanted
            if (rule := item.rule)
        ]

        def create(group_id: str) -> None:
            batch = [rule for rule in rules if rule["security_group_id"] == group_id]
            rest.create(self._cloud, Kind.RULE, "security group rules", batch)

        # Neutron takes many rules in one request, but only of one group.
        in_parallel(create, {str(rule["security_group_id"]) for rule in rules})

    def _source_of(self, rule: Rule) -> dict[str, str]:
        if rule.source_host:
            floating_ip = self._have.get(Kind.ADDRESS, rule.source_host)
            return {"remote_ip_prefix": f"{floating_ip.address}/32"}
        if rule.source:
            return {"remote_ip_prefix": rule.source}
        return {"remote_group_id": self._have.get(Kind.GROUP, ANCHOR).id}

    def _ports(self, wanted: Sequence[Wanted]) -> list[Resource]:
        ports = [
            {
                "name": port.name,
                "description": self._mark(port),
                "network_id": self._site.network_id,
                "security_groups": [
                    *(self._site.security_group_ids[name] for name in port.existing_groups),
                    *(self._have.get(Kind.GROUP, group).id for group in port.groups),
                ],
            }
            for port in wanted
        ]
        return read(Kind.PORT, rest.create(self._cloud, Kind.PORT, "ports", ports))

    def _volume(self, wanted: Wanted) -> list[Resource]:
        return self._create(
            wanted,
            name=wanted.name,
            size=wanted.size_gb,
            metadata={METADATA_KEY: self._mark(wanted)},
            **({"imageRef": self._site.image.id} if wanted.bootable else {}),
        )

    def _await_volumes(self) -> None:
        """Nova takes only volumes that are ready."""

        def unready() -> list[Resource]:
            volumes = self._have.of(Kind.VOLUME)
            return [v for v in volumes if v.status in ("creating", "downloading", "detaching")]

        for _ in attempts(self._spec.boot_timeout):
            if unready():
                self._have = self._have.plus(
                    observe(self._cloud, Kind.VOLUME).owned_by(self._owner).resources
                )
            if failed := [
                v for v in self._have.of(Kind.VOLUME) if v.status == "error" and not v.holder_id
            ]:
                raise BootError(f"The cloud could not make the {failed[0]}.")
            if not unready():
                return
        raise CloudError(
            f"The {unready()[0]} is still {unready()[0].status} after {self._spec.boot_timeout} s.",
            remedy="If the cloud is only slow, raise --boot-timeout.",
        )

    def _server(self, wanted: Wanted) -> list[Resource]:
        host_key = new_key_pair()
        user_data = base64.b64encode(render.user_data(self._login_key, host_key).encode()).decode()
        protect(user_data)  # Nova's errors quote the request
        disks = [
            _disk("volume", "volume", self._have.get(Kind.VOLUME, volume.part).id, volume.bootable)
            for volume in wanted.volumes
        ]
        optional = {"key_name": self._spec.key, "availability_zone": self._spec.availability_zone}
        image_id = "" if self._spec.boot_volume_size else self._site.image.id
        if image_id:
            disks.insert(0, _disk("image", "local", self._site.image.id, bootable=True))
        # Nova's answer holds no more than an ID, so it gives no resource.
        return self._create(
            wanted,
            name=wanted.name,
            imageRef=image_id,
            flavorRef=self._site.flavor.id,
            networks=[{"port": self._have.get(Kind.PORT, wanted.part).id}],
            block_device_mapping_v2=disks,
            user_data=user_data,
            metadata={METADATA_KEY: self._mark(wanted), BOOT_KEY: host_key.public},
            **{name: value for name, value in optional.items() if value},
        )

    def _address(self, wanted: Wanted) -> list[Resource]:
        # Always a new one: two runs that both took the same free address would both succeed.
        return self._create(
            wanted,
            floating_network_id=self._site.external_network_id,
            port_id=self._have.get(Kind.PORT, wanted.part).id,
            description=self._mark(wanted),
        )

    def _mend(self, resource: Resource) -> list[Resource]:
        sdk = self._cloud.sdk
        if resource.kind == Kind.SERVER:
            start = partial(sdk.compute.start_server, resource.id)
            self._cloud.call(f"start the {resource}", start, repeatable=False)
        else:
            port = self._have.get(Kind.PORT, resource.part)
            attach = partial(sdk.network.update_ip, resource.id, port_id=port.id)
            self._cloud.call(f"attach the {resource}", attach)
        return []


class BootError(CloudError):
    """A new server or volume has failed. Another may do better."""


def _each(
    make: Callable[[Any], list[Resource]], items: Iterable[Any]
) -> list[Callable[[], list[Resource]]]:
    return [partial(make, item) for item in items]


def _disk(source: str, destination: str, uuid: str, bootable: bool) -> dict[str, Any]:
    return {
        "source_type": source,
        "destination_type": destination,
        "uuid": uuid,
        "boot_index": 0 if bootable else -1,
        "delete_on_termination": True,
    }
