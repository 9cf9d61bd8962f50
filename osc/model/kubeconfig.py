"""A file that `oc` logs in with."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from osc.model.cluster import Cluster
from osc.model.errors import UsageError
from osc.model.settings_file import read_bytes

_LISTS = ("clusters", "users", "contexts")


def as_admin(certificate_and_key: str) -> dict[str, str]:
    certificate, end, key = certificate_and_key.rpartition("-----END CERTIFICATE-----\n")
    return {
        "client-certificate-data": _encoded(certificate + end),
        "client-key-data": _encoded(key),
    }


def with_login(path: Path, cluster: Cluster, ca: str, user: str, proof: Mapping[str, str]) -> str:
    """What the file holds already, with this login added as the current one."""
    name = cluster.spec.name
    login = f"{user}/{name}"
    entries = {
        "clusters": {
            "name": name,
            "cluster": {"server": cluster.api_url, "certificate-authority-data": _encoded(ca)},
        },
        "users": {"name": login, "user": dict(proof)},
        "contexts": {
            "name": login,
            "context": {"cluster": name, "user": login, "namespace": "default"},
        },
    }
    config = _existing(path)
    for key, entry in entries.items():
        others = [other for other in config.get(key) or () if other["name"] != entry["name"]]
        config[key] = [*others, entry]
    return yaml.safe_dump(config | {"current-context": login}, sort_keys=False)


def _existing(path: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load(read_bytes(path)) if path.exists() else None
        if config is None:
            return {"apiVersion": "v1", "kind": "Config"}
        if config["kind"] == "Config" and all(
            entry["name"] for key in _LISTS for entry in config.get(key) or ()
        ):
            return dict(config)
    except (yaml.YAMLError, TypeError, KeyError):
        pass
    raise UsageError(
        f"--kubeconfig: {path} exists, and is not a kubeconfig.", remedy="Name another file."
    )


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
