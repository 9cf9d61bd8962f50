"""Process 1 of the site's namespaces: starts all of it, and prints osc's settings as JSON."""

import json
import os
import sys
from pathlib import Path

from tests.support.cli import ROOT, Osc
from tests.support.cloud import Cloud
from tests.upstream.site import network
from tests.upstream.site.hypervisor import Hypervisor
from tests.upstream.site.mirror import start_mirror
from tests.upstream.site.programs import DEBIAN
from tests.upstream.site.stock import stock_image
from tests.upstream.site.trees import run


def make_networks(cloud):
    """In place of the lab's own, whose loopback addresses no host could have."""
    admin, neutron = cloud.admin.network, cloud.sdk.network
    outside = admin.create_network(name="outside", is_router_external=True)
    admin.create_subnet(network_id=outside.id, cidr=f"{network.FLOATING}.0/24", ip_version=4)
    private = neutron.create_network(name="hosts", mtu=network.MTU)
    subnet = neutron.create_subnet(
        network_id=private.id, cidr=f"{network.PRIVATE}.0/24", ip_version=4
    )
    router = neutron.create_router(external_gateway_info={"network_id": outside.id})
    neutron.add_interface_to_router(router, subnet_id=subnet.id)
    return {"OSC_NETWORK": "hosts", "OSC_EXTERNAL_NETWORK": "outside"}


def main(directory, control_group):
    network.start_network(directory)
    stock = {"rhel-7.9": stock_image("rhel"), "centos-7.9": stock_image("centos")}
    settings = start_mirror(directory)
    lab = Path(os.environ.get("LAB_DIR") or DEBIAN / "lab")
    run(ROOT / "tests/lab/openstack-lab", "up", env=os.environ | {"LAB_DIR": str(lab)})
    settings |= {"OS_CLIENT_CONFIG_FILE": str(lab / "clouds.yaml"), "OS_CLOUD": "demo"}
    cloud = Cloud(Osc(directory, settings), "", "admin")
    settings |= make_networks(cloud)
    images = {cloud.new_image(name): layers for name, layers in stock.items()}
    print(json.dumps(settings), flush=True)
    Hypervisor(directory / "hosts", control_group, cloud.admin, images).follow(lab / "requests.log")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
