"""The sandbox's cloud and mirror, with real guests for servers."""

import json
import random
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import IPv4Network
from socket import SHUT_RDWR

from osc.sandbox.cloud.api import CloudApi
from osc.sandbox.network import Network, free_port
from osc.sandbox.standins.mirror import Mirror
from osc.sandbox.web import dispatch, serve
from tests.machine.hypervisor import Hypervisor, make_initramfs
from tests.machine.switch import GATEWAY, SUBNET, Switch
from tests.support.cli import Osc
from tests.support.cloud import Cloud

_MIRROR_PORT = 5000  # where each guest's mirror.socket leads


@contextmanager
def running_cloud(home, add_to_overlay):
    prefix, network = f"127.{random.randrange(70, 90)}", Network()
    api_port, ssh_port = (free_port(f"{prefix}.0.1", first) for first in (5000, 2222))

    def complete(overlay):
        (overlay / "etc/ssh/sshd_config.d").mkdir(parents=True)
        (overlay / "etc/ssh/sshd_config.d/port.conf").write_text(f"Port {ssh_port}\n")
        add_to_overlay(overlay)

    with ExitStack() as stack:
        switch = stack.enter_context(closing(Switch(home)))
        hypervisor = Hypervisor(home, switch, network, make_initramfs(home, complete), ssh_port)
        stack.callback(hypervisor.close)
        mirror = stack.enter_context(_running_mirror(switch))
        floating = IPv4Network(f"{prefix}.32.0/20")
        api = CloudApi(f"http://{prefix}.0.1:{api_port}", SUBNET, floating, hypervisor, "")
        stack.callback(network.listen(f"{prefix}.0.1", api_port, serve(api.answer)))
        (home / "clouds.yaml").write_text(json.dumps({"clouds": {"machine": api.credentials}}))
        osc = Osc(home, mirror.settings()).having(
            OS_CLIENT_CONFIG_FILE=home / "clouds.yaml",
            OS_CLOUD="machine",
            OSC_STATE_DIR=home / "state",
            OSC_SSH_PORT=ssh_port,
        )
        yield Cloud(osc, "rhel-7", "machine")


@contextmanager
def _running_mirror(switch):
    mirror = Mirror(f"127.0.0.1:{_MIRROR_PORT}")
    handler = serve(lambda request: dispatch(mirror.routes, request))

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=handler, args=[listener.accept()[0]], daemon=True).start()

    with switch.socket() as listener:
        listener.bind((GATEWAY, _MIRROR_PORT))
        listener.listen()
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield mirror
        finally:
            listener.shutdown(SHUT_RDWR)
