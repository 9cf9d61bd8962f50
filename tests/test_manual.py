"""Every command in the manual runs as it is written, or is listed here with the reason why not."""

import json
import os
import re
import shutil

import pytest

from tests.support.cli import OSC, ROOT, Osc
from tests.support.hosts import boot

NOT_RUN = {
    "make demo": "tests/real/test_installed.py runs its script",
    "make test": "it is this very run",
    "pipx install": "tests/real/test_installed.py installs the package with pip",
    "osc sandbox exec -- examples/ci.sh": "tests/test_ci.py runs it",
    "podman ": "tests/real/test_kubernetes.py builds the image, and has no registry",
    "kubectl apply": "tests/real/test_kubernetes.py applies that file",
    "osc provision --executor=kubernetes": "tests/real/test_kubernetes.py runs the executor",
    "export OSC_TEST_": "the upstream tier needs sources that CI has not",
    "make test-upstream": "the same",
}
# In this order they tell one story, of the cluster team-a.
OF_TEAM_A = ("README.md", "docs/images.md", "docs/ci.md", "docs/clusters.md")
ALONE = ("first-cluster", "own-hosts", "releases", "sandbox", "settings")


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return [line for line in "".join(blocks).splitlines() if not line.startswith(tuple(NOT_RUN))]


def follow(osc, *pages, instead=(), **env):
    """Type the pages' commands into one shell, with a reader's own values for the examples'."""
    lines = [line for page in pages for line in commands_of(page)]
    script = "".join(f"{{ {line}\n}} || exit\n" for line in lines)
    for example, own in dict(instead).items():
        assert example in script
        script = script.replace(example, own)
    shell = Osc(osc.home, osc.env | {"PATH": f"{OSC.parent}:{os.defpath}"}, ("bash", "-xc"))
    return shell(script, **env).stdout


@pytest.fixture
def newcomer(sandbox):
    """A shell that does not point at the sandbox yet."""
    return Osc(sandbox.osc.home)


def test_no_page_is_left_out():
    pages = ["README.md", *(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
    assert set(filter(commands_of, pages)) == {*OF_TEAM_A, *(f"docs/{name}.md" for name in ALONE)}


def test_a_cluster_from_its_image_to_its_end(sandbox):
    (sandbox.osc.home / "openrc.sh").write_text("export OS_CLOUD=sandbox\n")
    before = sandbox.census()
    own = {
        "mykey": "sandbox",
        "=NAME": "=ose3_1-base",
        "--num-nodes=5": "--num-nodes=3",
        "=promote": "=promote --skip-test",  # examples/base-images.sh has its test, which is slow
    }
    said = follow(sandbox.osc, *OF_TEAM_A, instead=own, OSC_RHSM_PASSWORD="a-password")
    assert said.count("Promoted ose-test-img-3_1-") == 2
    assert "joe.kubeconfig now logs in to team-a as joe." in said
    assert "node4.ose.example.com" in said
    assert "Deleted team-a: " in said
    assert sandbox.census() == before


def test_a_first_cluster(newcomer):
    said = follow(newcomer, "docs/first-cluster.md", instead={"osc sandbox down": "true"})
    assert "Environment ID: first" in said
    assert "node3.ose.example.com" in said
    assert "Deleted first: " in said


def test_own_hosts(sandbox):
    own = {"10.0.0.5|192.0.2.5": str(boot(sandbox)), "10.0.0.6|192.0.2.6": str(boot(sandbox))}
    key = sandbox.osc.env["OSC_SANDBOX_KEY"]
    said = follow(sandbox.osc, "docs/own-hosts.md", instead=own, OSC_SSH_KEY=key)
    assert re.search("ok +login", said)


def test_releases(sandbox):
    env = {"TOKEN": "X_q7#token", "OSC_NUM_NODES": 1}
    said = follow(sandbox.osc, "docs/releases.md", **env)
    assert len(re.findall("ok +login", said)) == 2


def test_the_sandbox(offline):
    try:
        said = follow(offline, "docs/sandbox.md", OSC_NUM_NODES=1)
        assert re.search("ok +login", said)
    finally:
        assert "No sandbox was running" in offline("sandbox", "down").stderr


def test_settings(offline):
    shutil.copy(ROOT / "examples/osc.yml", offline.home)
    said = follow(offline, "docs/settings.md", instead={'osc)"': 'osc)" && complete -p osc'})
    assert "# osc.yml, line " in said
    assert said.endswith("_osc_completion osc\n")
    assert "num_nodes" in json.loads((offline.home / "osc.schema.json").read_text())["properties"]
