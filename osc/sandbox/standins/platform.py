"""Starts the masters, nodes and load balancer from the configuration that the installer wrote."""

import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import yaml

from osc.sandbox.machines.machine import Machine
from osc.sandbox.network import Handler
from osc.sandbox.standins import catalog, master_api, pki
from osc.sandbox.standins.calls import CommandError, Surroundings
from osc.sandbox.standins.master import Master
from osc.sandbox.standins.names import look_up
from osc.sandbox.web import serve

# A cluster's objects outlive its masters' services. They are filed under its first etcd member.
_MASTERS: WeakKeyDictionary[Machine, Master] = WeakKeyDictionary()
_DOCKERS = {"3.0": "1.8.", "3.1": "1.8.", "3.2": "1.9.", "3.11": "1.13."}


@dataclass
class Listening:
    """A running master; or a load balancer, with the machines of its masters."""

    port: int
    handler: Handler
    master: Master | None = None
    backends: tuple[Machine, ...] = ()
    names: frozenset[str] = frozenset()  # those in a master's certificate


def _config(machine: Machine, unit: str) -> tuple[str, Any]:
    path = machine.files.read(f"/etc/sysconfig/{unit}").strip().removeprefix("CONFIG_FILE=")
    if not (path and (config := yaml.safe_load(machine.files.read(path)))):
        raise CommandError(f"Could not load the configuration that /etc/sysconfig/{unit} names.")
    return path, config


def _require_port_53(machine: Machine) -> None:
    if "named" in machine.services:
        raise CommandError("listen udp 0.0.0.0:53: bind: address already in use")


def start_master(machine: Machine, surroundings: Surroundings, unit: str) -> Listening:
    path, config = _config(machine, unit)
    _require_port_53(machine)
    etcd = surroundings.machine_at(
        look_up(machine, surroundings, config["etcdClientInfo"]["hosts"][0])
    )
    package = next(p for p in catalog.installed(machine.files).values() if unit in p.units)
    master = _MASTERS.get(machine) or _MASTERS.setdefault(etcd or machine, Master(package.version))
    _MASTERS[machine] = master
    master.config = config
    directory = machine.files.path(path).parent
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(directory / "master.server.crt", directory / "master.server.key")
    tls.load_verify_locations(directory / "ca.crt")
    tls.verify_mode = ssl.CERT_OPTIONAL
    port = int(config["servingInfo"]["bindAddress"].rpartition(":")[2])
    handler = serve(partial(master_api.answer, master, machine.files), tls)
    names = pki.names_in((directory / "master.server.crt").read_text())
    if master.release != "3.0":  # later installers add the host's own address
        names |= {machine.private_ip}
    return _listen(machine, Listening(port, handler, master, names=names))


def start_balancer(machine: Machine, surroundings: Surroundings, unit: str) -> Listening:
    def relay(connection: socket.socket) -> None:
        if backend := _master_behind(machine, config["port"]):
            backend.handler(connection)

    _, config = _config(machine, unit)
    found = (surroundings.machine_at(look_up(machine, surroundings, n)) for n in config["backends"])
    return _listen(machine, Listening(config["port"], relay, None, tuple(filter(None, found))))


def _listen(machine: Machine, service: Listening) -> Listening:
    try:
        machine.listen(service.port, service.handler)
    except OSError as error:
        raise CommandError(f"listen tcp 0.0.0.0:{service.port}: {error}") from error
    return service


def start_dnsmasq(machine: Machine, _: Surroundings, __: str) -> None:
    _require_port_53(machine)


def start_node(machine: Machine, surroundings: Surroundings, unit: str) -> None:
    path, config = _config(machine, unit)
    try:
        ip_address(config["dnsIP"])
    except ValueError:
        problem = f"dnsIP: invalid value '{config['dnsIP']}', Details: must be an IP"
        raise CommandError(f"Invalid NodeConfig {path}\n  {problem}") from None
    have = catalog.installed(machine.files)
    wanted = _DOCKERS[have[unit].version.rpartition(".")[0]]
    if "docker" not in machine.services or not have["docker"].version.startswith(wanted):
        raise CommandError(f"Docker {wanted}x must be running; {have['docker']} is installed.")
    with suppress(CommandError):  # a real node runs on without its master, and keeps trying
        master = reach_master(machine, surroundings, config["master"])
        master.register(config["nodeName"], machine, unit)
        _MASTERS[machine] = master


def master_of(machine: Machine) -> Master | None:
    return _MASTERS.get(machine)


def reach_master(machine: Machine, surroundings: Surroundings, url: str) -> Master:
    name = urlsplit(url).hostname or ""
    host = surroundings.machine_at(look_up(machine, surroundings, name))
    if not host:
        raise CommandError(
            f"error: couldn't read version from server: dial tcp: lookup {name}: no such host"
        )
    if (service := _master_behind(host, urlsplit(url).port)) and service.master:
        if name not in service.names:
            raise CommandError(
                f"x509: certificate is valid for {sorted(service.names)}, not {name}"
            )
        return service.master
    raise CommandError(f"The connection to the server {urlsplit(url).netloc} was refused.")


def _master_behind(host: Machine, port: int | None) -> Listening | None:
    for service in list(host.services.values()):
        if isinstance(service, Listening) and service.port == port:
            running = filter(None, (_master_behind(backend, port) for backend in service.backends))
            return service if service.master else next(running, None)
    return None
