"""The revisions of openshift-ansible that a rehearsal can run, and what each expects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

_CONFIG = {"playbooks/byo/config.yml": "install"}
_WITH_SCALE_UP = _CONFIG | {"playbooks/byo/openshift-node/scaleup.yml": "scale up"}


@dataclass(frozen=True)
class Revision:
    """Each of its playbooks on a host holds its commit."""

    commit: str
    playbooks: Mapping[str, str]  # what each does
    type_variable: str = "deployment_type"
    deployment_types: tuple[str, ...] = ("enterprise", "openshift-enterprise")
    ansible: tuple[str, ...] = ("1.9.",)
    dns_ip: str = "{service}"  # the node's `dnsIP`; {master} and {service} stand for addresses
    rubies: tuple[str, ...] = ("2.0", "2.2")
    has_native_ha: bool = True
    rewrites_htpasswd: bool = False
    runs_dnsmasq: bool = False
    has_static_pods: bool = False  # and node groups, and a router and a registry of its own
    removed_variables: tuple[str, ...] = ()


_3_0 = Revision(
    "8e776b09cb38c6f02aa4b3c75c9343e73fb96691",
    _CONFIG,
    deployment_types=("enterprise",),
    dns_ip="{master}",
    rubies=("2.0",),
    has_native_ha=False,
)
_3_1 = Revision("78129174976ee318ec79214f52ab8dd351138be5", _WITH_SCALE_UP)
_3_2 = replace(
    _3_1,
    commit="3e894ed25f311690689bdf1a8bdd39a37e8a8374",
    ansible=("2.2.",),
    runs_dnsmasq=True,
    rewrites_htpasswd=True,
)
REVISIONS = {
    "v3.0.2-2": _3_0,
    "openshift-ansible-3.0.85-1": _3_1,
    "openshift-ansible-3.2.65-1": _3_2,
    "openshift-ansible-3.11.1159-1": replace(
        _3_2,
        commit="9ad1cd9f258606d0abbbf018384aeb4f7adb1ba7",
        playbooks={
            "playbooks/prerequisites.yml": "prerequisites",
            "playbooks/deploy_cluster.yml": "deploy",
            "playbooks/openshift-node/scaleup.yml": "scale up",
        },
        type_variable="openshift_deployment_type",
        deployment_types=("openshift-enterprise", "origin"),
        ansible=("2.9.",),
        rubies=("2.4", "2.5"),
        has_static_pods=True,
        removed_variables=("openshift_hostname", "openshift_node_labels", "osm_default_subdomain"),
    ),
    # Upstream's tip in late November 2015, which mangled the template that fetches the address.
    "master": Revision(
        "a2dc715e54f47fa2abbac58d9d04565837bc6e56", _CONFIG, dns_ip=r"\{{\{{.spec.clusterIP\}}\}}"
    ),
}


def playbook_files(root: str, ref: str) -> dict[str, str]:
    revision = REVISIONS[ref]
    return {f"{root}/{path}": revision.commit for path in revision.playbooks}
