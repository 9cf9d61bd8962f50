"""Gives back the hosts' subscriptions."""

from collections.abc import Sequence

from osc.hosts.ssh import Ssh, try_each
from osc.model.cluster import Host
from osc.model.errors import OscError

_UNREGISTER = "[ ! -e /etc/pki/consumer/cert.pem ] || subscription-manager unregister"


def release_subscriptions(ssh: Ssh, hosts: Sequence[Host]) -> dict[Host, str]:
    """Return the hosts that could not be unregistered, each with the reason."""
    outcomes = try_each(lambda host: ssh.run(host, _UNREGISTER), hosts)
    return {host: error.cause for host, error in outcomes.items() if isinstance(error, OscError)}
