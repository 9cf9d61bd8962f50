"""Rules that span settings. Each yields the setting at fault and what is wrong with it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from ipaddress import IPv4Network

from osc.model.releases import RELEASES
from osc.model.spec import MOST_NODES, Spec
from osc.model.values import sides

Problems = Iterator[tuple[str, str]]

_LONGEST_HOSTNAME = 63  # a node's name is also the value of a Kubernetes label
_LONGEST_PASSWORD_BYTES = 72  # bcrypt reads no more
_NODE_SUBNET_BITS = 8
_SMALLEST_SERVICE_NETWORK = 27

# Installer variables that osc itself sets and relies on, and the setting to use instead.
OWNED_VARIABLES = {
    "ansible_ssh_port": "ssh_port",
    "ansible_ssh_user": "ssh_user",
    "ansible_sudo": "ssh_user",
    "deployment_type": "ose_version",
    "openshift_deployment_type": "distribution",
    "openshift_hostname": "domain",
    "openshift_ip": None,
    "openshift_master_api_port": "api_port",
    "openshift_master_console_port": "api_port",
    "openshift_master_htpasswd_users": "users",
    "openshift_master_identity_providers": "identity_providers",
    "openshift_master_portal_net": "service_network",
    "openshift_node_labels": None,
    "openshift_portal_net": "service_network",
    "openshift_public_hostname": None,
    "openshift_public_ip": None,
    "openshift_schedulable": None,
    "oreg_auth_password": "registry_password",
    "oreg_auth_user": "registry_username",
    "oreg_url": "registry",
    "osm_cluster_network_cidr": "pod_network",
    "osm_default_subdomain": "apps_subdomain",
}


def owned_variables(names: Iterable[str]) -> Problems:
    for name in names:
        if name in OWNED_VARIABLES:
            setting = OWNED_VARIABLES[name]
            yield (
                f"vars.{name}",
                "osc sets this itself" + (f"; use the setting {setting}" if setting else ""),
            )


def overlaps(spec: Spec, network: IPv4Network, description: str) -> Problems:
    for name in ("pod_network", "service_network"):
        if getattr(spec, name).overlaps(network):
            yield name, f"{getattr(spec, name)} overlaps {description}"


def host_addresses(spec: Spec, private_ips: Sequence[str]) -> Problems:
    found = (overlaps(spec, IPv4Network(address), f"the host {address}") for address in private_ips)
    yield from dict(problem for problems in found for problem in problems).items()
    yield from _repeated(private_ips)


def _repeated(addresses: Iterable[str]) -> Problems:
    if repeated := [address for address, count in Counter(addresses).items() if count > 1]:
        yield "nodes", f"more than one host has the address {', '.join(repeated)}"


def _release(spec: Spec) -> Problems:
    release = spec.release
    if release.distribution != spec.distribution:
        known = [r.version for r in RELEASES.values() if r.distribution == spec.distribution]
        yield (
            "ose_version",
            f"{spec.distribution} has only {', '.join(known)}, not {spec.ose_version}",
        )
    if release.why_one_master and max(spec.num_masters, len(spec.masters)) > 1:
        yield (
            "master" if spec.master else "num_masters",
            f"{release.name} can have only one master: {release.why_one_master}",
        )
    if spec.subscribes and not release.repos:
        setting = "rhsm_username" if spec.rhsm_username else "rhsm_org"
        yield setting, f"{release.name} takes no subscription"
    password = spec.registry_password.get_secret_value() if spec.registry_password else ""
    if password and not spec.registry_username:
        yield "registry_password", "needs registry_username"
    if "{{" in password or "{%" in password or "{#" in password:
        yield "registry_password", "holds what the installer would run as a template"
    if release.registry_needs_login:
        login = {"registry_username": spec.registry_username or "", "registry_password": password}
        for name, text in login.items():
            if re.search(r"""[\s"'\\]""", text):
                yield (
                    name,
                    "holds white space, a quote or a backslash, at which the installer would "
                    "split it; use a registry service account's name and token",
                )


def _networks(spec: Spec) -> Problems:
    if spec.pod_network.overlaps(spec.service_network):
        yield "pod_network", f"{spec.pod_network} overlaps service_network {spec.service_network}"
    bits = str(spec.vars.get("osm_host_subnet_length", _NODE_SUBNET_BITS))
    room = spec.pod_network.num_addresses >> int(bits) if bits.isdecimal() else MOST_NODES + 1
    nodes = len({*spec.masters, *spec.nodes}) or spec.num_nodes + spec.num_masters
    if spec.service_network.prefixlen > _SMALLEST_SERVICE_NETWORK:
        yield (
            "service_network",
            f"{spec.service_network} is smaller than a /{_SMALLEST_SERVICE_NETWORK}",
        )
    if room < nodes:
        yield (
            "pod_network",
            f"{spec.pod_network} has room for {room} hosts' pods, "
            f"and the cluster has {nodes} hosts",
        )


def _hostnames(spec: Spec) -> Problems:
    if len(f"node{MOST_NODES}.{spec.domain}") > _LONGEST_HOSTNAME:
        yield "domain", f"would make host names longer than {_LONGEST_HOSTNAME} characters"
    if len(spec.apps_subdomain) > _LONGEST_HOSTNAME:
        yield "apps_subdomain", f"is longer than {_LONGEST_HOSTNAME} characters"


