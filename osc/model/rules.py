"""Rules that span settings. Each yields the setting at fault and what is wrong with it."""

from collections.abc import Callable, Iterable, Iterator
from ipaddress import IPv4Network

from osc.model.spec import MOST_NODES, Spec

Problems = Iterator[tuple[str, str]]

_LONGEST_HOSTNAME = 63  # a node's name is also the value of a Kubernetes label
_LONGEST_PASSWORD_BYTES = 72  # bcrypt reads no more
_NODE_SUBNET_BITS = 8

# Installer variables that osc itself sets and relies on, and the setting to use instead.
OWNED_VARIABLES = {
    "ansible_ssh_port": "ssh_port",
    "ansible_ssh_user": None,
    "deployment_type": "ose_version",
    "openshift_hostname": "domain",
    "openshift_ip": None,
    "openshift_master_api_port": "api_port",
    "openshift_master_console_port": "api_port",
    "openshift_master_htpasswd_users": "users",
    "openshift_master_identity_providers": "users",
    "openshift_master_portal_net": "service_network",
    "openshift_node_labels": None,
    "openshift_portal_net": "service_network",
    "openshift_public_hostname": None,
    "openshift_public_ip": None,
    "openshift_schedulable": None,
    "oreg_url": "registry",
    "osm_cluster_network_cidr": "pod_network",
    "osm_default_subdomain": "apps_subdomain",
}


def owned_variables(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if name in OWNED_VARIABLES:
            setting = OWNED_VARIABLES[name]
            yield f"osc sets {name} itself" + (f"; use the setting {setting}" if setting else "")


def overlaps(spec: Spec, network: IPv4Network, description: str) -> Problems:
    for name in ("pod_network", "service_network"):
        if getattr(spec, name).overlaps(network):
            yield name, f"{getattr(spec, name)} overlaps {description}"


def overlapping_hosts(spec: Spec, addresses: Iterable[str]) -> Problems:
    found = (overlaps(spec, IPv4Network(address), f"the host {address}") for address in addresses)
    yield from dict(problem for problems in found for problem in problems).items()


def _networks(spec: Spec) -> Problems:
    if spec.pod_network.overlaps(spec.service_network):
        yield "pod_network", f"{spec.pod_network} overlaps service_network {spec.service_network}"
    bits = str(spec.vars.get("osm_host_subnet_length", _NODE_SUBNET_BITS))
    room = spec.pod_network.num_addresses >> int(bits) if bits.isdecimal() else MOST_NODES + 1
    if room <= spec.num_nodes:
        yield (
            "pod_network",
            f"{spec.pod_network} has room for {room} hosts' pods, "
            f"and the cluster has {spec.num_nodes + 1} hosts",
        )


def _hostnames(spec: Spec) -> Problems:
    if len(f"node{MOST_NODES}.{spec.domain}") > _LONGEST_HOSTNAME:
        yield "domain", f"would make host names longer than {_LONGEST_HOSTNAME} characters"
    if len(spec.apps_subdomain) > _LONGEST_HOSTNAME:
        yield "apps_subdomain", f"is longer than {_LONGEST_HOSTNAME} characters"


def _ports(spec: Spec) -> Problems:
    taken = {53: "DNS", 443: "the router's HTTPS"}
    for name in ("ssh_port", "api_port", "router_port"):
        port = getattr(spec, name)
        if taken.setdefault(port, name) != name:
            yield name, f"port {port} is taken by {taken[port]}"


def _passwords(spec: Spec) -> Problems:
    for user, secret in spec.users.items():
        password = secret.get_secret_value() if secret else ""
        if len(password.encode()) > _LONGEST_PASSWORD_BYTES:
            yield "users", f"{user}'s password is longer than {_LONGEST_PASSWORD_BYTES} bytes"
        if ":" in password and not spec.release.passwords_may_hold_colons:
            yield (
                "users",
                f"{user}'s password holds ':', which {spec.ose_version} cannot log in with",
            )


def _subscription(spec: Spec) -> Problems:
    if spec.rhsm_activation_key and spec.rhsm_username:
        yield "rhsm_activation_key", "give either this or rhsm_username, not both"
    if spec.rhsm_activation_key and not spec.rhsm_org:
        yield "rhsm_activation_key", "needs rhsm_org"
    if spec.rhsm_password and not spec.rhsm_username:
        yield "rhsm_password", "needs rhsm_username"


def _exclusive(spec: Spec) -> Problems:
    if spec.security_groups and spec.allow_from:
        yield "allow_from", "has no effect with security_groups, which osc never changes"


def _variables(spec: Spec) -> Problems:
    return (("vars", text) for text in owned_variables(spec.vars))


_RULES: tuple[Callable[[Spec], Problems], ...] = (
    _networks,
    _hostnames,
    _ports,
    _passwords,
    _subscription,
    _exclusive,
    _variables,
)


def broken(spec: Spec) -> Problems:
    for rule in _RULES:
        yield from rule(spec)
