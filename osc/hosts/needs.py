"""What each host will download, for the probe that asks for all of it first."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from osc.hosts.downloads import installer_source
from osc.model.cluster import Cluster, Host, Role
from osc.model.materials import Materials
from osc.model.releases import Image
from osc.model.spec import Spec

_INSECURE_VARIABLES = ("cli_docker_insecure_registries", "openshift_docker_insecure_registries")


def of_host(host: Host, cluster: Cluster, materials: Materials) -> dict[str, Any]:
    """`osc_sources` for prep."""
    spec, release = cluster.spec, cluster.spec.release
    prefix, is_master = release.service_prefix, Role.MASTER in host.roles
    pin = str(materials.variables.get("openshift_pkg_version") or "")
    runs_master_service = is_master and bool(release.master_units)
    has_etcd_pod = is_master and not release.master_units
    packages = {
        f"{prefix}-node{pin}": host.runs_node,
        f"{prefix}-master{pin}": runs_master_service,
        release.etcd_package: Role.ETCD in host.roles and not has_etcd_pod,
        "haproxy": Role.LB in host.roles,
        "bind": Role.DNS in host.roles,
    }
    is_one_of = {"nodes": host.runs_node, "infra": Role.INFRA in host.roles, "masters": is_master}
    images = [image for image in release.images if is_one_of.get(image.needed_on)]
    # The password is never stored, and is asked for only when the installer is to run.
    if spec.registry_username and release.can_log_in_to_registry and not spec.registry_password:
        images = []
    needs = _common(spec) | {
        "later_packages": [name for name, is_wanted in packages.items() if is_wanted],
        "platform_package": f"{prefix}-node" if host.runs_node else "",
        "images": _names(images, spec, materials),
        "insecure_registries": _insecure_registries(materials),
    }
    if host is cluster.master:
        return _with_installer(needs | {"signed_package": f"{prefix}{pin}"}, spec, materials)
    return needs


def of_builder(spec: Spec, materials: Materials) -> dict[str, Any]:
    """`osc_sources` for a base image."""
    prefix = spec.release.service_prefix
    needs = _common(spec) | {
        "later_packages": [prefix, *spec.release.baked_packages],
        "platform_package": prefix,
        "signed_package": prefix,
        "images": baked_images(spec, materials),
    }
    return _with_installer(needs, spec, materials)


def baked_images(spec: Spec, materials: Materials) -> list[str]:
    return _names((image for image in spec.release.images if image.is_baked), spec, materials)


def trial_image(spec: Spec, materials: Materials) -> str:
    """The one that every pod has, if the release's Docker must show that it can start it."""
    return baked_images(spec, materials)[0] if spec.release.docker_policy_can_clash else ""


def _common(spec: Spec) -> dict[str, Any]:
    return {
        "packages": list(spec.release.packages),
        "excluded_packages": list(spec.release.excluded_packages),
        "has_own_repos": bool(spec.repos),
        "docker": asdict(spec.release.docker),
        "insecure_registries": [],
        "signed_package": "",
        "checkout": {},
        "ansible_archive": {},
    }


def _with_installer(needs: dict[str, Any], spec: Spec, materials: Materials) -> dict[str, Any]:
    installer = installer_source(spec, materials)[0]
    ansible = installer.get("ansible", {})
    return needs | {
        "later_packages": [*needs["later_packages"], *installer["packages"]],
        "checkout": installer if installer["source"] == "git" else {},
        "ansible_archive": ansible if ansible.get("url") else {},
    }


def _names(images: Iterable[Image], spec: Spec, materials: Materials) -> list[str]:
    release, variables = spec.release, materials.variables
    tag = str(variables.get("openshift_image_tag") or release.image_tag)
    parts = {
        "stem": f"{spec.registry}/{release.image_path}",
        "registry": spec.registry,
        # The installer takes a name with no dot for a project's, and keeps its own registry.
        "etcd_registry": spec.registry if "." in spec.registry else release.registry,
        "tag": f"v{tag.removeprefix('v')}",
    }
    return [
        image.name.format(**parts) for image in images if not variables.keys() & image.changed_by
    ]


def _insecure_registries(materials: Materials) -> list[str]:
    """The installer takes a list, or text with commas."""
    values = [materials.variables.get(name) or [] for name in _INSECURE_VARIABLES]
    lists = [value if isinstance(value, list) else str(value).split(",") for value in values]
    return [str(entry).strip() for entries in lists for entry in entries]
