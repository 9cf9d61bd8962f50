"""`create-base-image`, and the test that `promote` puts a candidate through."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import proxy as faults
from tests.support.cli import OSC, ROOT, finish, read_until
from tests.test_subscriptions import files_holding, subscribed


def states(osc):
    images = osc("manage-image", "--action=list", "--json").json["images"]
    return {image["id"]: (image["state"], image["test"]) for image in images}


def test_the_originals_whole_procedure_leaves_only_the_images(sandbox):
    before = sandbox.census()
    env = sandbox.osc.environment(PATH=f"{OSC.parent}:{os.defpath}")
    result = subprocess.run(
        [ROOT / "examples/base-images.sh"], env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("ok  s2i") == 2
    assert sandbox.census() == before
    changed = [state for state in states(sandbox.osc).values() if state != ("current", None)]
    assert sorted(changed, key=str) == 2 * [("current", "passed")] + 2 * [("retired", None)]
    assert [path.name for path in sandbox.osc.cluster_directory("").iterdir()] == [".locks"]


@pytest.mark.exhaustive
def test_an_image_holds_the_downloads_and_nothing_of_its_builder(sandbox, proxy):
    osc = sandbox.osc
    subscription = {"OSC_RHSM_USERNAME": "me", "OSC_RHSM_PASSWORD": "s3cret-word", "OSC_REPOS": ""}
    flags = ("-k=sandbox", "--version=3.0", f"--http-proxy={proxy.env['http_proxy']}")
    output = osc("create-base-image", *flags, ARTIFACTS="out", **subscription).stdout
    name = re.search(
        r"Successfully built images:\n- (ose-test-img-3_0-\d{4}-\d\d-\w{3}-\d{4})\n$", output
    )[1]
    (image,) = [image for image in sandbox.images().values() if image["name"] == name]
    assert (image["visibility"], "osc" in image, subscribed(osc)) == ("private", False, [])
    assert re.fullmatch(
        r"image=\S+ release=3.0 source=\S+ user=\w+ osc=\S+ digest=\w+ at=\S+ builder=\w+",
        image["osc_build"],
    )
    assert {"docker-1.8.2", "kernel-3.10.0.327", "openshift-3.0.2"} <= set(
        image["osc_packages"].split()
    )

    log = (osc.home / "out").glob("**/image.log")
    tasks = re.findall(r"TASK \[(.*)\]", next(log).read_text())
    order = ["updates : Update all packages", "packages : Install packages"]
    assert [task for task in tasks if task in order][:2] == order  # Docker comes last

    disk = osc.cluster_directory("").parents[1] / "images" / image["id"]
    for secret in ("s3cret-word", "PRIVATE KEY", "ecdsa-sha2", "#cloud-config"):
        assert files_holding(secret, disk) == []
    assert not (disk / "etc/pki/consumer/cert.pem").exists()
    assert (disk / "etc/rhsm/rhsm.conf").read_text() == "proxy_hostname = \nproxy_port = \n"
    assert [
        f for f in (disk / "etc/machine-id", *(disk / "var/log").rglob("*.log")) if f.read_text()
    ] == []

    # Its installer is baked in, so a dead source for that does not matter.
    dead = osc.env["OSC_INSTALLER_URL"].replace("openshift-ansible", "gone")
    progress = osc(
        "provision", "--name=a", "--num-nodes=1", f"--image={name}", f"--installer-url={dead}"
    ).stderr
    assert not re.search("Install packages|Fetch ", progress)
    downloads = osc.on_host("a", "master", "cat /var/log/yum.log").replace("Installed:", "").split()
    assert downloads == ["openshift-master-3.0.2", "etcd-2.1.1", "openshift-node-3.0.2"]
    assert "ose-haproxy-router:v3.0.2" in osc.on_host("a", "master", "docker images")
    identities = {osc.on_host("a", host, "cat /etc/machine-id") for host in ("master", "node2")}
    assert len(identities) == 2
    assert (
        "is for release 3.0, not 3.1"
        in osc("provision", "-v=3.1", f"--image={name}", status=2).stderr
    )


@pytest.mark.exhaustive
def test_a_failed_or_stopped_build_leaves_no_builder_and_no_image(sandbox, proxy):
    osc, before = sandbox.osc, (sandbox.census(), sandbox.images())
    error = osc("create-base-image", "-v=3.1", f"--repos={osc.env['OSC_REPOS']}x", status=44).stderr
    assert Path(re.search(r"The whole log is (.*)", error)[1]).exists()
    assert (sandbox.census(), sandbox.images()) == before

    proxy.on(r"GET .*/images/[\w-]+$", faults.edit_reply('"active"', '"saving"'), None)
    for stop in (
        signal.SIGINT,
        signal.SIGALRM,
        signal.SIGKILL,
    ):  # the second is what --timeout sends
        process = osc.start("create-base-image", **proxy.env)
        read_until(process, "the image is saving")
        process.send_signal(stop)
        assert finish(process).status == {signal.SIGINT: 130, signal.SIGALRM: 124}.get(stop, -stop)
        if stop == signal.SIGKILL:
            assert "candidate" not in osc("manage-image", "--action=list").stdout
            (left,) = osc("list", "--json").json["clusters"]
            assert left["purpose"] == "builder"
            osc("delete", left["id"], OSC_STATE_DIR=osc.home / "elsewhere")
        assert (sandbox.census(), sandbox.images()) == before


@pytest.mark.exhaustive
def test_a_token_that_expires_before_the_snapshot_is_renewed(sandbox, proxy):
    proxy.on("POST .*/action", faults.answer(401))
    assert (
        sandbox.osc("create-base-image", "--json", **proxy.env).json["image"]["ose_version"]
        == "3.0"
    )
    assert len([line for line in proxy.requests if "auth/tokens" in line]) == 2


def test_the_newest_stock_image_is_the_source_unless_there_are_two(sandbox_cloud):
    osc = sandbox_cloud.osc
    for name in ("rhel-guest-image-7.1-20150224", "rhel-server-7.9-update-12"):
        sandbox_cloud.new_image(name)
    assert "Building from rhel-server-7.9" in osc("create-base-image", "--dry-run").stderr
    sandbox_cloud.new_image("rhel-7.9")
    assert (
        "source_image: of this project's images, several"
        in osc("create-base-image", status=2).stderr
    )
    assert "not a known release" in osc("create-base-image", "-v=3.9", status=2).stderr


@pytest.mark.exhaustive
def test_promote_picks_the_newest_candidate_and_tests_it_once(sandbox, proxy):
    osc, before = sandbox.osc, sandbox.census()
    assert "no candidate" in osc("manage-image", "--action=promote", status=61).stderr
    older, newer, other = (
        osc("create-base-image", f"-v={version}", "--json").json["image"]
        for version in ("3.1", "3.1", "3.0")
    )
    assert older["name"] != newer["name"]
    error = osc("manage-image", "--action=promote", status=2).stderr
    assert [image["id"] in error for image in (older, newer, other)] == [False, True, True]
    promote = ("manage-image", "--action=promote", "-v=3.1")
    assert (
        "is for release 3.0, not 3.1"
        in osc(*promote, f"--image-name={other['name']}", status=61).stderr
    )

    failed = osc(*promote, f"--repos={osc.env['OSC_REPOS']}x", status=44)
    assert "was not promoted, because its test failed" in failed.stderr
    assert (states(osc)[newer["id"]], sandbox.census()) == (("candidate", "failed"), before)

    assert "publicize_image" in osc(*promote, "--visibility=public", status=61).stderr
    assert states(osc)[newer["id"]] == ("candidate", "passed")
    result = osc(*promote, "--json", **proxy.env)
    assert newer["id"] in result.stderr
    assert not [line for line in proxy.writes if "/images/" not in line]
    assert (states(osc)[newer["id"]], sandbox.census()) == (("current", "passed"), before)

    # A snapshot of a cluster's server inherits every property, and is still no candidate.
    osc("provision", "--no-install", "--name=a", "-v=3.1")
    by_hand = sandbox.sdk.compute.create_server_image(sandbox.server("master-a"), "by-hand")
    assert "osc_promotion" in sandbox.images()[by_hand.id]
    assert by_hand.id not in states(osc)
    assert "is already the current image" in osc(*promote).stdout
