"""All of `provision` on real OpenStack. Test hosts answer for its servers, which have no guests."""

import base64
import threading
from contextlib import suppress

import pytest
from openstack.exceptions import NotFoundException

from osc.sandbox.machines.cloud_init import Instance
from tests.real.guests import running_guests
from tests.support.cli import exhaustive

pytestmark = pytest.mark.real


@pytest.fixture
def guests(lab, tmp_path):
    """Boots a host with Python 2.7 for each server that turns active, and gives the settings."""
    with running_guests(tmp_path / "guests", "127.63") as running:
        yield from answer_for_servers(lab, running)


def answer_for_servers(lab, guests):
    datacenter = guests.datacenter
    done, booted = threading.Event(), set()

    def boot_new_servers():
        while not done.wait(1):
            with suppress(NotFoundException):  # osc is deleting
                look()

    def look():
        for address in lab.sdk.network.ips():
            server_id = address.port_id and lab.sdk.network.get_port(address.port_id).device_id
            server = (
                server_id and server_id not in booted and lab.admin.compute.get_server(server_id)
            )
            if server and server.status == "ACTIVE":
                user_data = base64.b64decode(server.user_data).decode()
                volumes = [volume.id for volume in server.attached_volumes]
                instance = Instance(
                    server.id, server.name, address.fixed_ip_address, user_data, "", volumes
                )
                datacenter.create(instance, "rhel-7")
                datacenter.set_public_ip(server.id, address.floating_ip_address)
                booted.add(server.id)

    watcher = threading.Thread(target=boot_new_servers)
    watcher.start()
    yield (
        guests.mirror.settings()
        | guests.ports
        | {"OSC_BOOT_TIMEOUT": "2m", "OSC_VERIFY_TIMEOUT": "10s"}
    )
    done.set()
    watcher.join()


@pytest.mark.parametrize("version", [exhaustive("3.0"), "3.1"])
def test_provision_verify_and_delete(lab, guests, proxy, version):
    before, osc = lab.census(), lab.osc.having(**guests)
    command = ("provision", "--name=whole", "--image=centos7", f"--ose-version={version}", "--json")
    subscription = {"OSC_RHSM_USERNAME": "me", "OSC_RHSM_PASSWORD": "pässword", "OSC_REPOS": ""}
    assert osc(*command, **subscription).json["state"] == "ready"
    assert osc.on_host("whole", "node2", "python -V 2>&1").startswith("Python 2.7")
    assert (osc(*command, **subscription, **proxy.env).changed, proxy.writes) == ([], [])
    assert osc("verify", "whole", "--s2i", "--json").failed_checks == []
    assert osc("delete", "whole", "--json").json["still_subscribed"] == []
    assert lab.census() == before


@pytest.mark.exhaustive
def test_an_image_built_from_a_promoted_one_is_a_plain_candidate(lab, guests):
    before, osc = lab.census(), lab.osc.having(**guests)
    source = lab.new_image("rhel-7.2", site="lab")
    lab.new_image("rhel-7.1")
    first = osc("create-base-image", "-v=3.1", "--json").json["image"]["id"]
    assert f"source={source}" in lab.images()[first]["osc_build"]
    osc("manage-image", "--action=promote", "--skip-test")
    second = osc("create-base-image", "-v=3.1", "--source-image=ose3_1-base", "--json").json[
        "image"
    ]["id"]

    image = lab.images()[second]
    assert (image["visibility"], image["site"], "osc_promotion" in image) == (
        "private",
        "lab",
        False,
    )
    assert "docker-1.8.2" in image["osc_packages"].split()
    listed = osc("manage-image", "--action=list", "--json").json["images"]
    assert [(i["id"], i["state"]) for i in listed] == [(second, "candidate"), (first, "current")]
    assert lab.census() == before
    assert (
        lab.osc("provision", "--no-install", "-v=3.1", "--num-nodes=1", "--json").json["image_id"]
        == first
    )
