"""systemctl and journalctl."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins import catalog, names, network_manager, platform, storage
from osc.sandbox.standins.calls import Call, CommandError, Surroundings
from osc.sandbox.standins.catalog import ENABLED_UNITS

_JOURNAL = "/var/log/journal"
_FAILED = "/run/failed-units"
_OWN_UNITS = "/etc/systemd/system"


def systemctl(call: Call) -> int:
    words = call.parse("-l").words
    if len(words) != 2:
        return 0 if words in ([], ["daemon-reload"]) else _refuse(words[0])
    verb, unit = words[0], words[1].removesuffix(".service")
    machine, files = call.machine, call.files
    known = any(unit in package.units for package in catalog.installed(files).values())
    state = _state(machine, unit)
    if verb == "show":
        call.say(f"LoadState={'loaded' if known else 'not-found'}\nActiveState={state}")
    elif verb == "is-active":
        call.say(state if known else "unknown")
        return 0 if state == "active" else 3
    elif verb == "mask":
        files.link(f"{_OWN_UNITS}/{unit}.service", "/dev/null")
    elif verb == "unmask":
        files.remove(f"{_OWN_UNITS}/{unit}.service")
    elif _is_masked(files, unit) and verb == "is-enabled":
        call.say("masked")
        return 1
    elif _is_masked(files, unit) and verb in ("enable", "start", "restart"):
        raise CommandError(f"Failed to {verb} {unit}.service: Unit is masked.")
    elif not known:
        raise CommandError(f"Failed to {verb} {unit}.service: Unit not found.", 5)
    elif verb == "is-enabled":
        enabled = files.exists(f"{ENABLED_UNITS}/{unit}")
        call.say("enabled" if enabled else "disabled")
        return 0 if enabled else 1
    elif verb == "enable":
        files.write(f"{ENABLED_UNITS}/{unit}", "")
    elif verb == "disable":
        files.remove(f"{ENABLED_UNITS}/{unit}")
    elif verb in ("stop", "kill", "restart", "start"):
        if verb != "start":
            _stop(machine, unit)
        if verb.endswith("start") and unit not in machine.services:
            _start(machine, call.surroundings, unit)
    else:
        return _refuse(verb)
    return 0


def journalctl(call: Call) -> None:
    options = call.parse("-u|--unit=", "-n|--lines=", "-o|--output=", "--since=", "--no-pager")
    units = [options.unit] if options.unit else call.files.names(_JOURNAL)
    lines = [line for unit in units for line in call.files.read(f"{_JOURNAL}/{unit}").splitlines()]
    call.say("\n".join(lines[-int(options.lines or 0) :]))


def start_enabled_units(machine: Machine, surroundings: Surroundings) -> None:
    # Nodes last: they need Docker and the master.
    for unit in sorted(machine.files.names(ENABLED_UNITS), key=lambda unit: unit.endswith("-node")):
        if not _is_masked(machine.files, unit):
            with suppress(CommandError):
                _start(machine, surroundings, unit)


def _is_masked(files: Filesystem, unit: str) -> bool:
    return files.path(f"{_OWN_UNITS}/{unit}.service").is_symlink()


def _state(machine: Machine, unit: str) -> str:
    if unit in machine.services:
        return "active"
    return "failed" if machine.files.exists(f"{_FAILED}/{unit}") else "inactive"


def _refuse(verb: str) -> int:
    raise CommandError(f"Unknown operation '{verb}'.")


def _start(machine: Machine, surroundings: Surroundings, unit: str) -> None:
    def log(text: str) -> None:
        machine.files.write(
            f"{_JOURNAL}/{unit}", f"{machine.files.read(f'{_JOURNAL}/{unit}')}{text}\n"
        )

    try:
        machine.services[unit] = _run_unit(machine, surroundings, unit)
    except CommandError as error:
        log(f"{error}\nFailed to start {unit}.service.")
        machine.files.write(f"{_FAILED}/{unit}", "")
        raise CommandError(
            f"Job for {unit}.service failed. See 'journalctl -xn' for details."
        ) from error
    log(f"Started {unit}.service.")


def _run_unit(machine: Machine, surroundings: Surroundings, unit: str) -> Any:
    of_platform: dict[str, Callable[[Machine, Surroundings, str], Any]] = {
        "master": platform.start_master,
        "api": platform.start_master,
        "node": platform.start_node,
        "haproxy": platform.start_balancer,
        "dnsmasq": platform.start_dnsmasq,
    }
    if start := of_platform.get(unit.rpartition("-")[2]):
        return start(machine, surroundings, unit)
    starters: dict[str, Callable[[Filesystem], Any]] = {
        "NetworkManager": network_manager.write_resolver,
        "named": names.load_views,
        "iptables": names.start_iptables,
        "docker": storage.start_docker,
    }
    return starters[unit](machine.files) if unit in starters else None


def _stop(machine: Machine, unit: str) -> None:
    machine.files.remove(f"{_FAILED}/{unit}")
    service = machine.services.pop(unit, None)
    if isinstance(service, platform.Listening):
        machine.listen(service.port, None)
