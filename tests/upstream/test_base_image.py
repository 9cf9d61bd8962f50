"""A base image, and a cluster with three masters from it."""

import subprocess
import sys

import pytest

from osc.model.releases import RELEASES
from tests.upstream.conftest import PATIENCE, REAL, Cluster, require
from tests.upstream.workloads import Project

pytestmark = [*REAL]
STOP = """
import openstack, sys
compute = openstack.connect().compute
server = compute.find_server(sys.argv[1])
compute.stop_server(server)
compute.wait_for_server(server, status="SHUTOFF")
"""


@pytest.mark.parametrize(("name", "masters"), [("3.1", 3), ("okd-3.11", 1)])
def test_a_cluster_from_a_base_image_outlives_a_master(site, name, masters):
    platform, release = require(name), RELEASES[name]
    picked = release.flags.split()
    site("create-base-image", *picked, f"--source-image={platform.stock_image}")
    site("manage-image", "--action=promote", *picked, "--skip-test")
    flags = ("--name=real-baked", *picked, "--num-nodes=1", f"--num-masters={masters}", "--json")
    try:
        cluster = Cluster(site, site("provision", *flags), release, is_real=True)
        assert site("verify", cluster.name, "--s2i", "--json").failed_checks == []
        pulls = cluster.shell("journalctl --unit=docker --output=cat | grep images/create || true")
        assert "deployer" not in pulls
        if masters > 1:
            outlive_a_master(cluster)
    finally:
        site("delete", "real-baked")


def outlive_a_master(cluster):
    osc = cluster.osc
    stop = [*osc.program[:-1], sys.executable, "-c", STOP, f"master2-{cluster.name}"]
    subprocess.run(stop, env=osc.environment(), check=True)
    with Project(cluster, "with-two") as project:
        project.run_pods(2)
        project.await_pods(2)
    result = osc("verify", cluster.name, "--verify-timeout=30s", "--json", status=12)
    assert "masters" in result.failed_checks
    assert set(result.failed_checks) <= {"masters", "nodes"}
    assert "master2.ose.example.com" in result.json["error"]["message"]
    assert osc("provision", f"--name={cluster.name}", PATIENCE, "--json").json["state"] == "ready"
