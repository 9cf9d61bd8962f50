"""prep and dns on two real guests. Each fixture builds on the one before; see README.md."""

import re
from types import SimpleNamespace

import pytest

from osc.hosts.diagnosis import failed_service_journals
from osc.hosts.ssh import Ssh
from osc.model.directory import ClusterDirectory
from osc.model.given import Given
from osc.model.settings import resolve
from tests.faults.test_prep import CONTRACT, check_contract
from tests.machine import cloud, scripts
from tests.machine.story import HOSTS, POOL, REGISTRY, Story
from tests.machine.switch import OUTSIDE_ADDRESS

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("machine")]
SCRIPTS = [
    pytest.param(scripts.STAND_INS, id="stand-ins"),
    pytest.param(scripts.OF_RHEL_7_2, id="rhel-7.2", marks=pytest.mark.upstream),
    pytest.param(scripts.OF_RHEL_7_9, id="rhel-7.9", marks=pytest.mark.upstream),
]
PREP_AGAIN = ("install", "a", "--actions=prep", "--force")


@pytest.fixture(scope="module", params=SCRIPTS)
def story(request, tmp_path_factory):
    with cloud.running_cloud(tmp_path_factory.mktemp("machine"), request.param.lay) as running:
        running.create("a", "--ose-version=3.1")
        yield Story(running.osc, request.param.deaths)


@pytest.fixture(scope="module")
def installed(story):
    """3.1 on new servers, where each run but the last dies somewhere in Docker's storage."""
    command = ("install", "a", "--actions=prep,dns")
    deaths = [story.run(*command, status=51) for _ in story.deaths["master"]]
    hosts = dict(zip(HOSTS, story.run(*command).json["hosts"], strict=True))
    story.on_hosts(master=f"echo layer >{REGISTRY}/image")
    return SimpleNamespace(deaths=deaths, hosts=hosts, facts=story.facts())


@pytest.fixture(scope="module")
def rebooted(story, installed):
    story.reboot()
    facts = story.facts()
    story.run(*PREP_AGAIN)
    return SimpleNamespace(facts=facts, log=story.prep_log("a"))


@pytest.fixture(scope="module")
def troubled(story, rebooted):
    """A prep after the mishaps that a host in use can have."""
    # As an older osc left a master: Cockpit brought NetworkManager back, and a reboot started it.
    cockpit = """
        systemctl unmask NetworkManager; systemctl enable --now NetworkManager; nm-online -q -t 300
        until cmp -s /run/{,NetworkManager/}dhclient-eth0.pid; do sleep 1; done
        rm /etc/sysconfig/network-scripts/ifcfg-eth0; sysctl -q net.ipv4.ip_forward=1"""
    # Docker is using the pool, whose settings are lost.
    lost_settings = """
        install -D /dev/null /var/lib/docker/devicemapper/metadata/base
        rm /etc/sysconfig/docker-storage"""
    # What mkfs.xfs leaves if it dies after its first write.
    half_formatted = f"""
        umount {REGISTRY}
        xfs_db -x -c 'sb 0' -c 'write -d inprogress 1' $(blkid -L osc-registry)"""
    users_volume = f"""
        lvremove --force {POOL}; lvcreate -y -L 400M -n docker-pool vg-docker
        mkfs.xfs /dev/{POOL}"""
    story.on_hosts(
        master=f"set -e{cockpit}{lost_settings}{half_formatted}", node2=f"set -e{users_volume}"
    )
    error = story.run(*PREP_AGAIN, status=51).json["error"]["message"]
    return SimpleNamespace(error=error, facts=story.facts())


