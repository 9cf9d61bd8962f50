"""Renders the files of `templates/` for a cluster."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import jinja2

from osc.model.cluster import Cluster, Host, Role
from osc.model.credentials import Account, KeyPair
from osc.model.files import TEMPLATES
from osc.model.redaction import MASK, masked
from osc.model.spec import HTPASSWD

_PROXY_VARIABLES = {"openshift_http_proxy", "openshift_https_proxy"}
_NO_PROXY = "openshift_no_proxy"
_PLAIN_WORD = re.compile(r"(?!(True|False|None)\b)[A-Za-z/][\w./:=@-]*", re.ASCII)


def inventory(
    cluster: Cluster,
    accounts: Mapping[str, Account],
    variables: Mapping[str, Any],
    joining: Sequence[Host] = (),
) -> str:
    """With nodes that are `joining`, it is for the scale-up playbook."""
    password = cluster.spec.registry_password
    if cluster.spec.http_proxy or variables.keys() & _PROXY_VARIABLES:
        variables = _with_exemptions(cluster, variables)
    return _render(
        f"{cluster.spec.release.name}/inventory.j2",
        joining=joining,
        registry_password=password.get_secret_value() if password else MASK,
        **_context(cluster),
        hashes={user: account.hash for user, account in accounts.items()},
        variables=variables,
        HTPASSWD=HTPASSWD,
    )


def _with_exemptions(cluster: Cluster, variables: Mapping[str, Any]) -> Mapping[str, Any]:
    """The installer's own list leaves out some hosts, such as etcd's."""
    if _NO_PROXY not in cluster.spec.release.installer_variables:
        return variables
    given = variables.get(_NO_PROXY) or ""
    listed = given if isinstance(given, list) else [given]
    names = [name.strip() for entry in listed for name in str(entry).split(",")]
    return {**variables, _NO_PROXY: cluster.proxy_exemptions(*names)}


def htpasswd(accounts: Mapping[str, Account]) -> str:
    return _render("htpasswd.j2", accounts=accounts)


def name_server_files(cluster: Cluster) -> dict[str, str]:
    """`named.conf` and the zone files that it names, by their paths."""
    context = _context(cluster)
    files: dict[str, str] = {}
    views = {}
    for view, attribute in (("inside", "private_ip"), ("outside", "public_ip")):
        addresses = {host: getattr(host, attribute) for host in cluster.hosts}
        pointers: dict[str, dict[str, str]] = defaultdict(dict)
        for host, address in addresses.items():
            *network, last = address.split(".")
            pointers[".".join(reversed(network)) + ".in-addr.arpa"][last] = host.hostname
        zones = {
            cluster.spec.domain: _render("dns/forward.zone.j2", **context, addresses=addresses)
        }
        for zone, names in pointers.items():
            zones[zone] = _render("dns/reverse.zone.j2", **context, names=names)
        files |= {f"zones/{view}.{zone}.zone": text for zone, text in zones.items()}
        views[view] = list(zones)
    return {"named.conf": _render("dns/named.conf.j2", **context, views=views), **files}


def install_files(
    cluster: Cluster, accounts: Mapping[str, Account], variables: Mapping[str, Any]
) -> dict[str, str]:
    """All that is rendered for an install, by path."""
    return {
        "inventory": inventory(cluster, accounts, variables),
        "htpasswd": htpasswd(accounts),
        **(name_server_files(cluster) if cluster.spec.dns == "bind" else {}),
    }


def masked_install_files(
    cluster: Cluster, accounts: Mapping[str, Account], variables: Mapping[str, Any]
) -> dict[str, str]:
    """The same, made from masked values, since quoting can hide a secret from `redact`."""
    spec = cluster.spec.with_changes(
        identity_providers=masked(cluster.spec.identity_providers), registry_password=None
    )
    blanks = dict.fromkeys(accounts, Account("", MASK))
    return install_files(replace(cluster, spec=spec), blanks, masked(dict(variables)))


def user_data(login_key: str, host_key: KeyPair) -> str:
    return _render("cloud-init.yml.j2", login_key=login_key, host_key=host_key)


def ini_value(value: Any) -> str:
    """Write a group variable so that Ansible 1.9 reads back the same value.

    It reads a Python 2 literal, unless the text holds `#`.
    """
    if isinstance(value, str) and _PLAIN_WORD.fullmatch(value):
        return value
    return _literal(value).replace("#", r"\x23")


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    return "u" + ascii(value) if isinstance(value, str) and not value.isascii() else repr(value)


def _context(cluster: Cluster) -> dict[str, Any]:
    return {"cluster": cluster, "spec": cluster.spec, "release": cluster.spec.release, "Role": Role}


def _render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"ini": ini_value, "quoted": json.dumps}
    return environment
