"""The cloud resources that a set of hosts needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from osc.cloud.marks import Mark
from osc.cloud.resources import ANCHOR, Kind, Rule, Snapshot, Wanted
from osc.model.cluster import Host, Role
from osc.model.spec import Spec

ANYONE = "0.0.0.0/0"


@dataclass(frozen=True)
class Blueprint:
    owner: Mark  # its facts go on the anchor
    spec: Spec
    hosts: tuple[Host, ...]
    resources: tuple[Wanted, ...]
    spared: frozenset[str] = frozenset()  # hosts that are not wanted, but must not go yet

    def without_spared(self, snapshot: Snapshot) -> Snapshot:
        return Snapshot(tuple(r for r in snapshot.resources if r.host not in self.spared))

    def located(self, snapshot: Snapshot) -> tuple[Host, ...]:
        """The hosts that have a server, with what the cloud gave them."""
        hosts = []
        for host in self.hosts:
            server, port, address = (
                snapshot.find(kind, host.name) for kind in (Kind.SERVER, Kind.PORT, Kind.ADDRESS)
            )
            volume, registry = (
                snapshot.find(Kind.VOLUME, f"{host.name}/{use}") for use in ("docker", "registry")
            )
            if server and port:
                hosts.append(
                    replace(
                        host,
                        private_ip=port.address,
                        public_ip=(address or port).address,
                        server_id=server.id,
                        volume_id=volume.id if volume else "",
                        registry_volume_id=registry.id if registry else "",
                        boot_key=server.boot_key,
                    )
                )
        return tuple(hosts)


def draw(owner: Mark, spec: Spec, hosts: Sequence[Host]) -> Blueprint:
    rules = [] if spec.security_groups else list(dict.fromkeys(_rules(spec, hosts)))
    groups = list(dict.fromkeys([ANCHOR, *(rule.group for rule in rules)]))
    resources = [
        *(Wanted(Kind.GROUP, group, f"{spec.name}-{group}") for group in groups),
        *(Wanted(Kind.RULE, str(rule), str(rule), rule=rule) for rule in rules),
        *(resource for host in hosts for resource in _of_host(spec, host)),
    ]
    return Blueprint(owner, spec, tuple(hosts), tuple(resources))


def _openings(spec: Spec) -> dict[Role, tuple[str, list[tuple[str, int]]]]:
    """For each role that the outside may reach: its group, and the ports."""
    return {
        Role.MASTER: ("api", [("tcp", spec.api_port)]),
        Role.LB: ("api", [("tcp", spec.api_port)]),
        Role.INFRA: ("router", [("tcp", spec.router_port), ("tcp", 443)]),
        Role.DNS: ("dns", [("tcp", 53), ("udp", 53)]),
    }


def _rules(spec: Spec, hosts: Sequence[Host]) -> Iterator[Rule]:
    roles = {role for host in hosts for role in host.roles}
    # Between hosts, their own iptables decide: the installer opens what each release needs.
    yield from (Rule(ANCHOR, protocol) for protocol in ("tcp", "udp", "icmp"))
    openings = [opening for role, opening in _openings(spec).items() if role in roles]
    for group, ports in [(ANCHOR, [("tcp", spec.ssh_port)]), *openings]:
        for protocol, port in ports:
            for source in dict.fromkeys(spec.allow_from or [ANYONE]):
                yield Rule(group, protocol, port, str(source))
    # The console and `oc login` on a master dial the API's public address, from the master's own.
    if spec.floating_ips and spec.allow_from and ANYONE not in map(str, spec.allow_from):
        for host in hosts:
            if Role.MASTER in host.roles:
                yield Rule(ANCHOR, "tcp", spec.api_port, source_host=host.name)


def _of_host(spec: Spec, host: Host) -> Iterator[Wanted]:
    name = f"{host.name}-{spec.name}"
    groups = (
        ANCHOR,
        *(group for role, (group, _) in _openings(spec).items() if role in host.roles),
    )
    is_plain_node = Role.NODE in host.roles and Role.MASTER not in host.roles
    existing = (is_plain_node and spec.node_security_groups) or spec.security_groups
    volumes = tuple(
        Wanted(
            Kind.VOLUME, f"{host.name}/{use}", f"{name}-{use}", size_gb=size, bootable=use == "boot"
        )
        for use, size in (
            ("boot", spec.boot_volume_size),
            ("docker", spec.volume_size * host.runs_node),
            ("registry", spec.registry_volume_size * (Role.INFRA in host.roles)),
        )
        if size
    )
    yield Wanted(
        Kind.PORT,
        host.name,
        name,
        groups=() if spec.security_groups else groups,
        existing_groups=existing,
    )
    yield from volumes
    yield Wanted(Kind.SERVER, host.name, name, volumes=volumes, is_expendable=host.is_expendable)
    if spec.floating_ips:
        yield Wanted(Kind.ADDRESS, host.name, f"for {name}")
