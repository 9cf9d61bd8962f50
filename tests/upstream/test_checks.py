"""Faults that the checks must find, provoked on real pods and in the sandbox alike.

Each test leaves the cluster as it found it. A failure that is final is given an hour's patience,
which would outlast the test if osc did not stop waiting.
"""

import copy
import json
import re
import shlex
import signal
from contextlib import contextmanager

import pytest

from tests.support.cli import eventually, finish, read_until

PATIENT = "--verify-timeout=1h"
NODE2 = "node2.ose.example.com"
REGISTRY_FILES = "find /var/lib/osc-registry -name data -o -name 'osc-s2i-*'"
# A git server that takes connections and never answers. It prints its process ID and its port.
SILENT_SERVER = """
import os, socket, sys, time
server = socket.socket()
server.bind((sys.argv[1], 0))
server.listen(9)
child = os.fork()
if child:
    print("%d %d" % (child, server.getsockname()[1]))
else:
    os.setsid()
    os.closerange(0, 3)
    time.sleep(300)
"""


def get(cluster, what):
    return json.loads(cluster.shell(f"oc get {what} --output=json"))


def names(cluster, what):
    return sorted(item["metadata"]["name"] for item in get(cluster, what)["items"] or ())


def send(cluster, verb, item, status=0):
    command = f"printf %s {shlex.quote(json.dumps(item))} | oc {verb} --filename=-"
    return cluster.shell(command, status)


def fresh(item, **metadata):
    """As it would be sent the first time."""
    kept = {key: copy.deepcopy(item[key]) for key in ("kind", "apiVersion", "spec")}
    return kept | {"metadata": {"name": item["metadata"]["name"], **metadata}}


def brief(cluster):
    """For a failure that is not final. Real pods need that long to get as far as it."""
    return "--verify-timeout=" + ("15s" if cluster.is_real else "0")


def verify(cluster, *flags, failing=()):
    result = cluster.osc("verify", cluster.name, "--json", *flags, status=12 if failing else 0)
    assert result.failed_checks == list(failing), result.output
    return result.json.get("error")


@pytest.mark.parametrize(
    ("table", "network", "target", "verdict"),
    [
        ("nat", "172.30.0.0/16", "RETURN", "so its service proxy is at fault"),
        ("filter", "10.1.0.0/16", "REJECT", "Nor does the registry's pod"),
    ],
)
def test_a_node_that_cannot_reach_services_is_named(cluster, table, network, target, verdict):
    rule = f"OUTPUT -d {network} -j {target}"
    cut, mend = (f"iptables -t {table} {verb} {rule}" for verb in ("-I", "-D"))
    if not cluster.is_real:
        cut, mend = f"echo '-A {rule}' >>/run/iptables", "sed -i '$d' /run/iptables"
    cluster.osc.on_host(cluster.name, "node2", cut)
    try:
        error = verify(cluster, brief(cluster), failing=["services"])
    finally:
        cluster.osc.on_host(cluster.name, "node2", mend)
    assert f"does not answer on {NODE2}\n" in error["message"]
    assert verdict in error["message"]
    assert not [name for name in names(cluster, "services,routes") if name.startswith("osc-")]


def delete_router(cluster):
    """oc leaves failed deployers, and each would fail the next deployment of its name."""
    cluster.shell("oc delete deploymentconfig router")
    for name in names(cluster, "pods"):
        if name.startswith("router-") and name.endswith("-deploy"):
            cluster.shell(f"oc delete pod {name}", status=None)
    eventually(lambda: not [name for name in names(cluster, "pods") if "-deploy" in name], 120)


@contextmanager
def broken_router(cluster, change):
    """Deploy it with a change to its container. Yields a function that takes the cause away."""
    original = get(cluster, "deploymentconfig router")
    broken = fresh(original)
    change(broken["spec"]["template"]["spec"]["containers"][0])

    def mend():
        # With no trigger, so that only osc deploys it again.
        spec = original["spec"] | {"triggers": []}
        send(cluster, "replace", get(cluster, "deploymentconfig router") | {"spec": spec})

    delete_router(cluster)
    try:
        send(cluster, "create", broken)
        eventually(lambda: "router-1" in names(cluster, "replicationcontrollers"))
        yield mend
    finally:
        delete_router(cluster)
        send(cluster, "create", fresh(original))
        verify(cluster, PATIENT)


