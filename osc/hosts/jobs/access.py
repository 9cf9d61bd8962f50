"""Lets a pod log in to the hosts with a key that lives for one run. No other key travels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from osc.hosts.executors import Parcel
from osc.hosts.host_keys import HostKeys
from osc.hosts.ssh import Ssh, on_each, try_each
from osc.hosts.ssh_config import UNATTENDED
from osc.model.concurrency import stopping
from osc.model.credentials import new_key_pair
from osc.model.files import write_private

POD_DIRECTORY = Path("/tmp/run")
SSH_CONFIG = "ssh/config"
_KEYS = "~/.ssh/authorized_keys"
_REVOKE = f"[ ! -e {_KEYS} ] || sed -i --follow-symlinks '/ osc-job$/d' {_KEYS}"
_OPTIONS = f"""\
  IdentityFile {POD_DIRECTORY}/ssh/key
  UserKnownHostsFile {POD_DIRECTORY}/ssh/known_hosts
  StrictHostKeyChecking yes
  CheckHostIP no
"""


@contextmanager
def lent_key(parcel: Parcel, ssh: Ssh) -> Iterator[None]:
    """Put an SSH configuration into the parcel, and have the hosts honour it meanwhile."""
    pair, known = new_key_pair(), HostKeys(ssh.directory)
    entries = "".join(
        f"Host {host.ssh_target or host.name}\n"
        # A pod cannot use the user's jump host, so it must be on the hosts' own network.
        f"  HostName {host.private_ip if ssh.config.is_indirect(host) else host.public_ip}\n"
        f"  Port {host.ssh_port if ssh.config.is_indirect(host) else ssh.config.port(host)}\n"
        f"  HostKeyAlias {host.name}\n"
        for host in parcel.hosts
    )
    host_keys = "".join(
        f"{host.name} {key}\n"
        for host in parcel.hosts
        for key in host.host_keys or known.own_keys(host)
    )
    write_private(parcel.directory / SSH_CONFIG, entries + UNATTENDED + _OPTIONS)
    write_private(parcel.directory / "ssh/known_hosts", host_keys)
    write_private(parcel.directory / "ssh/key", pair.private)

    # The user's own last line may lack its end.
    grant = (
        f"umask 077; mkdir -p ~/.ssh && {{ {_REVOKE}; }} && "
        f'{{ [ -z "$(tail -c 1 {_KEYS})" ] || echo; echo {pair.public} osc-job; }} >>{_KEYS}'
    )
    try:
        on_each(lambda host: ssh.run(host, grant, as_root=False), parcel.hosts)
        yield
    finally:
        # After a stop, the private half goes with the pod, and the next run drops the line.
        if not stopping.is_set():
            try_each(lambda host: ssh.run(host, _REVOKE, as_root=False), parcel.hosts)