def _platform_ports(spec: Spec) -> dict[int, str]:
    """What the platform itself listens on, on the first master or the load balancer."""
    taken = {53: "DNS", 443: "the router's HTTPS", 10250: "the node"}
    taken |= dict.fromkeys((1936, 10443, 10444), "the router")
    taken |= dict.fromkeys((2379, 2380), "etcd")
    has_three_masters = max(spec.num_masters, len(spec.masters)) > 1
    if has_three_masters or not spec.release.master_units:  # they are a process of their own
        taken[8444] = "the controllers"
    if has_three_masters:
        taken[9000] = "the load balancer's statistics"
    if spec.release.runs_dnsmasq:
        taken[8053] = "the cluster's DNS"
    return taken


def _ports(spec: Spec) -> Problems:
    taken = _platform_ports(spec)
    for name in ("ssh_port", "api_port", "router_port"):
        port = getattr(spec, name)
        if taken.setdefault(port, name) != name:
            yield name, f"port {port} is taken by {taken[port]}"


def _passwords(spec: Spec) -> Problems:
    for user, secret in spec.users.items():
        password = secret.get_secret_value() if secret else ""
        if len(password.encode()) > _LONGEST_PASSWORD_BYTES:
            yield f"users.{user}", f"the password is longer than {_LONGEST_PASSWORD_BYTES} bytes"
        if ":" in password and not spec.release.passwords_may_hold_colons:
            yield (
                f"users.{user}",
                f"the password holds ':', which {spec.ose_version} cannot log in with",
            )


def _subscription(spec: Spec) -> Problems:
    if spec.rhsm_activation_key and spec.rhsm_username:
        yield "rhsm_activation_key", "give either this or rhsm_username, not both"
    if spec.rhsm_activation_key and not spec.rhsm_org:
        yield "rhsm_activation_key", "needs rhsm_org"
    if spec.rhsm_password and not spec.rhsm_username:
        yield "rhsm_password", "needs rhsm_username"


def _exclusive(spec: Spec) -> Problems:
    if spec.node_security_groups and not spec.security_groups:
        yield "node_security_groups", "needs security_groups, for the master"
    if spec.http_proxy and not spec.http_proxy.startswith("http"):
        yield "http_proxy", "must be an http or https URL"
    if spec.security_groups and spec.allow_from:
        yield "allow_from", "has no effect with security_groups, which osc never changes"


def _executor(spec: Spec) -> Problems:
    if spec.executor == "kubernetes" and not spec.executor_image:
        yield "executor", "kubernetes needs executor_image, built from osc's Containerfile"
    if spec.executor != "kubernetes" and spec.network_attachment:
        yield "network_attachment", "has no effect without executor: kubernetes"


def _variables(spec: Spec) -> Problems:
    return owned_variables(spec.vars)


def _brought_hosts(spec: Spec) -> Problems:
    if not spec.master:
        yield from (
            (name, "needs master")
            for name in ("nodes", "etcd", "load_balancer", "name_server")
            if getattr(spec, name)
        )
        return
    if not spec.nodes:
        yield "nodes", "needed with master; list the master too, to run pods on it"
    elif spec.has_dns_host and not spec.name_server:
        yield (
            "name_server",
            f"needed, since every node of {spec.ose_version} holds port 53; or use dns: external",
        )
    elif set(spec.nodes) <= {*spec.masters} and spec.dns == "bind" and not spec.name_server:
        yield (
            "nodes",
            "give a node besides the master, to run the name server; or use dns: external",
        )
    if spec.name_server and spec.dns != "bind":
        yield "name_server", "has no effect with dns: external"
    if (len(spec.masters) > 1) != bool(spec.load_balancer):
        yield "load_balancer", "goes with three masters, and they need one"
    if {*spec.masters[1:]} & {*spec.nodes}:
        yield "nodes", "of the masters, only the first can take pods"
    once = [
        *(host for host in spec.masters if host not in spec.nodes),
        *{*spec.etcd} - {*spec.masters, *spec.nodes},
        *spec.nodes,
        *filter(None, (spec.load_balancer, spec.name_server)),
    ]
    yield from _repeated(side for pair in once for side in set(sides(pair)))
    for private, _ in map(sides, once) if spec.dns == "external" else ():
        if len(private) > _LONGEST_HOSTNAME or ("." in private and "_" in private):
            yield (
                "nodes",
                f"{private} cannot be a node's name: at most 63 letters, digits, '-' and '.'",
            )


def _etcd(spec: Spec) -> Problems:
    members = len({*spec.masters, *spec.etcd}) if spec.master else spec.num_etcd
    if not spec.master and members < spec.num_masters:
        yield "num_etcd", f"each of the {spec.num_masters} masters is a member"
    elif members % 2 == 0:
        yield (
            "etcd" if spec.master else "num_etcd",
            f"{members} members, counting the master, survive no more failures than {members - 1}; "
            "use an odd number",
        )


def _files(spec: Spec) -> Problems:
    # The installer takes another release's directory, if it finds one, for its own.
    foreign = {release.config_dir for release in RELEASES.values()} - {spec.release.config_dir}
    for name in ("master_files", "node_files", "etcd_files"):
        for text in getattr(spec, name):
            if any(f":{directory}/" in text for directory in foreign):
                yield (
                    name,
                    f"{text}: {spec.ose_version} is configured in {spec.release.config_dir}",
                )
    if spec.ansible_archive and not spec.uses_own_ansible:
        yield (
            "ansible_archive",
            f"needs installer_archive: {spec.ose_version} brings Ansible as a package",
        )


_RULES: tuple[Callable[[Spec], Problems], ...] = (
    _release,
    _networks,
    _hostnames,
    _ports,
    _passwords,
    _subscription,
    _exclusive,
    _executor,
    _variables,
    _brought_hosts,
    _etcd,
    _files,
)


def broken(spec: Spec) -> Problems:
    for rule in _RULES:
        yield from rule(spec)
