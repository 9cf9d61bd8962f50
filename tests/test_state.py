"""What an existing cluster keeps, what it refuses, and life without its directory."""

import json
import shutil
import stat

import pytest

from tests.conftest import running_sandbox


@pytest.fixture
def cloud(sandbox_cloud):
    return sandbox_cloud


def test_a_dry_run_lists_the_work_and_does_none(cloud, proxy):
    result = cloud.osc("provision", "--name=a", "--dry-run", "--json", **proxy.env).json
    servers = [change["name"] for change in result["changes"] if change["kind"] == "server"]
    assert servers == ["master-a", "node2-a", "node3-a"]
    assert result["phases"] == ["prep", "dns", "install", "post"]
    assert not cloud.osc.cluster_directory("a").parent.exists()
    cloud.create("a")
    planned = cloud.osc("delete", "a", "--dry-run", **proxy.env).stdout
    assert ["server", "master-a"] in [line.split() for line in planned.splitlines()]
    assert proxy.writes == []
    assert cloud.osc.cluster_directory("a").exists()


def test_the_original_command_lines_work(cloud):
    result = cloud.osc("provision", "--no-install", "--num-nodes=2", "-k=sandbox", "-v=3.1")
    name = result.stdout.rpartition("Environment ID: ")[2].strip()
    assert len(name) == len("testenv-") + 8
    assert f"Cluster {name}" in result.stderr.splitlines()[0]
    assert f"To go on: osc install {name}" in result.stdout
    server = cloud.server(f"master-{name}")
    assert server.key_name == "sandbox"
    assert server.image.id == next(cloud.sdk.image.images(name="ose3_1-base")).id


def test_a_change_that_cannot_be_applied_is_refused_with_both_values(cloud, proxy):
    cloud.create("a", "--ose-version=3.1")
    result = cloud.create("a", "--ose-version=3.0", "--domain=x.test", status=2, **proxy.env)
    assert "ose_version: cannot change from 3.1 to 3.0" in result.stderr
    assert "domain: cannot change from ose.example.com to x.test" in result.stderr
    assert proxy.writes == []
    assert cloud.create("a", "--json").json["ose_version"] == "3.1"


def test_no_package_source_is_refused_before_anything_is_made(cloud, proxy):
    assert "no package source" in cloud.osc("provision", "--repos=", status=2, **proxy.env).stderr
    error = cloud.osc("provision", "--rhsm-username=me", status=2, **proxy.env).stderr
    assert "Set OSC_RHSM_PASSWORD" in error
    assert proxy.writes == []


def test_a_missing_or_ambiguous_base_image_says_what_to_do(cloud):
    glance = cloud.sdk.image
    twin = glance.post("/images", json={"name": "ose3_1-base"}).json()
    original = next(image for image in glance.images(name="ose3_1-base") if image.id != twin["id"])
    error = cloud.osc("provision", "-v=3.1", status=61).stderr
    assert twin["id"] in error
    assert original.id in error
    cloud.create("a", f"--image={original.id}")
    assert "is queued, not active" in cloud.create("b", f"--image={twin['id']}", status=2).stderr
    glance.delete_image(next(glance.images(name="ose3_0-base")))
    error = cloud.osc("provision", status=61).stderr
    assert "no base image ose3_0-base" in error
    assert "this project has rhel-7" in error
    assert "osc create-base-image --ose-version=3.0" in error


def test_the_directory_is_private_and_can_be_moved(cloud):
    cloud.create("a")
    directory = cloud.osc.cluster_directory("a")
    assert not [
        p for p in (directory, *directory.rglob("*")) if stat.S_IMODE(p.stat().st_mode) & 0o077
    ]
    users = cloud.osc("credentials", "a", "--json").json["users"]
    moved = cloud.osc.home / "moved"
    shutil.move(cloud.osc.env["OSC_STATE_DIR"], moved)
    assert "no keys or passwords" in cloud.osc("credentials", "a", status=2).stderr
    assert "another state directory" in cloud.create("a", status=2).stderr
    assert cloud.osc("status", "a", "--json").json["state"] == "created"
    assert cloud.create("a", "--json", f"--state-dir={moved}").changed == []
    assert cloud.osc("credentials", "a", "--json", f"--state-dir={moved}").json["users"] == users


def test_a_damaged_state_stops_provision_but_not_delete(cloud):
    before = cloud.census()
    cloud.create("a")
    file = cloud.osc.cluster_directory("a") / "state.json"
    whole = file.read_text()
    file.write_text(json.dumps(json.loads(whole) | {"format": 99}))
    assert "A newer osc" in cloud.create("a", status=2).stderr
    file.write_text(whole[:100])
    assert "is damaged" in cloud.create("a", status=2).stderr
    cloud.osc("delete", "a")
    assert cloud.census() == before
    assert [path for path in file.parents[1].rglob("*") if path.is_file()] == []


def test_a_cluster_of_another_project_is_refused(cloud, tmp_path_factory):
    cloud.create("a")
    with running_sandbox(tmp_path_factory.mktemp("other"), with_hosts=False) as other:
        osc = other.osc.having(OSC_STATE_DIR=cloud.osc.env["OSC_STATE_DIR"])
        for command in (("delete", "a"), ("status", "a"), ("install", "a")):
            assert "but the credentials are for" in osc(*command, status=2).stderr
    assert cloud.osc.cluster_directory("a").exists()
