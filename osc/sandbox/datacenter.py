"""Runs the hosts of a cloud's servers."""

import shutil
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from osc.sandbox.machines.cloud_init import Instance, every_boot, first_boot
from osc.sandbox.machines.filesystem import PYTHON, lay_skeleton
from osc.sandbox.machines.machine import Machine
from osc.sandbox.machines.sshd import serve_ssh
from osc.sandbox.network import Network
from osc.sandbox.standins import catalog, systemd
from osc.sandbox.standins.calls import Surroundings, answer_call
from osc.sandbox.standins.commands import COMMANDS
from osc.sandbox.standins.mirror import Mirror

_HOW_TO_ENABLE = (
    "Rehearsal hosts need Linux 5.12 or later with unprivileged user namespaces. To turn those on: "
    "`sysctl kernel.apparmor_restrict_unprivileged_userns=0` (Ubuntu) or "
    "`sysctl user.max_user_namespaces=15000`; in Docker, add "
    "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined`."
)


@dataclass(frozen=True)
class _Guest:
    machine: Machine
    instance: Instance
    image: str


class Datacenter:
    def __init__(
        self,
        directory: Path,
        network: Network,
        mirror: Mirror,
        ssh_port: int,
        python: Path = PYTHON,
    ) -> None:
        self._directory, self._network, self._ssh_port, self._python = (
            directory,
            network,
            ssh_port,
            python,
        )
        self._guests: dict[str, _Guest] = {}
        self._surroundings = Surroundings(mirror, self._machine_at)

    def why_no_hosts(self) -> str:
        """Try one. Return what is wrong if this machine cannot run hosts."""
        machine = Machine(self._directory / "trial", "", self._network, self._python)
        try:
            lay_skeleton(machine.files, self._python)
            machine.start(socket.socket.close)
            status, output = machine.run("true")
            machine.stop()
            return f"A trial host failed ({output.strip()})." if status else ""
        except OSError as error:
            return f"A trial host failed ({error}). {_HOW_TO_ENABLE}"
        finally:
            shutil.rmtree(machine.files.root, ignore_errors=True)

    def create(
        self, instance: Instance, image: str, admits: Callable[[int], bool] | None = None
    ) -> None:
        """`image` is the name of a seeded image, or the ID of a snapshot."""
        machine = Machine(
            self._directory / "hosts" / instance.id,
            instance.private_ip,
            self._network,
            self._python,
        )
        machine.admits = admits or machine.admits
        self._guests[instance.id] = _Guest(machine, instance, image)
        self.power_on(instance.id)

    def power_on(self, server_id: str) -> None:
        guest = self._guests[server_id]
        guest.machine.listen(self._ssh_port, partial(self._answer_ssh, guest))
        if guest.machine.files.root.exists():
            self._boot(guest)

    def power_off(self, server_id: str) -> None:
        self._guests[server_id].machine.stop()

    def set_public_ip(self, server_id: str, address: str) -> None:
        self._guests[server_id].machine.set_public_ip(address)

    def snapshot(self, server_id: str, image_id: str) -> str:
        """Keep the host's files, and return what `create` should be given to boot from them."""
        guest = self._guests[server_id]
        root = guest.machine.files.root
        if not root.exists():
            return guest.image
        shutil.copytree(
            root,
            self._directory / "images" / image_id,
            symlinks=True,
            ignore=lambda directory, _: ("dev", "run", "tmp") if Path(directory) == root else (),
        )
        return image_id

    def destroy(self, server_id: str) -> None:
        if guest := self._guests.pop(server_id, None):
            guest.machine.stop()
            shutil.rmtree(guest.machine.files.root, ignore_errors=True)

    def close(self) -> None:
        for server_id in list(self._guests):
            self.destroy(server_id)

    def _answer_ssh(self, guest: _Guest, connection: socket.socket) -> None:
        # A host boots at its first connection, so servers that nobody visits cost nothing.
        try:
            self._boot(guest)
        except OSError:
            return
        serve_ssh(guest.machine, self._network.loop, connection)

    def _boot(self, guest: _Guest) -> None:
        machine, files = guest.machine, guest.machine.files
        with machine.lock:
            if machine.is_running:
                return
            if not files.root.exists():
                self._lay_disk(guest)
                first_boot(files, guest.instance)
            every_boot(files, guest.instance)
            machine.start(partial(answer_call, COMMANDS, machine, self._surroundings))
            systemd.start_enabled_units(machine, self._surroundings)

    def _lay_disk(self, guest: _Guest) -> None:
        files, snapshot = guest.machine.files, self._directory / "images" / guest.image
        if guest.image and snapshot.is_dir():
            shutil.copytree(snapshot, files.root, symlinks=True)
        else:
            lay_skeleton(files, self._python)
            catalog.lay_image(files, guest.image)

    def _machine_at(self, address: str) -> Machine | None:
        machines = (guest.machine for guest in list(self._guests.values()))
        return next((machine for machine in machines if machine.private_ip == address), None)
