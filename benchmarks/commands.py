"""Every command, small and large, in the sandbox that the environment names."""

import json
import os
import subprocess
import sys
from pathlib import Path

from timing import interleaved, show, timed

OPENSTACK = sys.argv[1]
STATE = Path(os.environ["OSC_STATE_DIR"])


def requests_of(command):
    lines = timed(f"{command} --debug").output.splitlines()
    methods = [line.split()[2] for line in lines if " debug: " in line and "/tokens" not in line]
    writes = sum(method in ("POST", "PUT", "PATCH", "DELETE") for method in methods)
    return f"{methods.count('GET')} reads, {writes} writes"


def without_a_cloud():
    nodes = ",".join(f"127.1.{block}.{host}" for block in (1, 2) for host in range(1, 251))
    commands = {
        "openstack --help": f"{OPENSTACK} --help",
        "osc --help": "osc --help",
        "osc validate": "osc validate --config=../examples/osc.yml",
        "osc render, 500 nodes": "osc render --pod-network=10.128.0.0/14 --master=127.1.0.1 "
        f"--nodes={nodes} --output={STATE}/rendered",
    }
    timings = interleaved(*commands.values())
    for label, timing in zip(commands, timings, strict=True):
        show(label, timing, timings[0])


def a_finished_cluster():
    provision = "osc provision --name=bench --ose-version=3.1 --key=sandbox"
    timed(provision)
    hosts = json.loads(subprocess.check_output(["osc", "status", "bench", "--json"]))["hosts"]
    ssh = (
        "ssh -F /dev/null -i $OSC_SANDBOX_KEY -p $OSC_SSH_PORT -o StrictHostKeyChecking=no "
        "-o UserKnownHostsFile=/dev/null root@{public_ip} true"
    )
    by_hand = " && ".join([*(ssh.format(**host) for host in hosts), f"{OPENSTACK} server list"])
    peer, again = interleaved(by_hand, provision)
    show("ssh to 3 hosts, openstack server list", peer)
    show("provision on those 3 hosts", again, peer, requests_of(provision))
    timed("osc delete bench")


def a_life(nodes):
    built = timed(f"osc provision --name=bench --ose-version=3.1 --num-nodes={nodes}")
    show(f"provision, {nodes + 1} hosts", built)
    show("  again", timed("osc provision --name=bench"))
    show("  scale, one more", timed(f"osc scale bench --num-nodes={nodes + 1}"), built)
    show("  scale, one fewer", timed(f"osc scale bench --num-nodes={nodes} --yes"), built)
    for verb in ("status", "verify", "gather", "delete"):
        show(f"  {verb}", timed(f"cd {STATE} && osc {verb} bench"))


def images():
    show("create-base-image", timed("osc create-base-image --ose-version=3.1"))
    show("  promote, with its test", timed("osc manage-image --action=promote"))


def many_servers():
    for nodes in (9, 99):
        provision = f"osc provision --name=bench --no-install --num-nodes={nodes}"
        show(f"provision --no-install, {nodes + 1} hosts", timed(provision))
        show("  delete", timed("osc delete bench"))


def a_busy_project():
    import openstack  # last, since a child starts with the memory of its parent

    glance, made = openstack.connect().image, 0
    for clusters in (1, 50):
        for number in range(made, clusters):
            timed(f"osc provision --name=c{number} --no-install --num-nodes=1 --ttl=1h")
        for number in range(made * 10, clusters * 10):
            name = f"ose3_1-delete-after-01-Jan-{2100 + number}"
            glance.post("/images", json={"name": name}, raise_exc=True)
        made = clusters
        for command in ("list", "reap", "manage-image --action=list"):
            label = f"{command}, {clusters} and {clusters * 10} images"
            show(label, timed(f"osc {command}"), note=requests_of(f"osc {command}"))


without_a_cloud()
a_finished_cluster()
a_life(2)
a_life(19)
a_life(99)
images()
many_servers()
a_busy_project()