@pytest.fixture(scope="module")
def brought(story, installed, troubled):
    """3.2, which needs NetworkManager, on the same guests as hosts of the user's own."""
    master, dns = (f"{h['private_ip']}|{h['public_ip']}" for h in installed.hosts.values())
    key = story.osc.cluster_directory("a") / "id_ecdsa"
    settings = (f"--master={master}", f"--nodes={master}", f"--name-server={dns}", "-v=3.2")
    access = ("--ssh-user=root", f"--ssh-key={key}")
    held = "printf '[main]\\ndns = none\\n' >/etc/NetworkManager/conf.d/99-cloud-init.conf"
    # EL7's ifup leaves an interface to NetworkManager, by a plugin that Debian's lacks.
    story.on_hosts(**dict.fromkeys(HOSTS, f"{held}; systemctl disable network"))
    story.run("install", "--name=b", *settings, *access, "--actions=prep,dns")
    story.reboot()
    facts = story.facts()
    installers = "printf '[main]\\ndns=none\\n' >/etc/NetworkManager/conf.d/99-origin.conf"
    story.on_hosts(master=installers)
    story.run("install", "b", *access, "--actions=prep", "--force")
    return SimpleNamespace(facts=facts, log=story.prep_log("b"))


@pytest.fixture(params=["installed", "rebooted", "brought"])
def facts(request, story):
    """What the hosts said: at first, after a reboot, and after one with NetworkManager."""
    return request.getfixturevalue(request.param).facts


def stored(story):
    directory = ClusterDirectory(story.osc.cluster_directory("a").parents[1], "a")
    state = directory.require()
    return directory, state.cluster(resolve(Given(), state.settings))


def test_each_death_in_dockers_storage_is_mended_by_the_next_run(installed):
    for death in installed.deaths:
        message = death.json["error"]["message"]
        assert all(f"{host}.ose.example.com" in message for host in HOSTS)
        assert "already exists" not in message
    assert [installed.facts[host]["cues"] for host in HOSTS] == ["", ""]


def test_the_hosts_keep_their_names_and_their_own_keys(story, facts):
    directory, cluster = stored(story)
    for host in cluster.hosts:
        own = facts[host.name]
        # Under 3.2 the second guest is the name server alone.
        assert own["hostname"] in (host.hostname, "dns.ose.example.com")
        key = " ".join(own["host_key"].split()[:2])
        assert f"{host.server_id} {key}\n" in directory.known_hosts.read_text()
        assert key not in host.boot_key


def test_names_resolve_through_bind_which_forwards_the_rest(installed, facts):
    master, name_server = (installed.hosts[host]["private_ip"] for host in HOSTS)
    for host in HOSTS:
        assert re.findall(r"nameserver (\S+)", facts[host]["resolver"]) == [name_server]
        assert "search ose.example.com" in facts[host]["resolver"]
        assert facts[host]["answers"].split() == [master, OUTSIDE_ADDRESS]


def test_the_firewall_lets_in_only_what_is_needed(story, facts):
    ssh = ("tcp", story.osc.env["OSC_SSH_PORT"])
    wanted = {"master": [ssh], "node2": [ssh, ("tcp", "53"), ("udp", "53")]}
    for host in HOSTS:
        accepted, reject, _ = facts[host]["rules"].partition("-j REJECT")
        assert reject
        ports = re.findall(r"-m (\w+) --dport (\d+) -j ACCEPT", accepted)
        assert sorted(ports) == sorted([("tcp", "22"), *wanted[host]])


def test_docker_has_a_pool_on_its_volume_that_is_watched_and_grows(story, facts):
    own = facts["master"]
    assert re.fullmatch(r"docker-pool +twi-a\S+ +monitored +\S*extend", own["volumes"])
    assert "dm.thinpooldev=/dev/mapper/vg--docker-docker--pool" in own["docker_settings"]
    assert own["pool_disk"] == stored(story)[1].master.volume_id[:20]
    assert "from-the-image" not in own["docker_files"]


def test_the_registry_is_on_its_volume(story, facts):
    serial = stored(story)[1].master.registry_volume_id[:20]
    assert facts["master"]["registry_disk"].split() == [serial, "xfs"]


def test_a_reboot_loses_no_data_and_the_next_prep_changes_nothing(installed, rebooted):
    assert rebooted.facts["master"]["registry_files"].split() == [".osc", "image"]
    for host in HOSTS:
        for name in ("hostname", "volumes", "pool_id"):
            assert rebooted.facts[host][name] == installed.facts[host][name] != ""
    assert re.findall(r"changed=(\d+)", rebooted.log) == ["0", "0"], rebooted.log


