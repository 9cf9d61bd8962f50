"""What the roles that download are given: sources, proxy, packages and the installer."""

import base64
import json
from typing import Any

from osc.model.cluster import Cluster
from osc.model.materials import Materials
from osc.model.releases import SOURCE_PACKAGES, SYSTEMS, GitInstaller
from osc.model.spec import Spec

_OPT = "/opt/osc"


def package_variables(cluster: Cluster, materials: Materials) -> dict[str, Any]:
    """What the roles `site`, `sources` and `base_packages` need."""
    spec = cluster.spec
    return {
        "osc_ca_files": materials.certificates,
        "osc_proxy": cluster.proxy_environment,
        "osc_repos": [{"url": url, "proxy": spec.proxy_for(url)} for url in _repos(spec)],
        "osc_repo_keys": list(spec.repo_keys),
        "osc_system_keys": [system.package_key for system in SYSTEMS],
        "osc_subscription": {
            "wanted": spec.subscribes,
            "username": spec.rhsm_username or "",
            "org": spec.rhsm_org or "",
            "pool": spec.rhsm_pool or "",
            "repos": list(spec.release.repos),
        },
        "osc_packages": list(spec.release.packages),
        "osc_excluded_packages": list(spec.release.excluded_packages),
        "osc_services": ["docker", *spec.release.master_services, spec.release.node_service],
        "osc_network_manager": spec.release.runs_dnsmasq,
    }


def installer_source(spec: Spec, materials: Materials) -> tuple[dict[str, Any], dict[str, bytes]]:
    """What the role `installer_source` needs: its variable, and its files."""
    release, pin, files = spec.release, spec.release.installer, {}
    source: dict[str, Any] = {"packages": [*release.ansible_packages, *pin.packages]}
    # Archives go under their checksums, so that another is never mistaken for the one in place.
    if spec.uses_own_ansible:
        url, _, checksum = spec.ansible_url.partition("#sha256=")
        if materials.ansible:
            url, checksum = "", materials.ansible.sha256
            files["ansible_archive"] = materials.ansible.data
        ansible = {"url": url, "sha256": checksum, "root": f"{_OPT}/ansible-{checksum[:12]}"}
        source = {"ansible": ansible, "packages": list(SOURCE_PACKAGES)}
    if materials.installer:
        files["installer_archive"], checksum = materials.installer.data, materials.installer.sha256
        root = f"{_OPT}/openshift-ansible-{checksum[:12]}"
        return source | {"source": "archive", "url": "", "sha256": checksum, "root": root}, files
    if isinstance(pin, GitInstaller):
        checkout = {"url": spec.installer_url, "ref": pin.ref, "commit": pin.commit}
        return source | checkout | {"source": "git", "root": pin.root}, files
    return source | {"source": "rpm", "root": pin.root}, files


def docker_login(spec: Spec) -> dict[str, bytes]:
    """The file in which the roles `sources` and `bake` find the registry's login, if any."""
    config = "{}"
    if spec.registry_password:
        login = f"{spec.registry_username}:{spec.registry_password.get_secret_value()}"
        auth = base64.b64encode(login.encode()).decode()
        config = json.dumps({"auths": {spec.registry: {"auth": auth}}})
    return {"docker/config.json": config.encode()}


def _repos(spec: Spec) -> list[str]:
    return [url.replace("{ose_version}", spec.ose_version).rstrip("/") for url in spec.repos]
