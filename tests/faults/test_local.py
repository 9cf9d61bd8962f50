"""Trouble on the machine that osc runs on, and disks that fill."""

import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tests.conftest import running_sandbox
from tests.support.cli import OSC


@contextmanager
def small_disk(path, size):
    """Yield the words that run a command where the path is a small disk, and its outside path."""
    path.mkdir(parents=True)
    script = f"mount -t tmpfs -o size={size} none {path} && echo && exec sleep infinity"
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            if not holder.stdout.readline():
                pytest.skip("needs user namespaces")
            enter = (
                "nsenter",
                f"--target={holder.pid}",
                "--user",
                "--mount",
                "--preserve-credentials",
            )
            yield enter, Path(f"/proc/{holder.pid}/root{path}")
        finally:
            holder.kill()


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


@pytest.mark.parametrize("trouble", ["full", "read-only"])
def test_a_bad_state_directory_stops_provision_before_it_makes_anything_but_not_delete(
    sandbox_cloud, trouble
):
    state, before = sandbox_cloud.osc.home / "small", sandbox_cloud.census()
    with small_disk(state, "1m") as (enter, outside):
        osc = replace(sandbox_cloud.osc.having(OSC_STATE_DIR=state), program=(*enter, str(OSC)))
        cloud = replace(sandbox_cloud, osc=osc)
        cloud.create("a")
        made, users = sandbox_cloud.census(), osc("credentials", "a", "--json").json["users"]
        if trouble == "full":
            fill(outside)
        else:
            subprocess.run([*enter, "mount", "-o", "remount,bind,ro", state], check=True)
        for name in "ab":
            result = cloud.create(name, "--users=sam", status=None)
            assert result.status in (1, 2)
            assert (
                "No space left" if trouble == "full" else "Read-only file system"
            ) in result.stderr
        assert sandbox_cloud.census() == made
        assert osc("credentials", "a", "--json").json["users"] == users
        osc("delete", "a")
    assert sandbox_cloud.census() == before


@pytest.mark.exhaustive
def test_a_full_disk_on_the_hosts_is_named_and_a_rerun_finishes(tmp_path):
    with (
        small_disk(tmp_path / ".local/state/osc", "30m") as (enter, outside),
        running_sandbox(tmp_path, with_hosts=True, program=(*enter, str(OSC))) as cloud,
    ):
        osc = cloud.osc.having(OSC_STATE_DIR=tmp_path / "state")
        osc("provision", "--name=a", "--num-nodes=1", "--no-install")
        osc("install", "a", "--actions=dns", status=None)  # so that the hosts are up
        fill(outside)
        error = osc("install", "a", "--actions=prep", status=44).stderr
        assert "node2.ose.example.com" in error
        assert "No space left on device" in error
        (outside / "filler").unlink()
        assert osc("install", "a", "--actions=prep", "--json").changed == ["prep"]


def test_no_home_the_c_locale_and_closed_or_full_streams(sandbox_cloud):
    def shell(script):
        env = sandbox_cloud.osc.environment(LC_ALL="C", OSC_USERS="joe:pässword")
        del env["HOME"], env["LANG"]
        command = ["bash", "-o", "pipefail", "-c", script.replace("osc ", f"{OSC} ")]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    create = "osc provision --no-install --name=a"
    assert shell(f"{create} 2>&1 | true").returncode == 0
    assert shell(f"{create} <&- >&- 2>&-").returncode == 0
    assert "pässword" in shell("osc credentials a").stdout
    full = shell("osc list >/dev/full")
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert "Cannot write to standard output" in full.stderr


def test_lost_keys_are_never_made_anew_and_never_stop_a_delete(sandbox_cloud):
    before = sandbox_cloud.census()
    sandbox_cloud.create("a")
    (sandbox_cloud.osc.cluster_directory("a") / "id_ecdsa").unlink()
    assert "id_ecdsa is gone" in sandbox_cloud.create("a", "--num-nodes=2", status=2).stderr
    sandbox_cloud.osc("delete", "a")
    assert sandbox_cloud.census() == before


def test_a_broken_clouds_file_is_named_without_its_contents(offline):
    (offline.home / "clouds.yaml").write_text("clouds:\n  a:\n    password: hunter2: x\n")
    result = offline("list", "--os-cloud=a", "--debug", status=2)
    assert "clouds.yaml, line 3, is not valid YAML" in result.stderr
    assert "hunter2" not in result.output
