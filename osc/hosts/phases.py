"""The phases of an install: what each is given, and whether a host still needs it."""

import functools
import hashlib
import hmac
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from osc.hosts import downloads
from osc.hosts.playbook import Run
from osc.hosts.records import Digests
from osc.hosts.subscriptions import system_name
from osc.model import render
from osc.model.cluster import Cluster, Host, Role
from osc.model.credentials import Account
from osc.model.files import PLAYBOOKS
from osc.model.materials import FILE_SETTINGS, Materials
from osc.model.spec import Spec

_UNDIGESTED = "copies"  # files that count only for the hosts whose variables name them


@dataclass(frozen=True)
class Inputs:
    """All that the phases are made from."""

    cluster: Cluster
    accounts: Mapping[str, Account]
    materials: Materials
    host_keys: Mapping[Host, Sequence[str]]
    salt: str


@dataclass(frozen=True)
class Phase:
    name: str
    title: str
    roles: tuple[str, ...]
    build: Callable[[Inputs], Run]
    host_by_host: bool = False  # else it runs on all its hosts when any needs it
    outdates: tuple[str, ...] = ()  # phases that must follow whenever this one has run
    uses_accounts: bool = False

    def digests(self, inputs: Inputs) -> dict[Host, Digests]:
        """For each of the phase's hosts, a digest of each input. The salt hides what they were."""

        def digested(values: Mapping[str, Any]) -> dict[str, str]:
            return {
                name.removeprefix("osc_"): hmac.new(
                    inputs.salt.encode(), json.dumps(value, sort_keys=True).encode(), "sha256"
                ).hexdigest()[:16]
                for name, value in values.items()
            }

        # The inventory holds the users too, but a new user must not run the installer.
        run = self.build(inputs if self.uses_accounts else replace(inputs, accounts={}))
        files: dict[str, dict[str, str]] = {}
        for path, data in run.files.items():
            checksum = hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()
            files.setdefault(path.partition("/")[0], {})[path] = checksum
        files.pop(_UNDIGESTED, None)
        shared = digested(
            {
                "playbook": playbook_digest(self.name, self.roles),
                **run.variables,
                **run.causes,
                **files,
            }
        )
        return {host: shared | digested(own) for host, own in run.hosts.items()}


@functools.cache
def playbook_digest(playbook: str, roles: tuple[str, ...]) -> str:
    paths = [path for role in roles for path in (PLAYBOOKS / "roles" / role).rglob("*")]
    digest = hashlib.sha256()
    for path in [
        PLAYBOOKS / f"{playbook}.yml",
        PLAYBOOKS / "group_vars/all.yml",
        *sorted(filter(lambda p: p.is_file(), paths)),
    ]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def drift(wanted: Digests, recorded: Digests | None) -> list[str] | None:
    """The names of the inputs that have changed; None if the phase has not been completed."""
    if recorded is None:
        return None
    return sorted(name for name in {*wanted, *recorded} if wanted.get(name) != recorded.get(name))


def _prep(inputs: Inputs) -> Run:
    cluster, spec, materials = inputs.cluster, inputs.cluster.spec, inputs.materials
    roles = dict(zip(FILE_SETTINGS, (Role.MASTER, Role.NODE, Role.ETCD), strict=True))
    sources = {
        flag: downloads.sources_to_probe(spec, materials, with_installer=flag)
        for flag in (True, False)
    }
    hosts = {
        host: {
            "osc_hostname": host.hostname,
            "osc_system_name": system_name(spec, host),
            "osc_ports": _unusual_ports(spec, host),
            "osc_docker_disk": {
                "wanted": host.runs_node,
                "volume_id": host.volume_id,
                "path": host.docker_disk,
            },
            "osc_sources": sources[Role.MASTER in host.roles],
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
    files = {f"{_UNDIGESTED}/{blob.sha256}": blob.data for blob in blobs}
    return Run("prep", hosts, downloads.package_variables(cluster, materials), files)


def _unusual_ports(spec: Spec, host: Host) -> list[dict[str, Any]]:
    """The stock firewall rules and the installer open only the usual ones."""
    ports = {22: host.ssh_port}
    ports |= {8443: spec.api_port} if Role.MASTER in host.roles else {}
    ports |= {80: spec.router_port} if Role.INFRA in host.roles else {}
    return [{"protocol": "tcp", "port": port} for usual, port in ports.items() if port != usual]


def _dns(inputs: Inputs) -> Run:
    cluster = inputs.cluster
    hosts = {h: {"osc_hostname": h.hostname, "osc_private_ip": h.private_ip} for h in cluster.hosts}
    if cluster.spec.dns == "external":
        return Run("dns", hosts, causes={"hosts": [host.private_ip for host in cluster.hosts]})
    variables = {
        "osc_domain": cluster.spec.domain,
        "osc_name_server": cluster.name_server.private_ip,
        "osc_dns_forwarders": [str(address) for address in cluster.spec.dns_forwarders],
    }
    return Run("dns", hosts, variables, render.name_server_files(cluster))


def _install(inputs: Inputs) -> Run:
    cluster, spec, variables = inputs.cluster, inputs.cluster.spec, inputs.materials.variables
    known_hosts = "".join(
        f"{host.hostname if host.ssh_port == 22 else f'[{host.hostname}]:{host.ssh_port}'} {key}\n"
        for host, keys in inputs.host_keys.items()
        for key in keys
    )
    installer, archives = downloads.installer_source(spec, inputs.materials)
    return Run(
        "install",
        {host: {"osc_ssh_user": host.ssh_user} for host in cluster.hosts},
        {
            "osc_installer": installer,
            "osc_install_playbook": spec.release.install_playbook,
            "osc_uses_sudo": any(host.ssh_user != "root" for host in cluster.hosts),
            "osc_proxy": cluster.proxy_environment,
        },
        {
            "inventory": render.inventory(cluster, inputs.accounts, variables),
            "known_hosts": known_hosts,
            **archives,
        },
        causes={
            "vars": spec.vars,
            "vars_from": {
                name: value for name, value in variables.items() if name not in spec.vars
            },
            "identity_providers": spec.identity_providers,
        },
    )


def _post(inputs: Inputs) -> Run:
    cluster, spec = inputs.cluster, inputs.cluster.spec
    return Run(
        "post",
        {host: {} for host in (cluster.master, cluster.infra)},
        {
            "osc_master_dir": spec.release.master_dir,
            "osc_htpasswd_file": spec.release.htpasswd_file,
            "osc_apps_domain": spec.apps_domain,
            "osc_image_format": spec.image_format,
            "osc_registry": spec.registry,
            "osc_registry_ip": spec.registry_ip,
            "osc_router_port": spec.router_port,
        },
        {"users": render.htpasswd(cluster, inputs.accounts)},
    )


PREP = Phase(
    "prep",
    "Prepare the hosts",
    (
        "site",
        "sources",
        "hostname",
        "base_packages",
        "copies",
        "packages",
        "firewall",
        "docker_storage",
    ),
    _prep,
    host_by_host=True,
)
DNS = Phase("dns", "Set up DNS", ("name_server", "packages", "firewall", "resolver"), _dns)
INSTALL = Phase(
    "install",
    "Run the installer",
    ("installer_source", "packages", "installer_access", "installer"),
    _install,
    outdates=("post",),
)
POST = Phase(
    "post",
    "Add users, registry and router",
    ("registry_storage", "users", "hosted", "examples"),
    _post,
    uses_accounts=True,
)
PHASES = (PREP, DNS, INSTALL, POST)
