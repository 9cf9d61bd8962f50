"""Names a cluster's hosts and gives them their roles, from its settings alone."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from osc.model.cluster import Host, Role
from osc.model.spec import Spec
from osc.model.values import is_address, sides


def lay_out(spec: Spec) -> tuple[Host, ...]:
    """The masters; the nodes; the etcd hosts; the load balancer; and a name server's own host."""
    if not spec.master:
        return _lay_out(
            spec, spec.num_masters, spec.num_nodes, True, (), spec.num_etcd - spec.num_masters
        )
    masters = spec.masters
    nodes = [node for node in spec.nodes if node not in masters]
    etcd_only = [host for host in spec.etcd if host not in (*masters, *nodes)]
    etcd_nodes = [index for index, node in enumerate(nodes) if node in spec.etcd]
    hosts = _lay_out(
        spec, len(masters), len(nodes), masters[0] in spec.nodes, etcd_nodes, len(etcd_only)
    )
    typed = [*masters, *nodes, *etcd_only, *filter(None, (spec.load_balancer, spec.name_server))]
    return tuple(_brought(spec, host, text) for host, text in zip(hosts, typed, strict=True))


def nodes_to_hold(names: Iterable[str]) -> int:
    """The least `num_nodes` at which a cluster in the cloud has all these hosts."""
    numbers = [int(name.removeprefix("node")) for name in names if name.startswith("node")]
    return max([2, *numbers]) - 1


def _lay_out(
    spec: Spec,
    masters: int,
    nodes: int,
    master_is_node: bool,
    etcd_nodes: Collection[int],
    etcd_hosts: int,
) -> tuple[Host, ...]:
    """The first host that takes pods takes the router and the registry, and counts as node 1."""
    roles = {"master": {Role.MASTER, Role.ETCD, *[Role.NODE] * master_is_node}}
    roles |= {f"master{number}": {Role.MASTER, Role.ETCD} for number in range(2, masters + 1)}
    node_names = [f"node{1 + master_is_node + index}" for index in range(nodes)]
    labels = {}
    for index, name in enumerate(node_names):
        roles[name] = {Role.NODE, *[Role.ETCD] * (index in etcd_nodes)}
        labels[name] = {"region": "primary", "zone": "west" if index % 2 else "east"}
    infra = "master" if master_is_node else node_names[0]
    roles[infra].add(Role.INFRA)
    labels[infra] = {"region": "infra", "zone": "default"}
    roles |= {f"etcd{masters + 1 + index}": {Role.ETCD} for index in range(etcd_hosts)}
    if masters > 1:
        roles["lb"] = {Role.LB}
    if spec.dns == "bind":
        # Never on a master, whose own DNS holds port 53.
        roles.setdefault("dns" if spec.has_dns_host else node_names[0], set()).add(Role.DNS)
    return tuple(
        Host(
            name,
            f"{name}.{spec.domain}",
            tuple(role for role in Role if role in held),
            labels.get(name, {}),
            ssh_port=spec.ssh_port,
        )
        for name, held in roles.items()
    )


def _brought(spec: Spec, host: Host, text: str) -> Host:
    """Where a name was typed, it stands in for the address until the pre-flight has found that."""
    private, public = sides(text)
    keeps_name = spec.dns == "external" and "." in private and not is_address(private)
    return replace(
        host,
        hostname=private.lower() if keeps_name else host.hostname,
        private_ip=private,
        public_ip=public,
        ssh_target=public,
        ssh_user=spec.ssh_user or "root",
    )