def lose_image(container):
    container["image"] = container["image"].rpartition(":")[0] + ":missing"


def latest_version(cluster):
    return get(cluster, "deploymentconfig router")["status"]["latestVersion"]


def test_a_missing_image_fails_at_once_and_each_install_deploys_again_once(cluster):
    with broken_router(cluster, lose_image) as mend:
        error = verify(cluster, PATIENT, failing=["router", "route"])
        first_line = error["message"].partition("\n")[0]
        assert ":missing" in first_line
        assert "not found" in first_line
        assert f"`osc install {cluster.name}` deploys it again" in error["remedy"]
        assert latest_version(cluster) == 1

        in_vain = cluster.osc("install", cluster.name, PATIENT, "--json", status=12)
        assert (in_vain.changed, latest_version(cluster)) == (["verify"], 2)
        assert "router-2-" in in_vain.json["error"]["message"]
        mend()
        assert cluster.osc("install", cluster.name, PATIENT, "--json").changed == ["post", "verify"]


def test_a_pod_that_is_ready_for_a_moment_and_then_crashes_fails_with_its_log(cluster):
    def crash(container):
        container["command"] = ["/bin/sh", "-c", "echo cannot read my $((6 * 7)) files; exit 3"]

    with broken_router(cluster, crash):
        message = verify(cluster, PATIENT, failing=["router", "route"])["message"]
    assert "exited with status 3" in message
    assert "cannot read my 42 files" in message


def test_a_failed_deployment_is_mended_by_resuming(cluster):
    def phase():
        notes = get(cluster, "replicationcontroller router-1")["metadata"]["annotations"]
        return notes["openshift.io/deployment.phase"]

    def cancel():
        deployment = get(cluster, "replicationcontroller router-1")
        deployment["metadata"]["annotations"]["openshift.io/deployment.cancelled"] = "true"
        return "has been modified" not in send(cluster, "replace", deployment, status=None)

    with broken_router(cluster, lose_image) as mend:
        eventually(lambda: phase() == "Running", 120)
        eventually(cancel)
        eventually(lambda: phase() == "Failed", 120)
        mend()
        error = verify(cluster, PATIENT, failing=["router", "route"])
        assert "deployment router-1 has failed" in error["message"]
        # As after Ctrl-C during the checks, every phase is recorded as done.
        assert cluster.osc("install", cluster.name, PATIENT, "--json").changed == ["verify"]


def test_post_completes_a_router_and_a_registry_of_which_half_is_there(cluster):
    if cluster.release.installs_hosted:
        pytest.skip("this release's installer makes them")
    (registry,) = [name for name in names(cluster, "pods") if name.startswith("docker-registry-")]
    cluster.shell("oc delete service docker-registry")
    delete_router(cluster)
    error = verify(cluster, PATIENT, failing=["router", "services", "route"])
    assert f"`osc install {cluster.name} --force --actions=post`" in error["remedy"]
    cluster.osc("install", cluster.name, "--force", "--actions=post")
    assert get(cluster, "service docker-registry")["spec"]["clusterIP"] == "172.30.0.5"
    # The registry's new pod is one that knows its service's address.
    eventually(lambda: registry not in names(cluster, "pods"), 120)


def await_no_project(cluster):
    eventually(lambda: not [n for n in names(cluster, "namespaces") if "osc-s2i-" in n], 180)


