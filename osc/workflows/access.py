"""Ways into a cluster: its users' passwords, a kubeconfig, and a shell on its hosts."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from osc.hosts.ssh import Ssh
from osc.model import kubeconfig
from osc.model.errors import CheckError, UsageError
from osc.model.secret_files import place_for_secret, write_secret
from osc.openshift.api import Api
from osc.openshift.errors import FailedError, NotYetError
from osc.openshift.logins import logs_in
from osc.workflows.context import Context


def credentials(context: Context, name: str) -> None:
    directory, state, cluster = context.stored_cluster(name)
    context.report.facts |= {
        "users": {user: account.password for user, account in state.accounts.items()},
        "ca": directory.ca.read_text() if directory.ca.exists() else None,
        "apps_domain": cluster.spec.apps_domain,
    }


def write_kubeconfig(context: Context, name: str, path: Path, user: str | None) -> None:
    """For the administrator, by certificate; or for a user, by a new token."""
    directory, state, cluster = context.stored_cluster(name)
    if not directory.ca.exists():
        raise UsageError(
            f"OpenShift is not installed on {name}.", remedy=f"Run `osc install {name}`."
        )
    if user is None:
        user, proof = "system:admin", kubeconfig.as_admin(directory.admin_certificate.read_text())
    elif user not in state.accounts:
        known = ", ".join(list(state.accounts)[:10]) or "none with a password that osc knows"
        raise UsageError(f"--user: {name} has no user {user!r}; it has {known}.")
    else:
        with Ssh(cluster.hosts, cluster.spec, directory) as ssh:
            api = Api(cluster, directory.ca, directory.admin_certificate, ssh.endpoint)
            try:
                proof = {"token": logs_in(api, user, state.accounts[user].password)}
            except (NotYetError, FailedError) as error:
                raise CheckError(
                    f"Could not log in: {error}", remedy=f"Run `osc verify {name}`."
                ) from error
    path = place_for_secret("--kubeconfig", path)
    write_secret(path, kubeconfig.with_login(path, cluster, directory.ca.read_text(), user, proof))
    context.report.facts |= {"kubeconfig": str(path), "user": user}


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
