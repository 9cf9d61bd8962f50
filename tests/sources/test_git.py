"""The probe looks for the installer's pinned ref as a clone would, with the real git."""

import subprocess
import sys

import pytest

from tests.sources.probe import probe
from tests.sources.servers import files_of, serving


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("host")
    (home / "rpm").symlink_to("/bin/true")  # so git counts as installed

    def run(command):
        env = {"PATH": f"{home}:/usr/bin:/bin", "HOME": str(home)}
        result = subprocess.run(["bash", "-c", command], env=env, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    return run


@pytest.fixture(scope="module")
def mirror(run, tmp_path_factory):
    """A repository served as plain files, and its first commit."""
    directory = tmp_path_factory.mktemp("mirror")
    status, pin = run(
        f"""set -e; cd {directory}; git init --quiet --initial-branch=main
        git config user.name a; git config user.email a@example.test
        git commit --quiet --allow-empty -m one; git rev-parse HEAD
        git tag -m note annotated; git tag light; git tag shadowed; git tag other/absent
        git commit --quiet --allow-empty -m two; git tag -m note moved; git branch shadowed
        git update-server-info"""
    )
    assert status == 0, pin
    with serving(files_of(directory)) as port:
        yield f"http://127.0.0.1:{port}/.git", pin.strip()


@pytest.mark.parametrize(
    ("path", "ref", "refusal"),
    [
        ("", "annotated", ""),
        ("", "light", ""),
        ("", "moved", "moved is commit"),
        ("", "shadowed", "shadowed is commit"),
        ("", "absent", "has no tag absent"),
        ("x", "light", "not found"),
    ],
)
def test_the_probe_and_a_clone_agree(run, mirror, tmp_path, path, ref, refusal):
    url, pin = mirror[0] + path, mirror[1]
    checkout = {"url": url, "ref": ref, "commit": pin, "root": str(tmp_path / "clone")}
    said = probe(run, sys.executable, checkout=checkout)
    _, cloned = run(f"cd {tmp_path}; git clone -qb {ref} {url} c && git -C c rev-parse HEAD")
    assert cloned.startswith(f"{pin}\n") == (not refusal)
    if refusal:
        assert (said.startswith("installer_url: "), refusal in said) == (True, True), said
        (tmp_path / "clone").mkdir()  # as on a base image
        said = probe(run, sys.executable, checkout=checkout)
    assert said["changed"] is False
