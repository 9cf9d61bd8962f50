"""`provision --no-install` and `delete`. Each test runs on the sandbox and on the lab."""

import shutil

import pytest

from tests.support.cli import eventually


def test_create_makes_everything_once_and_delete_leaves_the_project_as_it_was(cloud, proxy):
    before = cloud.census()
    made = cloud.create("a", "--num-nodes=2", "--json").json
    assert made["state"] == "created"
    assert [host["hostname"].partition(".")[0] for host in made["hosts"]] == [
        "master",
        "node2",
        "node3",
    ]
    per_host = dict.fromkeys(("servers", "ports", "addresses"), 3) | {"volumes": 4}
    assert cloud.added_since(before) == per_host | {"groups": 4, "rules": 9 + 4 * 2}
    addresses = {ip.floating_ip_address for ip in cloud.sdk.network.ips() if ip.port_id}
    assert {host["public_ip"] for host in made["hosts"]} == addresses

    again = cloud.osc("provision", "--no-install", "--name=a", "--json", **proxy.env)
    assert (proxy.writes, again.changed, again.json["hosts"]) == ([], [], made["hosts"])
    (listed,) = cloud.osc("list", "--json").json["clusters"]
    assert (listed["id"], listed["ose_version"], listed["state"]) == ("a", "3.0", "created")

    shutil.rmtree(cloud.osc.env["OSC_STATE_DIR"])
    assert "Deleted a" in cloud.osc("delete", "a").stdout
    assert cloud.census() == before
    assert "there is no a in project" in cloud.osc("provision", "--delete=a").stdout


def test_only_ssh_the_api_the_router_and_dns_are_open_and_only_to_those_allowed(cloud):
    def openings(server):
        groups = map(cloud.sdk.network.get_security_group, cloud.port(server).security_group_ids)
        rules = [rule for group in groups for rule in group.security_group_rules]
        outside = [r for r in rules if r["direction"] == "ingress" and not r["remote_group_id"]]
        return {(r["protocol"], r["port_range_min"], r["remote_ip_prefix"]) for r in outside}

    ports = ("--ssh-port=22", "--api-port=8443", "--router-port=80")
    cloud.create("a", *ports)
    assert openings("master-a") == {("tcp", port, "0.0.0.0/0") for port in (22, 80, 443, 8443)}
    cloud.create("a", *ports, "--allow-from=127.0.0.0/8")
    wanted = (("tcp", 22), ("tcp", 53), ("udp", 53))

    def own_opening():
        (address,) = cloud.sdk.network.ips(port_id=cloud.port("master-a").id)
        return address, ("tcp", 8443, f"{address.floating_ip_address}/32")

    allowed = {(*opening, "127.0.0.0/8") for opening in wanted}
    lost, opening = own_opening()
    assert openings("node2-a") == {*allowed, opening}

    # The master's own address is let in no longer than it is the master's.
    cloud.sdk.network.delete_ip(lost)
    strangers = cloud.sdk.network.create_ip(floating_network_id=cloud.network_id("public"))
    cloud.create("a", *ports, "--allow-from=127.0.0.0/8")
    assert openings("node2-a") == {*allowed, own_opening()[1]}
    assert cloud.create("a", *ports, "--json").changed == []
    cloud.sdk.network.delete_ip(strangers)


def test_a_flavor_or_a_volume_too_small_for_the_release_is_refused(sandbox_cloud):
    small = ("--flavor=m1.small", "--volume-size=5")
    before = sandbox_cloud.census()
    error = sandbox_cloud.create("a", "-v=3.11", *small, status=2).stderr
    assert "flavor: m1.small has 2048 MB of memory; 3.11 needs 4 GB" in error
    assert "volume_size: 5 GB is too little for Docker; 3.11 needs 10 GB" in error
    assert sandbox_cloud.census() == before
    sandbox_cloud.create("a", "-v=3.1", *small)


@pytest.mark.exhaustive_on_lab
def test_boot_from_a_volume_with_no_floating_ips_in_the_users_own_group(cloud):
    own = cloud.sdk.network.create_security_group(name="corp")
    before = cloud.census()
    flags = ("--boot-volume-size=20", "--no-floating-ips", "--security-groups=corp")
    hosts = cloud.create("a", *flags, "--availability-zone=nova", "--json").json["hosts"]
    assert cloud.added_since(before) == {
        "servers": 2,
        "volumes": 5,
        "ports": 2,
        "groups": 1,
        "rules": 2,
    }
    assert all(host["public_ip"] == host["private_ip"] for host in hosts)
    assert not cloud.server("master-a").image.get("id")
    assert cloud.port("master-a").security_group_ids == [own.id]
    cloud.osc("delete", "a")
    assert cloud.census() == before
    cloud.sdk.network.delete_security_group(own)


def test_delete_spares_a_similar_name_and_what_was_attached_by_hand(cloud):
    cloud.create("dev-1")
    volume = cloud.new_volume()
    address = cloud.sdk.network.create_ip(floating_network_id=cloud.network_id("public"))
    before = cloud.census()
    cloud.create("dev", "--no-floating-ips")
    cloud.sdk.network.update_ip(address, port_id=cloud.port("master-dev").id)
    cloud.sdk.compute.create_volume_attachment(cloud.server("master-dev"), volume=volume.id)
    eventually(lambda: cloud.sdk.block_storage.get_volume(volume.id).status == "in-use")
    cloud.osc("delete", "dev")
    assert cloud.census() == before
    cloud.sdk.network.delete_ip(address)
    eventually(lambda: cloud.sdk.block_storage.get_volume(volume.id).status == "available")
    cloud.sdk.block_storage.delete_volume(volume)


