"""SELinux's mode and booleans."""

from osc.sandbox.standins.calls import Call, CommandError

_BOOLEANS = "/etc/selinux/booleans"


def getenforce(call: Call) -> None:
    call.parse()
    call.say("Enforcing")


def getsebool(call: Call) -> None:
    (name,) = call.parse().words
    call.say(f"{name} --> {call.files.read(f'{_BOOLEANS}/{name}') or 'off'}")


def setsebool(call: Call) -> None:
    options = call.parse("-P")
    name, value = options.words
    if not options.P or value not in ("on", "off"):
        raise CommandError("setsebool: only -P with on or off is supported")
    call.files.write(f"{_BOOLEANS}/{name}", value)
