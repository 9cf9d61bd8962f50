"""Has nodes fetch an address that only the cluster's own networks lead to."""

import shlex
from collections.abc import Sequence

from osc.hosts.ssh import Ssh, try_each
from osc.model.cluster import Host

_TIMEOUT_S = 5


def ask_nodes(ssh: Ssh, nodes: Sequence[Host], url: str) -> dict[Host, str]:
    """The head of each node's reply, or why there was none."""
    # The request holds no secret, and no certificate names a new service's address.
    command = (
        f"curl --silent --show-error --include --insecure --noproxy '*' --max-time {_TIMEOUT_S} "
        f"{shlex.quote(url)} 2>&1 || true"
    )
    replies = try_each(lambda host: ssh.run(host, command), nodes)
    return {host: str(reply) for host, reply in replies.items()}
