"""Distinctive secrets go in. Every command runs, to success and to failure, and none comes out."""

import base64
import json
import os
import re
import stat
import threading
from pathlib import Path

from tests.support.cli import command_lines

CONFIG = """
ose_version: 3.11
num_nodes: 1
repos: []
rhsm_username: me
rhsm_password: 'Z_q_1 subscription "#\\ é'
registry_username: robot
registry_password: 'Z_q_2|registry#é'
users: {joe: 'Z_q_3 user "''#\\ é', alice: null}
identity_providers:
  - {name: local, kind: HTPasswdPasswordIdentityProvider}
  - {name: corp, kind: LDAPPasswordIdentityProvider, bindPassword: 'Z_q_4 ldap ''#\\ é'}
vars: {openshift_cloudprovider_openstack_password: 'Z_q_5 variable ''#\\ é'}
"""
# Those that osc never learns, and those that it makes.
UNTOLD = ("a-rehearsal-session-secret", "a-rehearsal-pod-secret", "PRIVATE KEY", "$2y$")


def texts_under(directory, *, only_public=False):
    for folder, folders, files in os.walk(directory):
        if only_public:
            folders[:] = [
                name for name in folders if Path(folder, name).lstat().st_mode & stat.S_IXOTH
            ]
        for path in (Path(folder, name) for name in files):
            mode = path.lstat().st_mode
            if stat.S_ISREG(mode) and (mode & stat.S_IROTH or not only_public):
                yield f"{path}: {path.read_text(errors='replace')}"


def test_no_planted_secret_is_found(sandbox, proxy, record_property):
    home, done, seen = sandbox.osc.home, threading.Event(), []
    (home / "osc.yml").touch(0o600)
    (home / "osc.yml").write_text(CONFIG)
    osc = sandbox.osc.having(OSC_REPOS="", ARTIFACTS=home / "artifacts", **proxy.env)
    clouds = json.loads(Path(osc.env["OS_CLIENT_CONFIG_FILE"]).read_text())
    secrets = [
        *(f"Z_q_{number}" for number in range(1, 6)),
        clouds["clouds"]["sandbox"]["auth"]["password"],
    ]

    def note_request(exchange):
        if "auth/tokens" not in exchange.url:
            secrets.extend(v for k, v in exchange.headers.items() if k.lower() == "x-auth-token")
            body = json.loads(exchange.body or "{}")
            # User-data holds a one-time host key, by design, and must hold nothing else.
            user_data = (
                base64.b64decode(body["server"].pop("user_data")).decode()
                if "server" in body
                else ""
            )
            seen.extend([json.dumps(body), user_data.replace("PRIVATE KEY", "")])
        return exchange.forward()

    def watch():
        lines = set()
        while not done.wait(0.05):
            lines.update(line for line in command_lines() if re.search(r"Z_q_\d", line))
        seen.extend(lines)

    def run(*arguments, status=0, **env):
        seen.append(osc(*arguments, "--debug", status=status, **env).output)

    proxy.on("", note_request, None)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    config, wrong = "--config=osc.yml", {"OSC_RHSM_PASSWORD": "wrong Z_q_1"}
    run("validate", config)
    run("validate", config, "--num-nodes=0", status=2)
    run("create-base-image", config, status=44, **wrong)
    run("create-base-image", config)
    run("manage-image", config, "--action=promote", "--skip-test")
    run("manage-image", config, "--action=promote", "--image-name=none", status=61)
    run("provision", config, "--name=a", status=44, **wrong)
    run("provision", config, "--name=a", "--json")
    secrets.append(osc("credentials", "a", "--json").json["users"]["alice"])
    run("credentials", "a", "--kubeconfig=kubeconfig", "--user=joe")
    secrets.append(re.search(r"token: (\S+)", (home / "kubeconfig").read_text())[1])
    run("export", "a", "--output=a.osc")
    run("import", "a.osc", "--state-dir=other")
    run("import", "osc.yml", status=2)
    run("scale", "a", "--num-nodes=2", status=2)
    run("extend", "a", "--ttl=1h")
    run("verify", "a")
    osc.on_host("a", "node2", "systemctl stop atomic-openshift-node")
    run("verify", "a", "--verify-timeout=0", "--json", status=12)
    for command in (("status", "a", config), ("gather", "a"), ("list",), ("reap",)):
        run(*command)
    state = osc.cluster_directory("a")
    sandbox_data = state.parents[2]
    seen += [*texts_under(state / "logs"), *texts_under(sandbox_data / "images")]
    for host in (sandbox_data / "hosts").iterdir():
        # The stand-in installer keeps its own files' modes no better than this.
        seen += [
            t
            for t in texts_under(host, only_public=True)
            if "/etc/origin/" not in t.partition(":")[0]
        ]
    assert "Z_q_1" not in "".join(texts_under(state)), "the subscription's password is never stored"
    run("delete", "a")
    done.set()
    watcher.join()
    seen += [*texts_under(home / "artifacts"), *texts_under(home, only_public=True)]

    assert any("/master/master-config.yaml: " in text and "bindPassword" in text for text in seen)
    found = [
        (secret, text[:200]) for secret in {*secrets, *UNTOLD} for text in seen if secret in text
    ]
    record_property("secrets planted", len({*secrets, *UNTOLD}))
    record_property("secrets found", len(found))
    assert found == []
