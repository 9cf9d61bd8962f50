"""Starts the master and node services from the configuration that the installer wrote."""

import ssl
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import yaml

from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins import catalog, master_api
from osc.sandbox.standins.calls import CommandError, Surroundings
from osc.sandbox.standins.master import Master
from osc.sandbox.standins.names import look_up
from osc.sandbox.web import serve

# A master's objects outlive its service, as they would in etcd.
_MASTERS: WeakKeyDictionary[Machine, Master] = WeakKeyDictionary()


def _config(machine: Machine, unit: str) -> tuple[str, Any]:
    path = machine.files.read(f"/etc/sysconfig/{unit}").strip().removeprefix("CONFIG_FILE=")
    if not (path and (config := yaml.safe_load(machine.files.read(path)))):
        raise CommandError(f"Could not load the configuration that /etc/sysconfig/{unit} names.")
    return path, config


def start_master(machine: Machine, unit: str) -> Master:
    path, config = _config(machine, unit)
    if "named" in machine.services:
        raise CommandError(
            "DNS failed to start: listen udp 0.0.0.0:53: bind: address already in use"
        )
    master = _MASTERS.setdefault(machine, Master())
    master.config, master.port = (
        config,
        int(config["servingInfo"]["bindAddress"].rpartition(":")[2]),
    )
    directory = machine.files.path(path).parent
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(directory / "master.server.crt", directory / "master.server.key")
    tls.load_verify_locations(directory / "ca.crt")
    tls.verify_mode = ssl.CERT_OPTIONAL
    try:
        machine.listen(master.port, serve(partial(master_api.answer, master, machine.files), tls))
    except OSError as error:
        raise CommandError(f"listen tcp 0.0.0.0:{master.port}: {error}") from error
    return master


def start_node(machine: Machine, surroundings: Surroundings, unit: str) -> None:
    path, config = _config(machine, unit)
    try:
        ip_address(config["dnsIP"])
    except ValueError:
        problem = f"dnsIP: invalid value '{config['dnsIP']}', Details: must be an IP"
        raise CommandError(f"Invalid NodeConfig {path}\n  {problem}") from None
    docker = catalog.installed(machine.files)["docker"]
    if "docker" not in machine.services or not docker.version.startswith("1.8."):
        raise CommandError(f"Docker 1.8 must be running; {docker} is installed.")
    with suppress(CommandError):  # a real node runs on without its master, and keeps trying
        reach_master(machine, surroundings, config["master"]).register(
            config["nodeName"], machine, unit
        )


def reach_master(machine: Machine, surroundings: Surroundings, url: str) -> Master:
    name = urlsplit(url).hostname or ""
    host = surroundings.machine_at(look_up(machine, surroundings, name))
    if not host:
        raise CommandError(
            f"error: couldn't read version from server: dial tcp: lookup {name}: no such host"
        )
    for service in host.services.values():
        if isinstance(service, Master) and service.port == urlsplit(url).port:
            return service
    raise CommandError(f"The connection to the server {urlsplit(url).netloc} was refused.")