def test_the_builders_are_pulled_by_tag_and_a_build_leaves_nothing(cluster):
    (ruby,) = [
        stream
        for stream in get(cluster, "imagestreams --namespace=openshift")["items"]
        if stream["metadata"]["name"] == "ruby"
    ]
    version = cluster.release.s2i_builder.partition(":")[2]
    (tag,) = [tag for tag in ruby["status"]["tags"] if tag["tag"] == version]
    image = get(cluster, f"image {tag['items'][0]['image']}")
    assert image["dockerImageMetadata"]["Id"]
    assert ("@" in image["dockerImageReference"]) == cluster.release.docker.reads_schema_2

    images = names(cluster, "images")
    verify(cluster, "--s2i")
    files = cluster.shell(REGISTRY_FILES)  # the builder's layers are there from now on
    verify(cluster, "--s2i")
    assert (names(cluster, "images"), cluster.shell(REGISTRY_FILES)) == (images, files)
    assert "osc-s2i-" not in files
    await_no_project(cluster)


def test_a_failed_build_shows_its_log_which_is_kept(cluster):
    flags = ("--s2i", "--s2i-ref=nope", "--artifacts=kept", PATIENT)
    message = verify(cluster, *flags, failing=["s2i"])["message"]
    assert "the build ended as Failed" in message
    cause = re.compile("pathspec 'nope'|remote ref nope")
    assert cause.search(message)
    log = cluster.osc.cluster_directory(cluster.name) / "logs/s2i-build.log"
    assert str(log) in message
    assert cause.search(log.read_text())
    assert (
        cluster.osc.home / "kept" / cluster.name / "logs/s2i-build.log"
    ).read_text() == log.read_text()
    await_no_project(cluster)


def test_a_build_that_hangs_keeps_its_log_also_when_it_is_interrupted(cluster):
    address = cluster.install.json["hosts"][0]["private_ip"]
    server, port = cluster.shell(shlex.join(["python", "-c", SILENT_SERVER, address])).split()
    rule = f"INPUT -p tcp --dport {port} -j ACCEPT"
    repo = f"http://{address}:{port}/silent.git"
    log = cluster.osc.cluster_directory(cluster.name) / "logs/s2i-build.log"
    log.unlink(missing_ok=True)
    if cluster.is_real:
        cluster.shell(f"iptables -I {rule}")
    try:
        process = cluster.osc.start("verify", cluster.name, "--s2i", f"--s2i-repo={repo}")
        read_until(process, "the build is Running")
        process.send_signal(signal.SIGINT)
        assert finish(process).status == 130
        assert repo in log.read_text()
    finally:
        cluster.shell(f"kill {server}" + (f"; iptables -D {rule}" if cluster.is_real else ""))
    await_no_project(cluster)


def test_a_build_that_no_node_takes_says_so(cluster):
    def set_schedulable(value):
        for node in names(cluster, "nodes"):
            cluster.shell(
                f"{cluster.release.admin_command} manage-node {node} --schedulable={value}"
            )

    set_schedulable("false")
    try:
        message = verify(cluster, "--s2i", brief(cluster), failing=["s2i"])["message"]
    finally:
        set_schedulable("true")
    assert "the build is Pending: sample-1-build is Pending (on no node yet; " in message


def test_a_failed_import_fails_at_once_with_its_cause(cluster):
    router = get(cluster, "deploymentconfig router")["spec"]["template"]["spec"]["containers"][0]
    repository = router["image"].partition("/")[0] + "/openshift3/ose-missing"
    spec = {"dockerImageRepository": repository, "tags": [{"name": "latest"}]}
    if cluster.release.version != "3.0":  # which imports only whole repositories
        origin = {"kind": "DockerImage", "name": f"{repository}:latest"}
        spec = {"tags": [{"name": "latest", "from": origin}]}
    stream = {"kind": "ImageStream", "apiVersion": "v1", "metadata": {"name": "lost"}, "spec": spec}
    send(cluster, "create --namespace=openshift", stream)
    try:
        error = verify(cluster, "--s2i", "--s2i-builder=lost", PATIENT, failing=["s2i"])
    finally:
        cluster.shell("oc delete imagestream lost --namespace=openshift")
    assert "the builder lost:latest could not be imported: " in error["message"]
    assert "ose-missing" in error["message"]
