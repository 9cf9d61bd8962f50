import base64
import json
import shutil
import subprocess

import pytest

from tests.real.guests import CACHE

pytestmark = pytest.mark.real


def test_cloud_init_accepts_the_user_data(sandbox_cloud, proxy, tmp_path):
    def keep(exchange):
        user_data = base64.b64decode(json.loads(exchange.body)["server"]["user_data"])
        (tmp_path / "good").write_bytes(user_data)
        (tmp_path / "bad").write_bytes(
            user_data.replace(b"disable_root: false", b"disable_root: []")
        )
        return exchange.forward()

    def accepts(name):
        command = [
            "/usr/bin/python3",
            CACHE / "cloud-init/usr/bin/cloud-init",
            "schema",
            "-c",
            tmp_path / name,
        ]
        env = {"PYTHONPATH": CACHE / "cloud-init/usr/lib/python3/dist-packages"}
        return subprocess.run([shutil.which("unshare"), "--net", *command], env=env).returncode == 0

    proxy.on("POST .*/servers$", keep)
    sandbox_cloud.create("a", **proxy.env)
    assert (accepts("good"), accepts("bad")) == (True, False)