@pytest.mark.parametrize("moment", ["installed", "rebooted", "troubled"])
def test_before_3_2_the_network_service_alone_keeps_the_lease(request, story, moment):
    for own in request.getfixturevalue(moment).facts.values():
        assert own["network_manager"].split() == ["inactive", "masked"]
        (client,) = own["dhcp_clients"].splitlines()
        assert "-pf /var/run/dhclient-eth0.pid" in client


def test_taking_the_network_back_from_network_manager_leaves_forwarding_on(troubled):
    assert troubled.facts["master"]["forwarding"] == "1"


def test_a_pool_in_use_is_kept_when_its_settings_are_lost(installed, troubled):
    own = troubled.facts["master"]
    assert own["pool_id"] == installed.facts["master"]["pool_id"]
    assert own["docker_files"] == "/var/lib/docker/devicemapper/metadata/base"
    assert "dm.thinpooldev" in own["docker_settings"]


def test_a_half_formatted_registry_volume_is_formatted_again(troubled):
    assert troubled.facts["master"]["registry_disk"].endswith("xfs")
    assert troubled.facts["master"]["registry_files"] == ".osc"


def test_a_volume_with_the_pools_name_and_a_filesystem_is_left_alone(troubled):
    assert troubled.error.startswith("On node2.ose.example.com, ")
    assert f"{POOL} is not a thin pool, and may hold data" in troubled.error
    assert troubled.facts["node2"]["volumes"].startswith("docker-pool -wi-a")


def test_from_3_2_network_manager_has_the_network_and_a_later_prep_leaves_it(brought):
    for own in brought.facts.values():
        assert own["network_manager"].split() == ["active", "enabled"]
        (client,) = own["dhcp_clients"].splitlines()
        assert "nm-dhcp-helper" in client
    assert [brought.facts[host]["hostname"].partition(".")[0] for host in HOSTS] == [
        "master",
        "dns",
    ]
    assert re.findall(r"changed=(\d+)", brought.log) == ["0", "0"], brought.log


def test_a_service_that_keeps_dying_is_shown_by_its_fatal_line(story, brought):
    attempt = "[ -e /run/died ] && { seq 20; exec sleep infinity; }; touch /run/died"
    death = "echo F0104 no such bridge; seq -f goroutine-%%g 30; sleep 1; exit 255"
    unit = f"[Service]\nRestart=always\nExecStart=/bin/sh -c '{attempt}; {death}'"
    story.on_hosts(
        master=f"""echo "{unit}" >/run/systemd/system/etcd.service; systemctl start etcd
        until journalctl -u etcd -o cat | grep -qx 20; do sleep 1; done"""
    )
    directory, cluster = stored(story)
    with Ssh([cluster.master], cluster.spec, directory) as ssh:
        (text,) = failed_service_journals(cluster, ssh, [cluster.master])
    heading, fatal, *_, exit_line = text.splitlines()
    assert heading.startswith("etcd keeps stopping on master.ose.example.com")
    assert (fatal, "status=255" in exit_line) == ("  F0104 no such bridge", True)


def test_the_real_commands_keep_the_stand_ins_contract(story, brought):
    check_contract(story.on_hosts(node2=CONTRACT)["node2"])


def test_network_manager_is_brought_back_if_nothing_else_would_keep_the_lease(story, brought):
    file = "/etc/sysconfig/network-scripts/ifcfg-eth0"
    story.on_hosts(
        master=f"sed -i s/^ONBOOT=yes/ONBOOT=no/ {file}", node2=f"echo DEVICE=eth9 >{file}"
    )
    error = story.run(*PREP_AGAIN, status=44).json["error"]["message"]
    assert error.startswith("On node2.ose.example.com, ")
    assert "did not bring up eth0" in error
    states = [own["network_manager"].split() for own in story.facts("network_manager").values()]
    assert states == [["inactive", "masked"], ["active", "enabled"]]
    assert "ONBOOT=yes" in story.on_hosts(master=f"cat {file}")["master"]
