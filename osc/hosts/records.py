"""Each host's own record of the phases that it has been through.

A record holds a digest of each of the phase's inputs. It is erased before the phase starts and
written after it succeeds.
"""

from collections.abc import Iterable, Mapping

from osc.hosts.ssh import Ssh
from osc.model.cluster import Host

Digests = Mapping[str, str]
_DIRECTORY = "/var/lib/osc/phases"


def read(ssh: Ssh, host: Host) -> dict[str, Digests]:
    lines = ssh.run(host, f"cat {_DIRECTORY}/* 2>/dev/null || true").splitlines()
    return {
        words[0]: dict(word.split("=", 1) for word in words[1:] if "=" in word)
        for line in lines
        if (words := line.split())
    }


def erase(ssh: Ssh, host: Host, phases: Iterable[str]) -> None:
    ssh.run(host, "rm -f " + " ".join(f"{_DIRECTORY}/{phase}" for phase in phases))


def write(ssh: Ssh, host: Host, phase: str, digests: Digests) -> None:
    line = " ".join([phase, *(f"{name}={digest}" for name, digest in digests.items())])
    # Or a power cut could keep the record, and lose the files that it stands for.
    ssh.run(host, f"sync && mkdir -p {_DIRECTORY} && echo '{line}' >{_DIRECTORY}/{phase}")
