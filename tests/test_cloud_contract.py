"""The behaviours of OpenStack that osc is built around. Each runs on the sandbox and on the lab."""

import pytest
from openstack.exceptions import HttpException

from tests.support.cli import eventually


def refusal(request):
    with pytest.raises(HttpException) as caught:
        request()
    return caught.value.status_code, caught.value.details


def test_names_are_not_unique_and_descriptions_are_set_at_birth(cloud):
    neutron = cloud.sdk.network
    groups = [neutron.create_security_group(name="twin", description=f"mark {n}") for n in (1, 2)]
    assert sorted(g.description for g in neutron.security_groups(name="twin")) == [
        "mark 1",
        "mark 2",
    ]
    assert [rule["direction"] for rule in groups[0].security_group_rules] == ["egress", "egress"]
    assert refusal(lambda: neutron.create_security_group(name="x", tags=["a"]))[0] == 400
    assert refusal(lambda: neutron.create_security_group(name="x", description="x" * 256))[0] == 400
    for group in groups:
        neutron.delete_security_group(group)


def test_rules_come_in_bulk_for_one_group_and_never_twice(cloud):
    neutron = cloud.sdk.network
    one, other = (neutron.create_security_group(name=name) for name in ("one", "other"))

    def rules(*pairs):
        fields = {"direction": "ingress", "ethertype": "IPv4"}
        wanted = [
            {"security_group_id": g.id, "protocol": protocol, **fields} for g, protocol in pairs
        ]
        return list(neutron.create_security_group_rules(wanted))

    assert len(rules((one, "tcp"), (one, "udp"))) == 2
    assert refusal(lambda: rules((one, "icmp"), (other, "icmp")))[0] == 400
    status, message = refusal(lambda: rules((one, "tcp")))
    assert (status, "already exists" in message) == (409, True)
    for group in (one, other):
        neutron.delete_security_group(group)


def test_a_port_holds_its_group_and_lets_go_of_its_floating_ip(cloud):
    neutron = cloud.sdk.network
    group = neutron.create_security_group(name="held")
    port = neutron.create_port(
        network_id=cloud.network_id("private"), security_group_ids=[group.id]
    )
    address = neutron.create_ip(floating_network_id=cloud.network_id("public"), port_id=port.id)
    assert refusal(lambda: neutron.delete_security_group(group)) == (
        409,
        f"Security Group {group.id} in use.",
    )
    neutron.delete_port(port)
    assert neutron.get_ip(address.id).port_id is None
    neutron.delete_ip(address)
    neutron.delete_security_group(group)


def test_a_member_sees_the_external_network_only_through_its_router(cloud):
    neutron, public = cloud.sdk.network, cloud.network_id("public")
    assert public not in {subnet.network_id for subnet in neutron.subnets()}
    (gateway,) = [router.external_gateway_info for router in neutron.routers()]
    assert gateway["network_id"] == public
    assert gateway["external_fixed_ips"][0]["ip_address"].startswith("127.")


def test_a_server_takes_its_volume_along_and_leaves_its_port(cloud):
    compute, neutron = cloud.sdk.compute, cloud.sdk.network
    image = next(cloud.sdk.image.images(name=cloud.image))
    flavor = next(flavor for flavor in compute.flavors() if flavor.name == "m1.small")
    port, volume = neutron.create_port(network_id=cloud.network_id("private")), cloud.new_volume()
    root = {"source_type": "image", "destination_type": "local", "uuid": image.id, "boot_index": 0}
    data = {
        "source_type": "volume",
        "destination_type": "volume",
        "uuid": volume.id,
        "boot_index": -1,
    }

    def boot(*disks):
        return compute.create_server(
            name="dev-node-10",
            image_id=image.id,
            flavor_id=flavor.id,
            networks=[{"port": port.id}],
            block_device_mapping=[disk | {"delete_on_termination": True} for disk in disks],
        )

    assert "Boot sequence" in refusal(lambda: boot(data))[1]
    server = boot(root, data)
    cloud.await_server(server.id, "ACTIVE")
    assert compute.get_server(server.id).launched_at
    assert neutron.get_port(port.id).device_id == server.id
    assert cloud.sdk.block_storage.get_volume(volume.id).attachments[0]["server_id"] == server.id
    assert refusal(lambda: cloud.sdk.block_storage.delete_volume(volume.id))[0] == 400
    assert [found.id for found in compute.servers(name="NODE-1")] == [server.id]  # a loose match
    assert list(compute.servers(status="BUILD")) == []

    compute.delete_server(server)
    eventually(lambda: not {server.id, volume.id} & set().union(*cloud.census().values()))
    assert neutron.get_port(port.id).device_id == ""
    neutron.delete_port(port)


def test_each_service_refuses_past_its_quota_in_its_own_way(cloud):
    cloud.set_quotas(floatingip=0, volumes=0)
    public = cloud.network_id("public")
    assert refusal(lambda: cloud.sdk.network.create_ip(floating_network_id=public))[0] == 409
    assert refusal(lambda: cloud.sdk.block_storage.create_volume(size=1))[0] == 413
