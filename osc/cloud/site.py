"""Finds what the settings name in the cloud, and says all that is missing, unclear or unfit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, ip_network
from typing import Any

from osc.cloud.connection import Cloud
from osc.cloud.images import Image
from osc.model import rules
from osc.model.cluster import DEFAULT_MTU
from osc.model.concurrency import in_parallel
from osc.model.errors import OscError, UsageError, raise_together
from osc.model.given import suggestion
from osc.model.spec import Spec

FindImage = Callable[[], Image]


@dataclass(frozen=True)
class Flavor:
    id: str
    cores: int
    ram_mb: int
    disk_gb: int


@dataclass(frozen=True)
class Site:
    image: Image
    flavor: Flavor
    network_id: str
    mtu: int
    external_network_id: str
    security_group_ids: dict[str, str]  # by the name that was given


def survey(cloud: Cloud, spec: Spec, find_image: FindImage) -> tuple[Site | None, list[OscError]]:
    """The site, if all of it was found, and every problem with it."""
    problems: list[OscError] = []

    def attempt(look_up: Callable[[], Any]) -> Any:
        try:
            return look_up()
        except OscError as problem:
            problems.append(problem)
            return None

    image, flavor, networks, groups, *_ = in_parallel(
        attempt,
        [
            find_image,
            lambda: _flavor(cloud, spec),
            lambda: _networks(cloud, spec, problems),
            lambda: _security_groups(cloud, spec),
            lambda: _check_key(cloud, spec),
            lambda: _check_zone(cloud, spec),
        ],
    )
    if image and flavor:
        problems += _misfits(spec, image, flavor)
    problems.sort(key=lambda problem: problem.cause)
    if None in (image, flavor, networks, groups):
        return None, problems
    network, external = networks
    external_id = external.id if external else ""
    return Site(
        image, flavor, network.id, network.mtu or DEFAULT_MTU, external_id, groups
    ), problems


def refuse_exposure(spec: Spec, addresses: Sequence[str]) -> None:
    """These releases have known holes, so they never face the internet unasked."""
    exposed = [address for address in addresses if ip_network(address).is_global]
    if exposed and not (spec.allow_from or spec.security_groups):
        raise UsageError(
            f"allow_from: needed, because the hosts' addresses are global ({exposed[0]}).",
            remedy="Say who may connect, as in --allow-from=203.0.113.0/24; 0.0.0.0/0 is anyone.",
        )


def _pick(setting: str, wanted: str | None, items: Sequence[Any], noun: str) -> Any:
    """The item with this name or ID; with none given, the only item."""
    matches = [item for item in items if wanted in (None, item.id, item.name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        named = f" named {wanted!r}" if wanted else ""
        listed = ", ".join(f"{item.name} ({item.id})" for item in matches[:10])
        raise UsageError(f"{setting}: say which {noun}{named} you mean: {listed}.")
    names = sorted(item.name for item in items)
    if not wanted or not names:
        raise UsageError(
            f"{setting}: this project has no {noun}{f' {wanted!r}' if wanted else ''}."
        )
    hint = suggestion(wanted, names) or f"; there are {', '.join(names[:10])}."
    raise UsageError(f"{setting}: there is no {noun} named {wanted!r}{hint}")


def _flavor(cloud: Cloud, spec: Spec) -> Flavor:
    flavor = _pick(
        "flavor", spec.flavor, cloud.list("flavors", cloud.sdk.compute.flavors), "flavor"
    )
    return Flavor(flavor.id, flavor.vcpus, flavor.ram, flavor.disk)


def _check_key(cloud: Cloud, spec: Spec) -> None:
    if spec.key:
        _pick("key", spec.key, cloud.list("key pairs", cloud.sdk.compute.keypairs), "key pair")


def _check_zone(cloud: Cloud, spec: Spec) -> None:
    if spec.availability_zone:
        zones = cloud.list("availability zones", cloud.sdk.compute.availability_zones)
        _pick("availability_zone", spec.availability_zone, zones, "availability zone")


def _security_groups(cloud: Cloud, spec: Spec) -> dict[str, str]:
    if not spec.security_groups:
        return {}
    groups = cloud.list(
        "security groups", lambda: cloud.sdk.network.security_groups(project_id=cloud.project.id)
    )
    return {
        name: _pick(setting, name, groups, "security group").id
        for setting in ("security_groups", "node_security_groups")
        for name in getattr(spec, setting)
    }


def _networks(cloud: Cloud, spec: Spec, problems: list[OscError]) -> tuple[Any, Any]:
    neutron = cloud.sdk.network
    networks = cloud.list("networks", neutron.networks)
    external = [network for network in networks if network.is_router_external]
    usable = [n for n in networks if n.is_shared or n.project_id == cloud.project.id]
    if spec.floating_ips and not spec.network:
        usable = [network for network in usable if not network.is_router_external]
    if spec.floating_ips and not external:
        raise UsageError(
            "floating_ips: this cloud has no external network to take them from.",
            remedy="If this machine can reach the hosts' own network, give --no-floating-ips.",
        )
    chosen: list[Any] = []
    unclear = []
    for setting, choices in (("network", usable), ("external_network", external)):
        try:
            needed = setting == "network" or spec.floating_ips
            noun = setting.replace("_", " ")
            chosen.append(_pick(setting, getattr(spec, setting), choices, noun) if needed else None)
        except UsageError as problem:
            unclear.append(problem)
    raise_together(unclear)
    network, outside = chosen

    subnets = cloud.list("subnets", lambda: neutron.subnets(ip_version=4))
    ranges = [IPv4Network(subnet.cidr) for subnet in subnets if subnet.network_id == network.id]
    if not ranges:
        raise UsageError(f"network: {network.name} has no IPv4 subnet.")
    for cidr in ranges:
        overlaps = rules.overlaps(spec, cidr, f"{cidr}, of the network {network.name}")
        problems += [UsageError(f"{setting}: {text}.") for setting, text in overlaps]
    reachable = [subnet.cidr for subnet in subnets if subnet.network_id == (outside or network).id]
    try:
        refuse_exposure(spec, reachable or _gateway_addresses(cloud, outside))
    except UsageError as problem:
        problems.append(problem)
    return network, outside


def _gateway_addresses(cloud: Cloud, external: Any) -> list[str]:
    """A member cannot see an external network's subnets, but its routers' addresses tell."""
    routers = cloud.list("routers", cloud.sdk.network.routers)
    gateways = [router.external_gateway_info or {} for router in routers]
    return [
        fixed["ip_address"]
        for gateway in gateways
        if gateway.get("network_id") == external.id
        for fixed in gateway.get("external_fixed_ips", ())
        if ":" not in fixed["ip_address"]
    ]


def too_small_for_release(spec: Spec, flavor: Flavor) -> Iterator[UsageError]:
    """Else the install would fail late, with a control plane that is killed or a full pool."""
    release = spec.release
    if flavor.ram_mb < release.least_memory_gb * 1000:
        yield UsageError(
            f"flavor: {spec.flavor} has {flavor.ram_mb} MB of memory; "
            f"{release.name} needs {release.least_memory_gb} GB."
        )
    if spec.volume_size < release.least_docker_gb:
        yield UsageError(
            f"volume_size: {spec.volume_size} GB is too little for Docker; "
            f"{release.name} needs {release.least_docker_gb} GB."
        )


def _misfits(spec: Spec, image: Image, flavor: Flavor) -> Iterator[UsageError]:
    disk_gb = spec.boot_volume_size or flavor.disk_gb
    if 0 < disk_gb < image.min_disk_gb:
        setting = "boot_volume_size" if spec.boot_volume_size else "flavor"
        yield UsageError(
            f"{setting}: a disk of {disk_gb} GB is too small for {image.name}, "
            f"which needs {image.min_disk_gb} GB."
        )
    if flavor.ram_mb < image.min_ram_mb:
        yield UsageError(
            f"flavor: {flavor.ram_mb} MB of memory is too little for {image.name}, "
            f"which needs {image.min_ram_mb} MB."
        )
