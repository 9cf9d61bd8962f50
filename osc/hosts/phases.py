"""The phases of an install: what each is given, and whether a host still needs it."""

import functools
import hashlib
import hmac
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from osc.hosts.playbook import Run
from osc.hosts.records import Digests
from osc.model import render
from osc.model.cluster import Cluster, Host, Role
from osc.model.credentials import Account
from osc.model.files import PLAYBOOKS
from osc.model.releases import GitInstaller
from osc.model.spec import Spec

_ANSIBLE_ROOT = "/opt/osc/ansible"


@dataclass(frozen=True)
class Inputs:
    """All that the phases are made from."""

    cluster: Cluster
    accounts: Mapping[str, Account]
    variables: Mapping[str, Any]
    host_keys: Mapping[Host, str | None]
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
        for path, text in run.files.items():
            files.setdefault(path.partition("/")[0], {})[path] = text
        shared = digested(
            {"playbook": playbook_digest(self.name, self.roles), **run.variables, **files}
        )
        return {host: shared | digested(own) for host, own in run.hosts.items()}


@functools.cache
def playbook_digest(playbook: str, roles: tuple[str, ...]) -> str:
    paths = [path for role in roles for path in (PLAYBOOKS / "roles" / role).rglob("*")]
    digest = hashlib.sha256()
    for path in [PLAYBOOKS / f"{playbook}.yml", *sorted(filter(lambda p: p.is_file(), paths))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def drift(wanted: Digests, recorded: Digests | None) -> list[str] | None:
    """The names of the inputs that have changed; None if the phase has not been completed."""
    if recorded is None:
        return None
    return sorted(name for name in {*wanted, *recorded} if wanted.get(name) != recorded.get(name))


def package_variables(spec: Spec) -> dict[str, Any]:
    """What the roles `sources` and `base_packages` need."""
    return {
        "osc_repos": _repos(spec),
        "osc_repo_keys": list(spec.repo_keys),
        "osc_subscription": {
            "wanted": spec.subscribes,
            "username": spec.rhsm_username or "",
            "org": spec.rhsm_org or "",
            "pool": spec.rhsm_pool or "",
            "repos": list(spec.release.repos),
        },
        "osc_packages": list(spec.release.packages),
        "osc_excluded_packages": list(spec.release.excluded_packages),
    }


def installer_source(spec: Spec) -> dict[str, Any]:
    """What the role `installer_source` needs."""
    installer = spec.release.installer
    source = asdict(installer) | {"packages": list(installer.packages)}
    if isinstance(installer, GitInstaller):
        url, _, checksum = spec.ansible_url.partition("#sha256=")
        source |= {
            "url": spec.installer_url,
            "ansible": {"url": url, "sha256": checksum, "root": _ANSIBLE_ROOT},
        }
    return source


def sources_to_probe(spec: Spec, *, with_installer: bool) -> list[dict[str, Any]]:
    """Each source, the URLs of which one must answer, and a path whose presence makes it moot."""

    def source(
        setting: str, *urls: str, any_reply: bool = False, unless: str = ""
    ) -> dict[str, Any]:
        return {"setting": setting, "urls": list(urls), "any_reply": any_reply, "unless": unless}

    repos = [
        url.replace("$basearch", "x86_64").replace("$releasever", "7Server") for url in _repos(spec)
    ]
    sources = [
        *(source("repos", f"{url}/repodata/repomd.xml") for url in repos),
        *(source("repo_keys", url) for url in spec.repo_keys),
        source(
            "registry", *(f"{s}://{spec.registry}/v2/" for s in ("https", "http")), any_reply=True
        ),
    ]
    installer = spec.release.installer
    if with_installer and isinstance(installer, GitInstaller):
        sources.append(
            source("ansible_url", spec.ansible_url.partition("#")[0], unless=_ANSIBLE_ROOT)
        )
        if spec.installer_url.startswith("http"):
            refs = f"{spec.installer_url}/info/refs?service=git-upload-pack"
            sources.append(source("installer_url", refs, unless=installer.root))
    return sources


def _repos(spec: Spec) -> list[str]:
    return [url.replace("{ose_version}", spec.ose_version).rstrip("/") for url in spec.repos]


def _prep(inputs: Inputs) -> Run:
    spec = inputs.cluster.spec
    hosts = {
        host: {
            "osc_hostname": host.hostname,
            "osc_system_name": f"{host.name}-{spec.name}",
            "osc_volume_id": host.volume_id,
            "osc_sources": sources_to_probe(spec, with_installer=Role.MASTER in host.roles),
        }
        for host in inputs.cluster.hosts
    }
    return Run("prep", hosts, {**package_variables(spec), "osc_ssh_port": spec.ssh_port})


def _dns(inputs: Inputs) -> Run:
    cluster = inputs.cluster
    return Run(
        "dns",
        {h: {"osc_hostname": h.hostname, "osc_private_ip": h.private_ip} for h in cluster.hosts},
        {
            "osc_domain": cluster.spec.domain,
            "osc_name_server": cluster.name_server.private_ip,
            "osc_dns_forwarders": [str(address) for address in cluster.spec.dns_forwarders],
        },
        render.name_server_files(cluster),
    )


def _install(inputs: Inputs) -> Run:
    cluster = inputs.cluster
    port = cluster.spec.ssh_port
    known_hosts = "".join(
        f"{host.hostname if port == 22 else f'[{host.hostname}]:{port}'} {key}\n"
        for host, key in inputs.host_keys.items()
    )
    return Run(
        "install",
        {host: {} for host in cluster.hosts},
        {
            "osc_installer": installer_source(cluster.spec),
            "osc_install_playbook": cluster.spec.release.install_playbook,
        },
        {
            "inventory": render.inventory(cluster, inputs.accounts, inputs.variables),
            "known_hosts": known_hosts,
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
            "osc_router_port": spec.router_port,
        },
        {"users": render.htpasswd(cluster, inputs.accounts)},
    )


PREP = Phase(
    "prep",
    "Prepare the hosts",
    ("sources", "hostname", "base_packages", "packages", "firewall", "docker_storage"),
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
