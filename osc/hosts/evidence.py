"""What a host can tell of itself and of OpenShift, less the secrets in it."""

import json
import shlex
from typing import Any

import yaml

from osc.hosts.installer import LOG
from osc.hosts.ssh import Ssh
from osc.hosts.transcript import without_dumps
from osc.model.cluster import Cluster, Host, Role
from osc.model.randomness import random_text
from osc.model.redaction import MASK, masked

_PATIENCE_S = 30
_COMMAND_S = 15
_JOURNAL_LINES = 20_000
_SYSTEM = (
    "cat /etc/redhat-release /etc/resolv.conf /etc/sysconfig/docker-storage; uname -a; date; "
    "uptime; free -m; df -h; ip -o -4 address show; docker info"
)


def host_evidence(cluster: Cluster, ssh: Ssh, host: Host) -> dict[str, str]:
    """Texts by file name, over one connection. The commands run side by side, each with a limit."""
    commands, divider = _commands(cluster, host), f"--{random_text(24)}--"
    script = "dir=$(mktemp -d) || exit\n"
    for name, command in commands.items():
        script += (
            f"(timeout {_COMMAND_S} sh -c {shlex.quote(command)}; "
            f"[ $? != 124 ] || echo 'No answer in {_COMMAND_S} s.') >$dir/{name} 2>&1 &\n"
        )
    script += f"wait; for name in {' '.join(commands)}; do echo {divider}; cat $dir/$name; done\n"
    texts = ssh.run(host, script + "rm -r $dir", timeout_s=_PATIENCE_S).split(f"{divider}\n")[1:]
    pairs = zip(commands, texts, strict=False)
    return {name: _cleaned(name, text) for name, text in pairs if text.strip()}


def _commands(cluster: Cluster, host: Host) -> dict[str, str]:
    release = cluster.spec.release
    # Not the whole journal, where the installer's modules log their arguments.
    units = ("cloud-init", "cloud-final", "sshd", "named", *release.services)
    commands = {
        "system.txt": _SYSTEM,
        "packages.txt": "rpm --query --all | sort",
        **{
            f"journal-{unit}.log": f"journalctl --unit={unit} --lines={_JOURNAL_LINES} --no-pager"
            for unit in units
        },
        "node-config.yaml": f"cat {release.config_dir}/node/node-config.yaml 2>/dev/null",
        "master-config.yaml": f"cat {release.master_dir}/master-config.yaml 2>/dev/null",
    }
    for command in release.master_logs if Role.ETCD in host.roles else ():
        commands[f"master-{command.split()[-1]}.log"] = f"{command} 2>&1 | tail -n {_JOURNAL_LINES}"
    if host == cluster.master:
        # By address, since the name server may be what has failed.
        server = f"--server=https://{host.private_ip}:{cluster.spec.api_port}"
        get = f"oc --config={release.master_dir}/admin.kubeconfig {server} get --output=json"
        commands |= {
            "installer.log": f"cat {LOG} 2>/dev/null",
            "nodes.json": f"{get} nodes",
            "pods.json": f"{get} pods --all-namespaces",
            "events.json": f"{get} events --all-namespaces",
        }
    return commands


def _cleaned(name: str, text: str) -> str:
    if name.endswith(".yaml"):
        try:
            return yaml.safe_dump(masked(yaml.safe_load(text)), sort_keys=False)
        except yaml.YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            return f"Left out: it is not valid YAML at line {line}, so its secrets cannot be found."
    if name.endswith(".json") and "{" in text:
        try:
            return json.dumps(json.loads(text[text.index("{") :], object_hook=_bare), indent=2)
        except ValueError:
            return "Left out: the answer was not whole, so its secrets cannot be found."
    return without_dumps(text) if name == "installer.log" else text


def _bare(fields: dict[str, Any]) -> dict[str, Any]:
    """Pods keep keys and passwords in their environment, and annotations repeat that."""
    for variable in fields.get("env") or ():
        variable |= {"value": MASK} if "value" in variable else {}
    annotations = fields.get("annotations") or {}
    annotations |= {name: MASK for name, text in annotations.items() if text.startswith("{")}
    return fields
