"""The Kubernetes executor, with a real API server, scheduler, kubelet and containerd.

osc has only the rights of container/rbac.yml, and the pods run the image of the Containerfile.
"""

import json
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.conftest import running_sandbox
from tests.support.cli import OSC, ROOT, eventually, finish, read_until
from tests.support.hosts import without_cloud

pytestmark = pytest.mark.real
IMAGE = "localhost/osc:test"
NETWORKS = "k8s.v1.cni.cncf.io/networks"
HOLD_YUM, FREE_YUM = "touch /run/yum.pid", "rm /run/yum.pid"
LONG_NAME = "A_name.that-is-as-long-as-names-may-be-0123456_."


@dataclass
class Kubernetes:
    directory: Path
    enter: tuple

    def kubectl(self, *arguments, stdin=None):
        config = f"--kubeconfig={self.directory}/admin.kubeconfig"
        command = [*self.enter, ROOT / ".cache/kubernetes/bin/kubectl", config, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def items(self, kind):
        return json.loads(self.kubectl("get", kind, "--output=json"))["items"]

    def await_no_jobs(self):
        assert self.items("jobs") == []
        eventually(lambda: not self.items("pods"))


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kubernetes")
    namespaces = ("--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
    with (directory / "serve.log").open("w") as log:
        holder = subprocess.Popen(
            ["unshare", *namespaces, ROOT / "tests/real/kubernetes/serve", directory],
            stdout=log,
            stderr=log,
        )
    try:
        eventually(lambda: (directory / "ready").exists() or holder.poll() is not None, 240)
        assert holder.poll() is None, (directory / "serve.log").read_text()
        yield Kubernetes(directory, ("nsenter", f"--net=/proc/{holder.pid}/ns/net"))
    finally:
        holder.kill()
        holder.wait()


@pytest.fixture(scope="module")
def osc(kubernetes, tmp_path_factory):
    home, program = tmp_path_factory.mktemp("home"), (*kubernetes.enter, str(OSC))
    with running_sandbox(home, with_hosts=True, program=program) as cloud:
        cloud.create(LONG_NAME, "--ose-version=3.1")
        yield cloud.osc.having(
            KUBECONFIG=kubernetes.directory / "osc.kubeconfig",
            OSC_EXECUTOR="kubernetes",
            OSC_EXECUTOR_IMAGE=IMAGE,
            OSC_EXECUTOR_TIMEOUT="1s",
        )


def held_in_prep(osc, *flags, **env):
    osc.on_host(LONG_NAME, "node2", HOLD_YUM)
    process = osc.start("install", LONG_NAME, "--json", *flags, **env)
    read_until(process, "Probe the download sources")
    return process


def test_a_job_is_plain_restricted_and_without_secrets_and_a_signal_removes_it(osc, kubernetes):
    secret = "a-subscription-password"
    attachments = ("--network-attachment=ci/ctlplane", "--network-attachment=storage@eth2")
    process = held_in_prep(osc, *attachments, "--rhsm-username=me", OSC_RHSM_PASSWORD=secret)
    (job,), (pod,) = kubernetes.items("jobs"), kubernetes.items("pods")
    template = job["spec"]["template"]

    for metadata in (job["metadata"], template["metadata"]):
        assert metadata["annotations"][NETWORKS] == "ci/ctlplane,storage@eth2"
    assert re.fullmatch(r"osc-prep-a-name-that-.*-[0-9a-f]{8}-\w{5}", job["metadata"]["name"])
    assert pod["metadata"]["name"].startswith(job["metadata"]["name"] + "-")
    assert len(pod["metadata"]["name"]) <= 63
    log = kubernetes.kubectl("logs", pod["metadata"]["name"])
    assert "Register the host" in log
    assert not re.search(f"{secret}|PRIVATE KEY", json.dumps(job) + log)
    in_pod = ("exec", pod["metadata"]["name"], "--", "sh", "-c")
    assert (
        kubernetes.kubectl(*in_pod, "id -u; grep -c 1000710000 /etc/passwd; :") == "1000710000\n0\n"
    )
    assert kubernetes.kubectl(*in_pod, f"grep -rl {secret} /tmp; :") == ""
    copy = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": template["spec"]}
    strictly = ("create", "--namespace=restricted", "--dry-run=server", "--filename=-")
    kubernetes.kubectl(*strictly, stdin=json.dumps(copy))

    process.terminate()
    assert finish(process, timeout_s=30).status == 143
    kubernetes.await_no_jobs()
    osc = osc.having(OSC_RHSM_PASSWORD=secret)
    process = held_in_prep(osc)
    kubernetes.kubectl("delete", "pods", "--all", "--wait=false")
    assert "Lost the pod" in finish(process).json["error"]["message"]
    kubernetes.await_no_jobs()


def test_a_rerun_removes_the_orphan_and_installs_and_verifies_through_jobs(osc, kubernetes):
    first = held_in_prep(osc, "--rhsm-username=")
    first.kill()
    assert finish(first).status == -signal.SIGKILL
    eventually(lambda: kubernetes.items("pods")[0]["status"]["phase"] != "Running")
    osc.on_host(LONG_NAME, "node2", FREE_YUM)

    result = osc("install", LONG_NAME, "--json")
    assert "removing the Job that an earlier run left" in result.stderr
    assert (result.json["state"], result.changed) == ("ready", ["prep", "dns", "install", "post"])
    kubernetes.await_no_jobs()
    assert "osc-job" not in osc.on_host(LONG_NAME, "node2", "cat .ssh/authorized_keys")

    # A real client takes the kubeconfig as it is.
    file = osc.home / "joe.kubeconfig"
    osc("credentials", LONG_NAME, f"--kubeconfig={file}", "--user=joe")
    assert '"joe"' in kubernetes.kubectl(f"--kubeconfig={file}", "get", "--raw=/oapi/v1/users/~")
    osc("credentials", LONG_NAME, f"--kubeconfig={file}")
    assert "node2" in kubernetes.kubectl(f"--kubeconfig={file}", "get", "--raw=/api/v1/nodes")


def test_a_failed_playbook_reads_the_same_with_either_executor(osc):
    dead = osc.env["OSC_REPOS"].replace("ose-", "gone-")
    endings = []
    for executor in ("local", "kubernetes"):
        result = osc(
            "install", LONG_NAME, "--json", f"--repos={dead}", status=44, OSC_EXECUTOR=executor
        )
        log = (osc.cluster_directory(LONG_NAME) / "logs/prep.log").read_text()
        endings.append((result.json["error"], {*re.findall(r"^TASK \[.*\]", log, re.MULTILINE)}))
    assert endings[0] == endings[1]
    assert "repos: cannot fetch" in endings[0][0]["message"]


@pytest.mark.parametrize(
    ("before", "flag", "after", "reason"),
    [
        (
            "",
            "--executor-image=127.0.0.1:9/osc:1",
            "",
            "(ErrImagePull|ImagePullBackOff): .*127.0.0.1:9",
        ),
        ("", "--executor-image=Not An Image", "", "InvalidImageName"),
        ("", "--network-attachment=broken", "", "FailedCreatePodSandBox: .*network"),
        ("cordon node", "--force", "uncordon node", "Unschedulable: 0/1 nodes are available"),
        (
            "create quota none --hard=pods=0",
            "--force",
            "delete quota none",
            "FailedCreate: .*quota",
        ),
    ],
    ids=["pull", "name", "network", "schedule", "quota"],
)
def test_a_pod_that_cannot_start_fails_with_the_reason(
    osc, kubernetes, before, flag, after, reason
):
    if before:
        kubernetes.kubectl(*before.split())
    try:
        error = osc("install", LONG_NAME, "--force", flag, "--json", status=1).json["error"]
    finally:
        if after:
            kubernetes.kubectl(*after.split())
    assert error["kind"] == "executor"
    assert re.search(reason, error["message"]), error["message"]
    assert kubernetes.items("jobs") == []


def test_missing_rights_are_refused_before_anything_is_made(osc):
    error = osc("provision", "--name=b", "--executor-namespace=default", status=1).stderr
    assert 'cannot create resource "jobs"' in error
    assert (
        "no usable kubeconfig" in osc("provision", "--name=b", status=2, KUBECONFIG="/none").stderr
    )
    assert [cluster["id"] for cluster in osc("list", "--json").json["clusters"]] == [LONG_NAME]


def test_a_job_reaches_hosts_of_the_users_own_without_the_users_key(osc):
    created = osc(
        "provision",
        "--no-install",
        "--name=c",
        "--num-nodes=1",
        "--key=sandbox",
        "--json",
        OSC_REGISTRY_VOLUME_SIZE=0,
    )
    master, node = (f"{host['private_ip']}|{host['public_ip']}" for host in created.json["hosts"])
    result = without_cloud(osc)(
        "install", "--name=own", "-m", master, "-n", node, "-a=prep", "--json"
    )
    assert result.changed == ["prep"]
