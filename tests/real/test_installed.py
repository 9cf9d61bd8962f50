"""osc as users get it: installed outside the checkout by pip."""

import os
import subprocess
import sys

import pytest

from tests.support.cli import ROOT, Osc

pytestmark = pytest.mark.real


def wheel(directory):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", directory, ROOT], check=True
    )
    return next(directory.glob("*.whl"))


def test_a_wheel_runs_the_demo(tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pins = f"--constraint={ROOT / 'requirements.lock'}"
    subprocess.run(
        [venv / "bin/pip", "install", "-q", "--no-compile", pins, wheel(tmp_path)], check=True
    )
    demo = Osc(tmp_path, program=(str(ROOT / "examples/demo.sh"),))
    said = demo(PATH=f"{venv}/bin:{os.defpath}", OSC_NUM_NODES=1).stdout
    assert "ok  s2i" in said
    assert "Deleted demo: " in said


def test_a_git_url_brings_every_file_that_is_not_python(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
    subprocess.run([*install, f"--target={tmp_path}", f"git+{ROOT.as_uri()}"], check=True)
    listing = ["git", "-C", ROOT, "ls-tree", "-r", "--name-only", "HEAD"]
    tracked = subprocess.check_output([*listing, "osc", "playbooks", "templates"], text=True)
    paths = [path.removeprefix("osc/") for path in tracked.splitlines()]
    assert [path for path in paths if not (tmp_path / "osc" / path).is_file()] == []
