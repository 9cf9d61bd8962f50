"""Gives the sandbox's cloud real guests, in place of its datacenter."""

import json
import os
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from tests.machine.switch import hardware_address
from tests.real.guests import CACHE

_BUILT = CACHE / "machine"
_HERE = Path(__file__).parent
_VOLUME_BYTES = 10 << 30
# On a busy machine the kernel misjudges its timers. The options from `quiet` on spare the emulator.
_KERNEL_OPTIONS = (
    "console=ttyS0 net.ifnames=0 no_timer_check tsc=unstable quiet mitigations=off norandmaps "
    "init_on_alloc=0 audit=0 lsm=capability nowatchdog cryptomgr.notests"
)


def make_initramfs(directory, add_to_overlay):
    tree, archive = directory / "initramfs", directory / "initramfs.cpio"
    shutil.copytree(_BUILT / "initramfs", tree)
    shutil.copy(_HERE / "init", tree)
    overlay = shutil.copytree(_HERE / "overlay", tree / "overlay", symlinks=True)
    add_to_overlay(overlay)
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", tree], check=True)
    (overlay / "etc/NetworkManager/system-connections/eth0.nmconnection").chmod(0o600)
    pack = f"find . | bin/busybox cpio -o -H newc -R 0:0 >{archive}"
    subprocess.run(pack, shell=True, cwd=tree, check=True, stderr=subprocess.DEVNULL)
    return archive


class Guest:
    def __init__(self, directory, instance, image):
        self.directory, self.instance, self.process = directory, instance, None
        self.tap, self.close_listener = f"tap{instance.id[:8]}", lambda: None
        self.root, self.console = directory / "root.img", directory / "console.log"
        documents = directory / "config/openstack/latest"
        documents.mkdir(parents=True)
        (documents / "user_data").write_text(instance.user_data)
        metadata = {"uuid": instance.id, "hostname": f"{instance.name}.novalocal"}
        (documents / "meta_data.json").write_text(json.dumps(metadata))
        options = ["-quiet", "-rock", "-volid", "config-2", "-output", "config.iso", "config"]
        subprocess.run(["genisoimage", *options], cwd=directory, check=True)
        _copy_disk(image, self.root)
        for volume_id in instance.volume_ids:
            (directory / volume_id).touch()
            os.truncate(directory / volume_id, _VOLUME_BYTES)

    def qemu(self, initramfs):
        # The volumes come last and in reverse, so that nothing can count on a device's name.
        disks = [self.root.name, "config.iso", *reversed(self.instance.volume_ids)]
        mac = hardware_address(self.instance.private_ip)
        options = f"""
            -accel tcg -m 2048 -nodefaults -display none -device virtio-rng
            -chardev file,id=console,path={self.console.name},append=on -serial chardev:console
            -netdev tap,id=net,ifname={self.tap},script=no,downscript=no
            -device virtio-net,netdev=net,mac={mac},romfile=
        """
        for number, name in enumerate(disks):
            options += f" -drive file={name},id=disk{number},if=none,format=raw,cache=unsafe"
            options += f" -device virtio-blk,drive=disk{number},serial={name[:20]}"
        kernel = ["-kernel", _BUILT / "vmlinuz", "-initrd", initramfs, "-append", _KERNEL_OPTIONS]
        return ["qemu-system-x86_64", *options.split(), *kernel]


class Hypervisor:
    def __init__(self, directory, switch, network, initramfs, ssh_port):
        self._directory, self._switch, self._network = directory, switch, network
        self._initramfs, self._ssh_port = initramfs, ssh_port
        # A guest dies with the thread that started it, so this one lasts as long as the tests do.
        self._starter = ThreadPoolExecutor(1)
        self.guests = {}

    def create(self, instance, image, admits):
        snapshot = self._directory / f"{image}.img"
        disk = snapshot if snapshot.exists() else _BUILT / "root.img"
        guest = self.guests[instance.id] = Guest(self._directory / instance.name, instance, disk)
        self._switch.add_port(guest.tap)
        self.power_on(instance.id)

    def power_on(self, server_id):
        guest = self.guests[server_id]
        command = self._switch.inside("setpriv", "--pdeathsig=KILL", *guest.qemu(self._initramfs))
        start = partial(subprocess.Popen, command, cwd=guest.directory, stdin=subprocess.DEVNULL)
        guest.process = self._starter.submit(start).result()

    def power_off(self, server_id):
        self.guests[server_id].process.kill()
        self.guests[server_id].process.wait()

    def set_public_ip(self, server_id, address):
        guest = self.guests[server_id]
        guest.close_listener()
        guest.close_listener = lambda: None
        if address:
            relay = partial(self._relay, (guest.instance.private_ip, self._ssh_port))
            guest.close_listener = self._network.listen(address, self._ssh_port, relay)

    def snapshot(self, server_id, image_id):
        _copy_disk(self.guests[server_id].root, self._directory / f"{image_id}.img")
        return image_id

    def destroy(self, server_id):
        if guest := self.guests.get(server_id):
            self.set_public_ip(server_id, "")
            self.power_off(server_id)
            del self.guests[server_id]
            for disk in (guest.root.name, *guest.instance.volume_ids):
                (guest.directory / disk).unlink()

    def close(self):
        for server_id in list(self.guests):
            self.destroy(server_id)
        self._starter.shutdown()

    def _relay(self, endpoint, outer):
        with outer, self._switch.socket() as inner, suppress(OSError):
            inner.connect(endpoint)
            back = threading.Thread(target=_pour, args=[inner, outer], daemon=True)
            back.start()
            _pour(outer, inner)
            back.join()


def _pour(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _copy_disk(source, target):
    subprocess.run(["cp", "--sparse=always", source, target], check=True)
