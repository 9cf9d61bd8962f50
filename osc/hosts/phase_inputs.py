"""What each playbook is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from osc.hosts import downloads, needs
from osc.hosts.playbook import Run
from osc.hosts.subscriptions import system_name
from osc.model import render
from osc.model.cluster import Cluster, Host, Role
from osc.model.credentials import Account
from osc.model.materials import FILE_SETTINGS, Materials
from osc.model.spec import Spec

UNDIGESTED = "copies"  # files that count only for the hosts whose variables name them


@dataclass(frozen=True)
class Inputs:
    """All that the phases are made from."""

    cluster: Cluster
    accounts: Mapping[str, Account]
    materials: Materials
    host_keys: Mapping[Host, Sequence[str]]
    salt: str
    joining: Sequence[Host] = ()  # nodes to add to a cluster that is otherwise installed


def prep(inputs: Inputs) -> Run:
    cluster, spec, materials = inputs.cluster, inputs.cluster.spec, inputs.materials
    roles = dict(zip(FILE_SETTINGS, (Role.MASTER, Role.NODE, Role.ETCD), strict=True))
    master = cluster.master
    hosts = {
        host: {
            "osc_hostname": host.hostname,
            "osc_system_name": system_name(spec, host),
            "osc_ports": _unusual_ports(spec, host),
            "osc_balances_on_unusual_port": Role.LB in host.roles and spec.api_port != 8443,
            "osc_docker_disk": {
                "wanted": host.runs_node,
                "volume_id": host.volume_id,
                "path": host.docker_disk,
            },
            "osc_registry_disk": {
                "wanted": Role.INFRA in host.roles,
                "volume_id": host.registry_volume_id,
            },
            "osc_sources": needs.of_host(host, cluster, materials),
            "osc_trial_image": needs.trial_image(spec, materials) if host is master else "",
            **{
                f"osc_{setting}": [
                    {"name": copy.blob.sha256, "path": copy.destination, "mode": f"{copy.mode:04o}"}
                    for copy in materials.copies[setting]
                    if role in host.roles
                ]
                for setting, role in roles.items()
            },
        }
        for host in cluster.hosts
    }
    blobs = [copy.blob for copies in materials.copies.values() for copy in copies]
    files = {f"{UNDIGESTED}/{blob.sha256}": blob.data for blob in blobs}
    files |= downloads.docker_login(spec)
    variables = downloads.package_variables(cluster, materials)
    return Run("prep", hosts, variables | {"osc_registry_dir": cluster.REGISTRY_DIR}, files)


def _unusual_ports(spec: Spec, host: Host) -> list[dict[str, Any]]:
    """The stock firewall rules and the installer open only the usual ones."""
    ports = {22: host.ssh_port}
    ports |= {8443: spec.api_port} if {Role.MASTER, Role.LB} & {*host.roles} else {}
    ports |= {80: spec.router_port} if Role.INFRA in host.roles else {}
    return [{"protocol": "tcp", "port": port} for usual, port in ports.items() if port != usual]


def dns(inputs: Inputs) -> Run:
    cluster = inputs.cluster
    hosts = {h: {"osc_hostname": h.hostname, "osc_private_ip": h.private_ip} for h in cluster.hosts}
    if cluster.spec.dns == "external":
        return Run("dns", hosts, causes={"hosts": [host.private_ip for host in cluster.hosts]})
    variables = {
        "osc_domain": cluster.spec.domain,
        "osc_name_server": cluster.name_server.private_ip,
        "osc_dns_forwarders": [str(address) for address in cluster.spec.dns_forwarders],
        "osc_network_manager": cluster.spec.release.runs_dnsmasq,
    }
    return Run("dns", hosts, variables, render.name_server_files(cluster))


def install(inputs: Inputs) -> Run:
    cluster, spec, variables = inputs.cluster, inputs.cluster.spec, inputs.materials.variables
    known_hosts = "".join(
        f"{host.hostname if host.ssh_port == 22 else f'[{host.hostname}]:{host.ssh_port}'} {key}\n"
        for host in cluster.hosts
        for key in inputs.host_keys[host]
    )
    installer, files = downloads.installer_source(spec, inputs.materials)
    files |= {
        "inventory": render.inventory(cluster, inputs.accounts, variables).encode(),
        "known_hosts": known_hosts.encode(),
    }
    if inputs.joining:
        text = render.inventory(cluster, inputs.accounts, variables, inputs.joining)
        files["scale_up_inventory"] = text.encode()
    return Run(
        "install",
        {host: {"osc_ssh_user": host.ssh_user} for host in cluster.hosts if host.is_member},
        {
            "osc_installer": installer,
            "osc_install_playbooks": list(spec.release.install_playbooks),
            "osc_scale_up_playbooks": list(spec.release.scale_up_playbooks * bool(inputs.joining)),
            "osc_loopback": _loopback(cluster),
            "osc_uses_sudo": any(host.ssh_user != "root" for host in cluster.hosts),
            "osc_proxy": cluster.proxy_environment,
        },
        files,
        causes={
            "vars": spec.vars,
            "vars_from": {
                name: value for name, value in variables.items() if name not in spec.vars
            },
            "identity_providers": spec.identity_providers,
        },
    )


def _loopback(cluster: Cluster) -> dict[str, str]:
    release, balancers = cluster.spec.release, cluster.having(Role.LB)
    if not balancers or release.master_dials_itself:
        return {}
    return {
        "unit": f"{release.service_prefix}-master-api",
        "kubeconfig": f"{release.master_dir}/openshift-master.kubeconfig",
        "balancer": balancers[0].hostname,
        "master": cluster.master.hostname,
    }


def post(inputs: Inputs) -> Run:
    cluster, spec = inputs.cluster, inputs.cluster.spec
    return Run(
        "post",
        {host: {} for host in cluster.having(Role.MASTER)},
        {
            "osc_master_dir": spec.release.master_dir,
            "osc_htpasswd_file": spec.release.htpasswd_file,
            "osc_adds_hosted": not spec.release.installs_hosted,
            "osc_ca_files": inputs.materials.certificates if spec.release.installs_hosted else "",
            "osc_apps_domain": spec.apps_domain,
            "osc_image_format": spec.image_format,
            "osc_registry": spec.registry,
            "osc_release_registry": spec.release.registry,
            "osc_system": spec.release.system.title,
            "osc_registry_dir": cluster.REGISTRY_DIR,
            "osc_registry_ip": spec.registry_ip,
            "osc_router_port": spec.router_port,
        },
        {"users": render.htpasswd(inputs.accounts)},
    )


def retire(cluster: Cluster, leaving: Sequence[Host]) -> Run:
    release, master = cluster.spec.release, cluster.master
    # A new name server may not be set up yet, and 3.0's certificate lacks the private address.
    names = (master.private_ip, master.hostname, master.public_ip)
    return Run(
        "retire",
        {master: {}},
        {
            "osc_master_dir": release.master_dir,
            "osc_master_urls": [f"https://{name}:{cluster.spec.api_port}" for name in names],
            "osc_admin_command": release.admin_command,
            "osc_delete_at_once": release.delete_at_once,
            "osc_leaving": [
                {"name": h.hostname, "evacuate": release.evacuate_command.format(node=h.hostname)}
                for h in leaving
            ],
        },
    )
