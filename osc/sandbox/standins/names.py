"""Host names, iptables, BIND and the resolver."""

import re
from dataclasses import dataclass
from ipaddress import ip_address, ip_network

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins.calls import Call, CommandError, Surroundings

_LIVE_RULES = "/run/iptables"
_SAVED_RULES = "/etc/sysconfig/iptables"


def hostnamectl(call: Call) -> None:
    options = call.parse("--static", "--transient", "--pretty")
    match options.words:
        case ["status"] if options.static:
            call.say(call.files.read("/etc/hostname").strip())
        case ["status"]:
            call.say(call.machine.run("uname -n")[1].strip())
        case ["set-hostname", name]:
            call.machine.set_hostname(name)
            if not options.transient:
                call.files.write("/etc/hostname", f"{name}\n")
        case _:
            raise CommandError(f"Unknown operation {' '.join(options.words)}")


def restorecon(call: Call) -> None:
    for path in call.parse("-R").words:
        if not call.files.exists(call.absolute(path)):
            raise CommandError(f"restorecon: lstat({path}) failed: No such file or directory", 255)


def iptables(call: Call) -> int:
    options = call.parse("--wait", "-C=", "-I=", "-p=", "-m=", "-j=", "--dport=")
    rule = f"-p {options.p} -m {options.m} --dport {options.dport} -j {options.j}\n"
    if options.I == "INPUT":
        call.files.write(_LIVE_RULES, f"-A INPUT {rule}{call.files.read(_LIVE_RULES)}")
    elif options.C != "INPUT" or rule not in call.files.read(_LIVE_RULES):
        raise CommandError("iptables: Bad rule (does a matching rule exist in that chain?).")
    return 0


def start_iptables(files: Filesystem) -> None:
    files.write(_LIVE_RULES, files.read(_SAVED_RULES))


def lets_in(machine: Machine, protocol: str, port: int) -> bool:
    accepted, rejects, _ = machine.files.read(_LIVE_RULES).partition("-j REJECT")
    return not rejects or bool(re.search(rf"-p {protocol} .*--dport {port} -j ACCEPT", accepted))


@dataclass(frozen=True)
class _View:
    clients: list[str]
    addresses: dict[str, str]  # by name


def load_views(files: Filesystem, path: str = "/etc/named.conf") -> list[_View]:
    """Read named.conf as far as a rehearsal needs: its views, their clients and their A records."""
    config = re.sub(r"//.*", "", files.read(path))
    if not config or config.count("{") != config.count("}"):
        raise CommandError(f"{path}: file not found, or its braces do not match")
    lists = {
        name: body.replace(";", " ").split()
        for name, body in re.findall(r"acl (\w+) \{(.*?)\}", config, re.DOTALL)
    }
    lists["any"] = ["0.0.0.0/0"]
    views = []
    for body in re.split(r"^view ", config, flags=re.MULTILINE)[1:]:
        addresses: dict[str, str] = {}
        for included in re.findall(r'include "(.*?)"', body):
            _required(files, included)
        for zone, file in re.findall(r'zone "(.*?)" \{ type master; file "(.*?)"', body):
            records = re.findall(
                r"^(\S+) IN A (\S+)", _required(files, f"/var/named/{file}"), re.MULTILINE
            )
            addresses |= {f"{name}.{zone}": address for name, address in records}
        acls = re.findall(r"match-clients \{ (\w+); \}", body)
        views.append(_View([entry for acl in acls for entry in lists[acl]], addresses))
    return views


def _required(files: Filesystem, path: str) -> str:
    if not files.exists(path):
        raise CommandError(f"open: {path}: file not found")
    return files.read(path)


def named_checkconf(call: Call) -> None:
    load_views(call.files, *call.parse("-z").words)


def resolve(machine: Machine, surroundings: Surroundings, name: str) -> str | None:
    """Ask the name server of the host's resolv.conf. None if that gives no reply at all."""
    nameserver = re.search(
        r"^nameserver (\S+)", machine.files.read("/etc/resolv.conf"), re.MULTILINE
    )
    server = surroundings.machine_at(nameserver[1]) if nameserver else None
    if not server or "named" not in server.services or not lets_in(server, "udp", 53):
        return None
    views: list[_View] = server.services["named"]
    for view in views:
        if any(ip_address(machine.private_ip) in ip_network(entry) for entry in view.clients):
            return view.addresses.get(name) or view.addresses.get("*." + name.partition(".")[2], "")
    return ""


def look_up(machine: Machine, surroundings: Surroundings, name: str) -> str:
    """As a program would: an address is itself, and /etc/hosts comes before the name server."""
    if re.fullmatch(r"[\d.]+", name):
        return name
    entries = (line.split() for line in machine.files.read("/etc/hosts").splitlines())
    listed = next((words[0] for words in entries if name in words[1:]), "")
    return listed or resolve(machine, surroundings, name) or ""


def getent(call: Call) -> int:
    database, name = call.parse().words
    if database != "ahostsv4":
        raise CommandError(f"Unknown database: {database}")
    if address := look_up(call.machine, call.surroundings, name):
        call.say(f"{address}      STREAM {name}")
    return 0 if address else 2


def dig(call: Call) -> int:
    (name,) = [
        word
        for word in call.parse().words
        if not re.fullmatch(r"\+(short|time=\d+|tries=\d+)", word)
    ]
    address = resolve(call.machine, call.surroundings, name)
    call.say(";; connection timed out; no servers could be reached" if address is None else address)
    return 9 if address is None else 0
