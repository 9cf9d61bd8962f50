"""Ways into a cluster: its users' passwords, and a shell on its hosts."""

import shlex
import subprocess
import sys
from collections.abc import Sequence

from osc.hosts.ssh import Ssh
from osc.model.errors import UsageError
from osc.workflows.context import Context


def credentials(context: Context, name: str) -> None:
    directory, state, cluster = context.stored_cluster(name)
    context.report.facts |= {
        "users": {user: account.password for user, account in state.accounts.items()},
        "ca": directory.ca.read_text() if directory.ca.exists() else None,
        "apps_domain": cluster.spec.apps_domain,
    }


def shell(context: Context, name: str, host_name: str, command: Sequence[str]) -> int:
    """Return the exit status of the shell or the command."""
    directory, _, cluster = context.stored_cluster(name)
    hosts = [
        h
        for h in cluster.hosts
        if host_name.lower()
        in (h.name, h.hostname, h.private_ip, h.public_ip, h.ssh_target.lower())
    ]
    if not hosts:
        raise UsageError(
            f"{name} has no host {host_name!r}; it has {', '.join(h.name for h in cluster.hosts)}.",
            remedy=f"Put a command after `--`, as in `osc ssh {name} -- uptime`.",
        )
    terminal = ["-t"] if sys.stdin.isatty() and (sys.stdout.isatty() or not command) else []
    with Ssh(hosts, cluster.spec, directory) as ssh:
        script = " ".join(command)  # as ssh itself joins them
        if ssh.config.user(hosts[0]) != "root":
            words = ["sudo", "-H", "sh", "-c", script] if command else ["sudo", "-i"]
            script = shlex.join(words) if terminal else ssh.as_root(hosts[0], script or "sh")
        argv = ssh.argv(hosts[0], "-o", "ControlPath=none", *terminal)
        return subprocess.call([*argv, "--", script] if script else argv)
