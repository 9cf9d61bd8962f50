"""nmcli, for a host's one connection. NetworkManager writes resolv.conf whenever that comes up."""

import re

from osc.sandbox.machines.cloud_init import INTERFACE, RESOLVER
from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins.calls import Call, CommandError

_UUID = "5fb06bd0-0bb0-7ffb-45f1-d6edd65f3e03"
_KEYS = {"ipv4.dns": "DNS1", "ipv4.dns-search": "DOMAIN", "ipv4.ignore-auto-dns": "PEERDNS"}


def nmcli(call: Call) -> None:
    options, files = call.parse("--terse", "--fields=", "--active"), call.files
    if "NetworkManager" not in call.machine.services:
        raise CommandError("Error: NetworkManager is not running.", 8)
    match options.fields, options.words:
        case "UUID,DEVICE", ["connection", "show"]:
            call.say("" if _settings(files).get("NM_CONTROLLED") == "no" else f"{_UUID}:eth0")
        case "IP4.DNS", ["device", "show", "eth0"]:
            servers = re.findall(r"^nameserver (\S+)", files.read("/etc/resolv.conf"), re.MULTILINE)
            call.say("\n".join(f"IP4.DNS[{n}]:{server}" for n, server in enumerate(servers, 1)))
        case None, ["connection", "modify", uuid, *pairs] if uuid == _UUID and {*pairs[::2]} <= {
            *_KEYS
        }:
            given = dict(zip(map(_KEYS.__getitem__, pairs[::2]), pairs[1::2], strict=True))
            if "PEERDNS" in given:
                given["PEERDNS"] = "no" if given["PEERDNS"] == "yes" else "yes"
            settings = _settings(files) | given
            files.write(INTERFACE, "".join(f"{key}={value}\n" for key, value in settings.items()))
        case None, ["connection", "up", uuid] if uuid == _UUID:
            write_resolver(files)
            call.say("Connection successfully activated")
        case _:
            raise CommandError(f"Error: {' '.join(call.argv[1:])!r} is not a valid command.", 2)


def write_resolver(files: Filesystem) -> None:
    settings = _settings(files)
    servers = [RESOLVER] * (settings.get("PEERDNS") != "no") + settings.get("DNS1", "").split()
    lines = [f"search {settings.get('DOMAIN', 'novalocal')}", *(f"nameserver {s}" for s in servers)]
    files.write("/etc/resolv.conf", "\n".join(lines) + "\n")


def _settings(files: Filesystem) -> dict[str, str]:
    return dict(re.findall(r'^(\w+)="?([^"\n]*)', files.read(INTERFACE), re.MULTILINE))
