"""free, ip and lsblk: what a host says of itself."""

from osc.sandbox.machines.cloud_init import MEMORY
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.storage import disks

_MTU = 1450


def free(call: Call) -> None:
    call.parse("-m")
    call.say(f"              total\nMem:           {call.files.read(MEMORY)}")


def ip(call: Call) -> None:
    match call.parse("-o", "-4").words:
        case ["address", "show"]:
            call.say("1: lo    inet 127.0.0.1/8 scope host lo")
            call.say(f"2: eth0    inet {call.machine.private_ip}/20 scope global eth0")
        case ["link", "show", name] if name in ("lo", "eth0"):
            call.say(f"2: {name}: <BROADCAST,UP> mtu {_MTU} qdisc pfifo_fast state UP")
        case ["route", "get", address]:
            call.say(f"{address} via 127.0.0.1 dev eth0 src {call.machine.private_ip} \\    cache")
        case words:
            raise CommandError(f'Object "{" ".join(words)}" is unknown, try "ip help".')


def lsblk(call: Call) -> None:
    """A disk's file holds the kind of its contents, and then where that is mounted."""
    options = call.parse("--noheadings", "--raw", "--nodeps", "--exclude=", "--output=")
    match options.output, options.words:
        case "NAME,TYPE,RO", []:
            call.say("\n".join(f"{d.removeprefix('/dev/')} disk 0" for d in disks(call.files)))
        case "MOUNTPOINT", [disk]:
            call.say(
                "".join(word for word in call.files.read(disk).split() if word.startswith("/"))
            )
        case _:
            raise CommandError(f"lsblk: unknown column: {options.output}")
