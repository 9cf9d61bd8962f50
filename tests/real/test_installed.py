"""osc as users get it: installed outside the checkout by pip, and called by its path."""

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


@pytest.mark.parametrize(
    ("source", "flags"),
    [(wheel, ["--ose-version=3.1"]), (lambda _: f"git+{ROOT.as_uri()}", [])],
    ids=["wheel", "git-url"],
)
def test_it_provisions_a_verified_cluster(tmp_path, source, flags):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pins = f"--constraint={ROOT / 'requirements.lock'}"
    subprocess.run(
        [venv / "bin/pip", "install", "-q", "--no-compile", pins, source(tmp_path)], check=True
    )
    osc = Osc(tmp_path, program=(str(venv / "bin/osc"),))
    try:
        assert (
            osc("sandbox", "exec", "--", "osc", "provision", "--json", *flags).json["state"]
            == "ready"
        )
    finally:
        osc("sandbox", "down")
