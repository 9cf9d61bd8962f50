"""Verified host keys, and first contact with a new server.

A server is born with a one-time key from its user-data. Pods can read user-data, so at first
contact the host makes a key of its own. osc may die between any two steps of that change and
still trust the key that the host has.
"""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from osc.hosts.ssh import Ssh, UnreachableError
from osc.model.cluster import Host
from osc.model.concurrency import attempts
from osc.model.directory import ClusterDirectory
from osc.model.errors import SshError
from osc.model.files import write_private

_KEY = "/etc/ssh/ssh_host_ecdsa_key"
_NEXT = "/etc/ssh/osc_next_host_key"
# A shared connection would go on vouching for the old key.
_OWN_CONNECTION = ("-o", "ControlPath=none")

_PREPARE = f"""
set -e
if [ ! -s {_NEXT}.pub ]; then
  rm -f {_NEXT}
  ssh-keygen -q -t ecdsa -b 256 -N '' -C '' -f {_NEXT}
  sync
fi
cat {_NEXT}.pub
"""
# sshd reads its keys anew for each connection. Without the sync, a power cut could bring back a
# key that is no longer trusted.
_SWITCH = f"""
set -e
if [ -f {_NEXT} ]; then mv {_NEXT} {_KEY}; fi
cp {_NEXT}.pub {_KEY}.pub
restorecon {_KEY} {_KEY}.pub
sync
"""


class HostKeys:
    def __init__(self, directory: ClusterDirectory) -> None:
        self._file = directory.known_hosts
        self._lock = threading.Lock()
        self._trusted: dict[str, list[str]] = defaultdict(list)
        for line in self._file.read_text().splitlines() if self._file.exists() else ():
            server_id, _, key = line.partition(" ")
            self._trusted[server_id].append(key)

    def own_keys(self, host: Host) -> list[str]:
        """The host's own key, once it has proved to hold it."""
        keys = self._trusted[host.server_id]
        return [] if host.boot_key in keys else keys

    def trust_boot_keys(self, hosts: Sequence[Host]) -> None:
        new = {
            host.server_id: [host.boot_key] for host in hosts if not self._trusted[host.server_id]
        }
        if new:
            self._trust(new)

    def replace_boot_key(self, ssh: Ssh, host: Host, timeout_s: float) -> None:
        run = partial(_run_once_reachable, ssh, host, timeout_s)
        key = " ".join(run(_PREPARE, *_OWN_CONNECTION).split()[-2:])
        if not key.startswith("ecdsa-sha2-nistp256 "):
            # An image that forbids root logins answers every command with a notice.
            raise SshError(f"{host.hostname} does not let root run commands: it said {key!r}.")
        self._trust({host.server_id: [host.boot_key, key]})
        run(_SWITCH, *_OWN_CONNECTION)
        only_new = ssh.scratch / f"{host.name}.known_hosts"
        only_new.write_text(f"{host.server_id} {key}\n")
        # Later commands share this connection, which outlives a restart of sshd.
        run("true", "-o", f"UserKnownHostsFile={only_new}")
        self._trust({host.server_id: [key]})

    def _trust(self, keys_by_server: dict[str, list[str]]) -> None:
        with self._lock:
            self._trusted |= keys_by_server
            entries = list(self._trusted.items())
            write_private(
                self._file, "".join(f"{id_} {key}\n" for id_, keys in entries for key in keys)
            )


def _run_once_reachable(ssh: Ssh, host: Host, timeout_s: float, script: str, *options: str) -> str:
    """Any refusal means "not yet".

    sshd answers before cloud-init has written the keys, and cloud-init restarts it after that.
    """
    for _ in attempts(timeout_s):
        try:
            return ssh.run(host, script, *options)
        except UnreachableError as error:
            failure = error
    raise UnreachableError(
        f"{failure.cause} (tried for {timeout_s} s)",
        remedy=f"{failure.remedy} The image must run cloud-init.",
    )
