"""prep on hosts that an image, a dead run or a user left in an awkward state."""

import re
import shlex
import subprocess

import pytest

from osc.hosts.diagnosis import last_words
from tests.faults.test_hosts import with_ssh
from tests.support.hosts import boot, without_cloud

SETTINGS = "/etc/sysconfig/docker-storage"
POOL = "dm.thinpooldev=/dev/mapper/vg--docker-docker--pool"
# As every osc has written it, just before it runs the script.
BEGUN = f"""
printf 'LVM2_member vg-docker' >/dev/vdc; mkdir /dev/vg-docker
printf 'VG=vg-docker\\nSETUP_LVM_THIN_POOL=yes\\nSTORAGE_DRIVER=devicemapper\\n' >{SETTINGS}-setup
"""
PLAIN_VOLUME = "echo -wi-a----- >/dev/vg-docker/docker-pool"
LEFT_BEHIND = {
    "master": f"""echo 'DOCKER_STORAGE_OPTIONS="--storage-driver overlay2 "' >{SETTINGS}
        mkdir -p /var/lib/docker/overlay2/layer""",
    "master2": f"{BEGUN}{PLAIN_VOLUME}",
    "master3": f"{BEGUN}echo twi-a-t--- >/dev/vg-docker/docker-pool",
    "node2": f"""{BEGUN}echo twi-a-t--- >/dev/vg-docker/docker-pool
        echo DOCKER_STORAGE_OPTIONS={POOL} >{SETTINGS}""",
}
# cloud-init restarts sshd just after the first login has become possible.
RESTARTING = """case " $* " in *" master "*) echo >>"$0.count"
  case $(wc -l <"$0.count") in 2 | 4) echo 'Connection refused' >&2; exit 255; esac
esac"""
# For a host whose vg-docker has a plain volume of the pool's name. tests/machine runs it too.
CONTRACT = f"""
exec 2>&1
volumes() {{ lvs --noheadings -o lv_name,lv_attr,lv_profile vg-docker; }}
rm -rf {SETTINGS} /var/lib/docker/*
docker-storage-setup 2>&1 | grep 'docker-pool.* already exists'
for name in $(volumes | awk '{{ print $1 }}'); do lvremove --force vg-docker/$name; done
echo 'DOCKER_STORAGE_OPTIONS="--storage-driver overlay2 "' >{SETTINGS}
docker-storage-setup; echo "with another driver: [$(volumes)]"
rm {SETTINGS}; docker-storage-setup; volumes; cat {SETTINGS}
systemctl mask docker; systemctl start docker || echo "not started: $(systemctl is-enabled docker)"
"""


def check_contract(output):
    for pattern in (
        "already exists in [vV]olume group",
        r"with another driver: \[\]",
        r"(?m)^ *docker-pool +twi-a\S+ +\S*extend",
        POOL,
        "not started: masked",
    ):
        assert re.search(pattern, output), output


def test_prep_mends_what_it_finds(sandbox):
    osc = sandbox.osc.having(OSC_API_PORT=6443)
    sandbox.create("a", "--ose-version=3.1", "--num-masters=3", OSC_API_PORT=6443)
    for host, script in LEFT_BEHIND.items():
        osc.on_host("a", host, script)
    with_ssh(osc, RESTARTING)("install", "a", "--actions=prep")

    look = (
        f"cat {SETTINGS} /dev/vg-docker/*; ls /var/lib/docker | grep overlay2;"
        "systemctl is-enabled NetworkManager"
    )
    for host in LEFT_BEHIND:
        settings, pool, network_manager = osc.on_host("a", host, look, status=1).split("\n", 2)
        assert POOL in settings
        assert re.fullmatch(r"twi\S+ \S+extend", pool)
        assert network_manager == "masked\n"
    booleans = [
        osc.on_host("a", host, "getsebool haproxy_connect_any") for host in ("lb", "master")
    ]
    assert [text.split()[-1] for text in booleans] == ["on", "off"]
    check_contract(osc.on_host("a", "node2", f"systemctl stop docker; {PLAIN_VOLUME}\n{CONTRACT}"))


def test_a_users_own_hosts_lose_no_data_and_a_changed_key_is_explained(sandbox):
    osc, master, node = without_cloud(sandbox.osc), boot(sandbox), boot(sandbox)
    hosts = (f"--master={master}", f"--nodes={master},{node}")
    osc("install", "--name=a", *hosts, "--actions=dns", status=44)  # only to pass the pre-flight
    master.run("mkdir -p /var/lib/docker/volumes/precious")
    node.run(f"printf 'LVM2_member vg-docker' >/dev/vdc; mkdir /dev/vg-docker; {PLAIN_VOLUME}")
    error = osc("install", "a", "--actions=prep", status=51).stderr
    assert "Docker holds data in /var/lib/docker" in error
    assert "If it does not, run: lvremove vg-docker/docker-pool" in error
    assert master.run("ls /var/lib/docker/volumes; cat /dev/vdc") == "precious\n"
    assert node.run("cat /dev/vg-docker/docker-pool") == "-wi-a-----\n"

    node.run("cd /etc/ssh; rm ssh_host_ecdsa_key; ssh-keygen -qt ecdsa -N '' -f ssh_host_ecdsa_key")
    error = osc("install", "a", status=22).stderr
    subprocess.run(shlex.split(re.search("ssh-keygen -R .*", error)[0]), check=True)
    osc.on_host("a", "node2", "true")


EXIT = "origin-node.service: main process exited, code=exited, status=255/n/a"
AGAIN = ["origin-node.service holdoff time over, scheduling restart.", "Starting Node..."]
NOISE = [f"I0104 line {number}" for number in range(9)]


@pytest.mark.parametrize(
    ("journal", "shown"),
    [
        (NOISE, NOISE[-6:]),
        ([*NOISE, "F0104 why", EXIT, *AGAIN, *NOISE], [*NOISE[-4:], "F0104 why", EXIT]),
        (["panic: why", *NOISE, EXIT, *AGAIN], ["panic: why", *NOISE[:4], EXIT]),
        (["F0104 mended since", EXIT, *NOISE, "why", EXIT], [*NOISE[-4:], "why", EXIT]),
    ],
)
def test_a_services_last_words_are_those_before_its_last_death(journal, shown):
    assert last_words(journal) == shown
