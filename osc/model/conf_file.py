"""Reads the bash tools' `CONF_*` settings, as data. Each key has its effect or is refused."""

import ast
import difflib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from osc.model.errors import UsageError
from osc.model.settings_file import Contents, Entry, read_bytes

_LINE = re.compile(r"\s*(?:export\s+)?(CONF_\w+)\s*=(.*)", re.IGNORECASE)
# A `#` starts a comment only after a space, so that a password can hold one.
_VALUE = re.compile(r"""(?:\s*(["'])(.*?)\1|(.*?))(?:\s+#.*|\s*)""")

_SETTINGS = {
    "CONF_ENV_ID": "name_prefix",
    "CONF_OPENSHIFT_VERSION": "ose_version",
    "CONF_IMAGE_NAME": "image",
    "CONF_OS_FLAVOR": "flavor",
    "CONF_SECURITY_GROUP_MASTER": "security_groups",
    "CONF_SECURITY_GROUP_NODE": "node_security_groups",
    "CONF_VOLUME_SIZE": "volume_size",
    "CONF_STORAGE_DISK_VOLUME": "docker_disk",
    "CONF_OPENSHIFT_BASE_DOMAIN": "domain",
    "CONF_OPENSHIFT_CLOUDAPPS_SUBDOMAIN": "apps_subdomain",
    "CONF_OPENSHIFT_USERS": "users",
    "CONF_OPENSHIFT_IDENTITY_PROVIDER": "identity_providers",
    "CONF_OPENSHIFT_IDENTITY_PROVIDER_JSON": "identity_providers",
    "CONF_OPENSHIFT_MASTER_FILES": "master_files",
    "CONF_OPENSHIFT_NODE_FILES": "node_files",
    "CONF_OPENSHIFT_ETCD_FILES": "etcd_files",
}
_NO_JENKINS = "osc does not make the Jenkins and Nexus server"
_ONE_VOLUME = "the volume is all Docker's; for a larger root disk, use flavor or boot_volume_size"
# Keys with no setting: the values that ask for just what osc does, and why others are refused.
_REFUSED = {
    "CONF_PROVISION_COMPONENTS": ("openshift", _NO_JENKINS),
    "CONF_SECURITY_GROUP_CICD": ("", _NO_JENKINS),
    "CONF_JENKINS_AUTHZ": ("", _NO_JENKINS),
    "CONF_JAVA_CERTS": ("", _NO_JENKINS),
    "CONF_CICD_NEXUS_CONFIG_FILES": ("", _NO_JENKINS),
    "CONF_STORAGE_SIZE_OSE": ("0", _ONE_VOLUME),
    "CONF_STORAGE_SIZE_LOGGING": ("0", _ONE_VOLUME),
    "CONF_STORAGE_SIZE_ETCD": ("0", _ONE_VOLUME),
    "CONF_OPENSHIFT_ETCD_ON_MASTER": ("true", "the master is always an etcd member"),
    "CONF_LOGFILE": ("", "logs are kept in the cluster's directory, under --state-dir"),
    "CONF_ANSIBLE_BRANCH": ("", "each release pins its installer; see installer_archive"),
    "CONF_ANSIBLE_HOSTS_FILE": (r"ansible-hosts-ose3_\d+", "add to the inventory with vars"),
}
KEYS = (*_SETTINGS, *_REFUSED)


def looks_like(data: bytes) -> bool:
    lines = [line for line in _lines(data) if line.strip() and not line.lstrip().startswith("#")]
    return any(map(_LINE.fullmatch, lines))


def read(path: Path, data: bytes) -> Contents:
    pairs, problems = [], []
    for number, line in enumerate(_lines(data), 1):
        place = f"{path}, line {number}"
        if (match := _LINE.fullmatch(line)) and (value := _VALUE.fullmatch(match[2])):
            pairs.append((match[1].upper(), value[2] if value[1] else value[3].strip(), place))
        elif line.strip() and not line.lstrip().startswith("#"):
            problems.append(UsageError(f"{place}: not of the form CONF_KEY=value."))
    contents = _translate(pairs, path.parent)
    return Contents(contents.entries, problems + contents.problems)


def from_environment(environment: Mapping[str, str]) -> Contents:
    return _translate(
        [(key, environment[key], "the environment") for key in KEYS if key in environment], Path()
    )


def _lines(data: bytes) -> list[str]:
    return data.decode(json.detect_encoding(data), errors="surrogateescape").splitlines()


def _translate(pairs: list[tuple[str, str, str]], directory: Path) -> Contents:
    contents = Contents()
    for key, text, place in pairs:
        try:
            if (value := _value(key, text, directory)) is not None:
                contents.entries.append(Entry(_SETTINGS[key], value, f"{place}, {key}"))
        except ValueError as error:
            contents.problems.append(UsageError(f"{key} ({place}): {error}"))
    # The tools had a default for each group, and osc has its own groups or none.
    given = {entry.key: entry for entry in contents.entries}
    defaults = {"security_groups": "ose3-master", "node_security_groups": "ose3-node"}
    for name in defaults.keys() - given.keys() if defaults.keys() & given.keys() else ():
        contents.entries.append(Entry(name, defaults[name], "the bash tools' default"))
    return contents


def _value(key: str, text: str, directory: Path) -> Any:
    if key not in KEYS:
        near = difflib.get_close_matches(key, KEYS, n=1, cutoff=0.8)
        raise ValueError("there is no such key" + (f"; did you mean {near[0]}?" if near else "."))
    if key in _REFUSED and text and not re.fullmatch(_REFUSED[key][0], text, re.IGNORECASE):
        raise ValueError(f"{_REFUSED[key][1]}. Remove this key.")
    if key in _REFUSED or not text:
        return None
    if key.endswith("_FILES"):
        return text.split()
    if key == "CONF_OPENSHIFT_IDENTITY_PROVIDER":
        if re.fullmatch(r"htpasswd_auth(_3\d)?", text):
            return None
        try:
            text = "\n".join(_lines(read_bytes(directory / Path(text).expanduser())))
        except UsageError as error:
            raise ValueError(f"not htpasswd_auth, nor a file. {error.cause}") from None
    return _providers(text) if _SETTINGS[key] == "identity_providers" else text


def _providers(text: str) -> list[Any]:
    readers: tuple[Callable[[str], Any], ...] = (ast.literal_eval, json.loads)
    for reader in readers:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            provider = reader(text.strip())
            return provider if isinstance(provider, list) else [provider]
    raise ValueError("the provider is neither a Python nor a JSON dictionary.")
