"""What the host's Docker already has, and whom it trusts."""

import glob
import json
import os
import re
import socket
import struct
import tarfile
from contextlib import closing

from programs import run

LOOPBACK = "127.0.0.0/8"
CERTIFICATES = "/etc/docker/certs.d"
_SYSTEM_CAS = os.environ.get("CURL_CA_BUNDLE", "/etc/pki/tls/certs/ca-bundle.crt")
_LOGIN_FILES = [  # where a node looks
    os.path.join(directory, name)
    for directory in ("/var/lib/origin", "/var/lib/openshift", "/root", "/")
    for name in (".docker/config.json", ".dockercfg")
]


def lacking(images, archive):
    # type: (list[str], str) -> list[str]
    """Those that are neither in a base image's archive nor in a Docker that runs."""
    saved = _saved(archive)
    images = [image for image in images if image not in saved]
    if images and run(["systemctl", "is-active", "docker"])[0] == 0:
        return [image for image in images if run(["docker", "inspect", image])[0]]
    return images


def _saved(archive):
    # type: (str) -> list[str]
    try:
        with closing(tarfile.open(archive)) as contents:
            tags = json.loads(contents.extractfile("repositories").read().decode("utf-8"))
    except (EnvironmentError, KeyError, ValueError, tarfile.TarError):
        return []
    return ["%s:%s" % (name, tag) for name in tags for tag in tags[name]]


def insecure_registries():
    # type: () -> list[str]
    """The names and networks in the host's own settings."""
    flags = re.sub(r"(?m)^\s*#.*", "", _read("/etc/sysconfig/docker"))
    table = re.search(
        r"(?m)^\[registries\.insecure\]\s*registries\s*=\s*\[([^]]*)",
        _read("/etc/containers/registries.conf"),
    )
    return (
        re.findall(r"--insecure-registry[= ]+([^\s'\"]+)", flags)
        + _read_json("/etc/docker/daemon.json").get("insecure-registries", [])
        + re.findall(r"[^\s'\",]+", table.group(1) if table else "")
    )


def is_among(registry, entries):
    # type: (str, list[str]) -> bool
    """Whether it is listed by name, or has an address in a listed network."""
    if registry in entries:
        return True
    try:
        found = socket.getaddrinfo(registry.partition(":")[0], None)
    except EnvironmentError:
        return False
    addresses = [entry[4][0] for entry in found if entry[0] == socket.AF_INET]
    networks = [entry.split("/") for entry in entries if re.match(r"(\d+\.){3}\d+/\d+$", entry)]
    return any(
        (_number(address) ^ _number(network)) >> (32 - int(bits)) == 0
        for address in addresses
        for network, bits in networks
    )


def _number(address):
    # type: (str) -> int
    return struct.unpack("!I", socket.inet_aton(address))[0]


def trust_options(registry, keeps_system_cas, scratch):
    # type: (str, bool, str) -> list[str]
    """What gives curl the registry's own CAs and client certificate, if the host has any."""
    directory, options = os.path.join(CERTIFICATES, registry), []
    authorities = sorted(glob.glob(directory + "/*.crt"))
    if authorities:
        if keeps_system_cas:
            authorities.append(_SYSTEM_CAS)
        bundle = os.path.join(scratch, registry + ".pem")
        with open(bundle, "wb") as file:
            file.write("\n".join(map(_read, authorities)).encode("ascii"))
        options += ["--cacert", bundle]
    for certificate in sorted(glob.glob(directory + "/*.cert"))[:1]:
        # curl takes what follows a colon for a password, and the directory's name may hold one.
        link = os.path.join(scratch, registry.replace(":", "_") + ".cert")
        if not os.path.lexists(link):
            os.symlink(certificate, link)
        options += ["--cert", link, "--key", certificate[: -len("cert")] + "key"]
    return options


def stored_login(registry):
    # type: (str) -> str
    """NAME:PASSWORD in Base64, as Docker stores it."""
    for path in _LOGIN_FILES:
        logins = _read_json(path)
        for address, login in logins.get("auths", logins).items():
            if address.split("://")[-1].split("/")[0] == registry:
                return login.get("auth", "")
    return ""


def _read(path):
    # type: (str) -> str
    try:
        with open(path, "rb") as file:
            return file.read().decode("ascii", "ignore")
    except EnvironmentError:
        return ""


def _read_json(path):
    # type: (str) -> dict
    try:
        return json.loads(_read(path))
    except ValueError:
        return {}
