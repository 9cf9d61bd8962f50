import json
import subprocess

import pytest

from tests.test_render import render

pytestmark = pytest.mark.real


def test_apaches_htpasswd_accepts_each_password_and_no_other(offline):
    (offline.home / "osc.yml").write_text("users: {joe: , alice: pässwörd#1}")
    generated = json.loads(render(offline, "--config=osc.yml")["passwords.json"])

    def accepts(user, password):
        command = ["htpasswd", "-vi", offline.home / "out/htpasswd", user]
        return subprocess.run(command, input=password, text=True).returncode == 0

    assert accepts("joe", generated["joe"])
    assert accepts("alice", "pässwörd#1")
    assert not accepts("alice", generated["joe"])