@pytest.mark.exhaustive_on_lab
def test_provision_mends_what_was_done_by_hand_and_keeps_the_addresses(cloud):
    before = cloud.census()
    hosts = cloud.create("a", "--json").json["hosts"]
    master, counts = cloud.server("master-a"), cloud.added_since(before)
    cloud.remove_server("node2-a")
    cloud.sdk.compute.stop_server(master)
    cloud.await_server(master.id, "SHUTOFF")
    (address,) = cloud.sdk.network.ips(port_id=cloud.port("master-a").id)
    cloud.sdk.network.update_ip(address, port_id=None)

    status = cloud.osc("status", "a", "--check", status=3).stdout
    for drift in ("node2-a is missing", "master-a is SHUTOFF", "is not attached"):
        assert drift in status
    assert cloud.create("a", "--json").json["hosts"] == hosts
    assert (cloud.server("master-a").id, cloud.server("master-a").status) == (master.id, "ACTIVE")
    assert cloud.added_since(before) == counts

    cloud.remove_server("node2-a")
    cloud.osc("delete", "a")
    assert cloud.census() == before


@pytest.mark.exhaustive_on_lab
def test_a_blocked_delete_removes_the_rest_and_names_what_holds_it(cloud):
    before = cloud.census()
    cloud.create("a")
    (group,) = cloud.sdk.network.security_groups(name="a-api")
    network = cloud.network_id("private")
    port = cloud.sdk.network.create_port(
        network_id=network, security_group_ids=[group.id], name="mine"
    )
    error = cloud.osc("delete", "a", status=11).stderr
    assert f"security group a-api ({group.id}): in use by port mine ({port.id})" in error
    assert cloud.added_since(before).keys() == {"ports", "groups", "rules"}
    assert cloud.osc("list", "--json").json["clusters"][0]["state"] == "incomplete"
    cloud.sdk.network.delete_port(port)
    cloud.osc("delete", "a")
    assert cloud.census() == before


def test_every_shortage_of_quota_is_reported_before_anything_is_made(cloud):
    before = cloud.census()
    limits = {
        "instances": 1,
        "cores": 3,
        "ram": 100,
        "floatingip": 1,
        "volumes": 1,
        "gigabytes": 19,
    }
    cloud.set_quotas(port=0, security_group=0, security_group_rule=0, **limits)
    error = cloud.create("a", status=11).stderr
    needs = {
        "servers": (2, 1),
        "cores": (4, 3),
        "MB of memory": (8192, 100),
        "floating IPs": (2, 1),
    }
    needs |= {"volumes": (3, 1), "GB of volumes": (30, 19), "ports": (2, 0)}
    needs |= {"security groups": (4, 0), "security group rules": (17, 0)}
    for what, (need, room) in needs.items():
        assert f"quota for {what}: {need} needed, room for {room}" in error
    assert cloud.census() == before


def test_a_quota_that_just_fits_is_enough_for_the_first_run_and_the_second(cloud):
    cloud.set_quotas(
        default=-1, router=0, network=0, instances=2, cores=4, floatingip=2, volumes=3, gigabytes=30
    )
    assert cloud.create("a", "--json").changed == ["create"]
    assert cloud.create("a", "--json").changed == []


def test_all_that_the_cloud_lacks_is_reported_together(cloud):
    before = cloud.census()
    flags = (
        "--image=nope",
        "--flavor=m1.meduim",
        "--key=nope",
        "--network=x",
        "--external-network=y",
    )
    error = cloud.create(
        "a", *flags, "--availability-zone=z", "--security-groups=g", status=2
    ).stderr
    for setting in (
        "image",
        "flavor",
        "key",
        "network",
        "external_network",
        "availability_zone",
        "security_groups",
    ):
        assert f"- {setting}: " in error
    assert "did you mean m1.medium?" in error
    assert (
        "pod_network: 127.0.0.0/8 overlaps"
        in cloud.create("a", "--pod-network=127.0.0.0/8", status=2).stderr
    )
    assert cloud.census() == before
    assert not cloud.osc.cluster_directory("a").exists()


@pytest.mark.exhaustive_on_lab
def test_lists_in_pages_of_two_are_read_to_their_end(cloud, proxy):
    def two_at_a_time(exchange):
        if "limit=" not in exchange.url:
            exchange.url += ("&" if "?" in exchange.url else "?") + "limit=2"
        return exchange.forward()

    before = cloud.census()
    paged = proxy.on(
        r"GET .*/(servers|detail|ports|floatingips|security-groups)(\?|$)", two_at_a_time, None
    )
    cloud.create("a", "--num-nodes=4", **proxy.env)
    assert cloud.create("a", "--num-nodes=4", "--json", **proxy.env).changed == []
    assert cloud.osc("list", "--json", **proxy.env).json["clusters"][0]["servers"] == 5
    cloud.osc("delete", "a", **proxy.env)
    assert paged.hits
    assert any("marker=" in line for line in proxy.requests)
    assert cloud.census() == before
