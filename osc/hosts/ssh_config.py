"""The SSH configuration for a cluster's hosts.

Servers that osc made are reached with the cluster's own key and nothing of the user's. Hosts that
the user brought, and jump hosts, are reached as the user's own `ssh` would reach them.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from osc.model.cluster import Host
from osc.model.concurrency import in_parallel
from osc.model.directory import ClusterDirectory
from osc.model.errors import UsageError
from osc.model.spec import Spec

# In ssh's configuration the first value of an option wins.
UNATTENDED = """\
Host *
  BatchMode yes
  RequestTTY no
  RemoteCommand none
  UpdateHostKeys no
  ServerAliveInterval 15
  ServerAliveCountMax 4
  ConnectTimeout 10
  LogLevel ERROR
"""
_SHARED_CONNECTIONS = """\
  ControlMaster auto
  ControlPath {scratch}/sockets/%C
  ControlPersist 120
"""
_OWN_SERVERS = """\
  User root
  Port {port}
  IdentityFile {key}
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile {known_hosts}
  GlobalKnownHostsFile /dev/null
  StrictHostKeyChecking yes
  HostKeyAlgorithms ecdsa-sha2-nistp256
  CheckHostIP no
"""
_USERS_OWN = """\
  Include {scratch}/user_config
  Include /etc/ssh/ssh_config
Host *
  # RHEL 7.1 and 7.2 sign with RSA keys only in this way.
  PubkeyAcceptedKeyTypes +ssh-rsa
  HostKeyAlgorithms +ssh-rsa
"""


class SshConfig:
    """Files in a scratch directory, whose path needs no quoting. Other paths are linked from it."""

    def __init__(
        self, hosts: Sequence[Host], spec: Spec, directory: ClusterDirectory, scratch: Path
    ) -> None:
        self.path = scratch / "ssh_config"
        self.effective: dict[Host, dict[str, str]] = {}  # what ssh makes of a brought host
        self._spec, self._scratch = spec, scratch
        links = {
            "cluster": directory.path,
            "user_config": Path(os.path.expanduser("~/.ssh/config")),  # noqa: PTH111 (there may be no home)
            "user_key": spec.ssh_key,
        }
        for name, target in links.items():
            if target and target.exists():
                (scratch / name).symlink_to(target)
        self._known_hosts = scratch / "cluster" / directory.known_hosts.name
        shared = UNATTENDED + _SHARED_CONNECTIONS.format(scratch=scratch) + self._jump()
        if spec.master:
            self._write_for_brought_hosts(hosts, shared)
        else:
            # Keys are filed by server ID, because floating IPs pass from one server to the next.
            entries = "".join(
                f"Host {host.name}\n  HostName {self.address(host)}\n"
                f"  HostKeyAlias {host.server_id}\n"
                for host in hosts
            )
            key = scratch / "cluster" / directory.login_key.name
            own = _OWN_SERVERS.format(port=spec.ssh_port, key=key, known_hosts=self._known_hosts)
            self.path.write_text(entries + shared + own)

    def address(self, host: Host) -> str:
        return host.ssh_target or (host.private_ip if self._spec.ssh_jump else host.public_ip)

    def port(self, host: Host) -> str:
        return self.effective.get(host, {}).get("port", str(self._spec.ssh_port))

    def user(self, host: Host) -> str:
        return self.effective.get(host, {}).get("user", "root")

    def is_indirect(self, host: Host) -> bool:
        proxies = {"proxyjump", "proxycommand"} & self.effective.get(host, {}).keys()
        return bool(self._spec.ssh_jump or proxies)

    def _write_for_brought_hosts(self, hosts: Sequence[Host], shared: str) -> None:
        spec, targets = self._spec, [host.ssh_target for host in hosts]
        # Only these hosts: ssh reads the same file for any jump host of the user's own.
        given = f"Host {' '.join(targets)}\n"
        given += f"  User {spec.ssh_user}\n" if spec.ssh_user else ""
        given += f"  Port {spec.ssh_port}\n" if spec.ssh_port != 22 else ""
        found = self._write_with_users_own(self.path, targets, given + shared)
        self.effective = dict(zip(hosts, found, strict=True))

    def _jump(self) -> str:
        if not self._spec.ssh_jump:
            return ""
        path, target = self._scratch / "jump_config", f"ssh://{self._spec.ssh_jump}"
        self._write_with_users_own(path, [target], UNATTENDED + "  ControlPath none\n")
        return f"  ProxyCommand ssh -F {path} -W %h:%p {target}\n"

    def _write_with_users_own(
        self, path: Path, targets: Sequence[str], ours: str
    ) -> list[dict[str, str]]:
        key = f"  IdentityFile {self._scratch}/user_key\n" if self._spec.ssh_key else ""
        text = ours + key + _USERS_OWN.format(scratch=self._scratch)
        path.write_text(text)
        found = in_parallel(lambda target: _effective(path, target), targets)
        checking = ""
        for target, options in zip(targets, found, strict=True):
            # Whatever the user's configuration says, a key that has changed is refused. A new
            # one is noted in the cluster's own file, unless the user allows only known hosts.
            strictness = "yes" if options["stricthostkeychecking"] == "true" else "accept-new"
            checking += (
                f"Host {'*' if target.startswith('ssh://') else target}\n"
                f"  StrictHostKeyChecking {strictness}\n"
                f"  UserKnownHostsFile {self._known_hosts} {options['userknownhostsfile']}\n"
            )
        path.write_text(checking + text)
        return found


def _effective(config: Path, target: str) -> dict[str, str]:
    result = subprocess.run(
        ["ssh", "-G", "-F", config, target],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise UsageError(f"ssh cannot read your ~/.ssh/config: {result.stderr.strip()}")
    return {
        name: value
        for name, _, value in (line.partition(" ") for line in result.stdout.splitlines())
    }
