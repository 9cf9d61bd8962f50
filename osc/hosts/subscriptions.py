"""Names the hosts in the subscription portal, and gives back their subscriptions."""

from osc.hosts.ssh import Ssh, try_each
from osc.model.cluster import Host
from osc.model.errors import OscError
from osc.model.spec import Spec

# Only a registration of osc's own: one that came with the image is shared with other servers.
_UNREGISTER = """
[ -e /etc/pki/consumer/cert.pem ] || exit 0
identity=$(LC_ALL=C subscription-manager identity) || exit
if echo "$identity" | grep -qxF 'name: {name}'; then subscription-manager unregister; fi
"""


def system_name(spec: Spec, host: Host) -> str:
    """Its server's name. A host that the user brought keeps whatever name it has."""
    return "" if host.ssh_target else f"{host.name}-{spec.name}"


def release_subscriptions(spec: Spec, ssh: Ssh) -> dict[Host, str]:
    """Return the hosts that could not be unregistered, each with the reason."""
    outcomes = try_each(
        lambda host: ssh.run(host, _UNREGISTER.format(name=system_name(spec, host))), ssh.hosts
    )
    return {host: error.cause for host, error in outcomes.items() if isinstance(error, OscError)}
