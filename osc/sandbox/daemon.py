"""The sandbox's one long-lived process: `python -m osc.sandbox.daemon DIRECTORY`."""

import fcntl
import json
import os
import random
import resource
import signal
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from ipaddress import IPv4Network
from pathlib import Path

import asyncssh

from osc.sandbox.cloud.api import CloudApi
from osc.sandbox.cloud.keystone import NAME
from osc.sandbox.control import Description, Paths
from osc.sandbox.datacenter import Datacenter
from osc.sandbox.network import Network, free_port
from osc.sandbox.standins.mirror import Mirror
from osc.sandbox.web import Application, Request, Response, dispatch, serve

_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}
_CHECK_PATIENCE = "10s"  # nothing in a rehearsal is slow to start


def _claim_range(network: Network, applications: list[Application]) -> tuple[str, int]:
    """Take a range 127.X.0.0/16 that no other sandbox has, by listening on its first address."""
    port = free_port("127.99.0.1", 5000)
    for number in random.sample(range(100, 250), 150):
        with suppress(OSError):
            network.listen(
                f"127.{number}.0.1", port, serve(lambda request: applications[0](request))
            )
            return f"127.{number}", port
    raise OSError("Every range of loopback addresses is taken.")


def main(directory: Path) -> None:
    paths = Paths(directory)
    alive = paths.alive.open("w")
    fcntl.flock(alive, fcntl.LOCK_EX)
    print(os.getpid(), file=alive, flush=True)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))

    network, applications = Network(), list[Application]()
    prefix, port = _claim_range(network, applications)
    authority, spare_address = f"{prefix}.0.1:{port}", f"{prefix}.0.2"
    ports = {
        name: free_port(spare_address, first)
        for name, first in (("SSH", 2222), ("API", 8443), ("ROUTER", 8080))
    }
    mirror = Mirror(authority)
    datacenter = Datacenter(paths.data, network, mirror, ports["SSH"])
    key = asyncssh.generate_private_key("ecdsa-sha2-nistp256")
    paths.key.touch(0o600)
    key.write_private_key(paths.key)
    private, external = IPv4Network(f"{prefix}.16.0/20"), IPv4Network(f"{prefix}.32.0/20")
    cloud = CloudApi(
        f"http://{authority}", private, external, datacenter, key.export_public_key().decode()
    )

    def answer(request: Request) -> Response:
        is_mirror = request.path.startswith(("/mirror", "/v2"))
        return dispatch(mirror.routes, request) if is_mirror else cloud.answer(request)

    applications.append(answer)
    paths.clouds.write_text(json.dumps({"clouds": {NAME: cloud.credentials}}, indent=2))
    no_hosts = datacenter.why_no_hosts()
    settings = {
        **mirror.settings(),
        **{f"OSC_{name}_PORT": str(number) for name, number in ports.items()},
        "OSC_VERIFY_TIMEOUT": _CHECK_PATIENCE,
        "OSC_BOOT_TIMEOUT": "3s" if no_hosts else "1m",
    }
    description = Description(f"http://{authority}/identity/v3", NAME, no_hosts, settings)
    draft = paths.description.with_suffix(".draft")
    draft.write_text(json.dumps(asdict(description)))
    draft.replace(paths.description)

    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: sys.exit())
    try:
        # It also ends with its directory, as when a CI workspace is thrown away.
        while paths.description.exists():
            time.sleep(1)
    finally:
        datacenter.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
