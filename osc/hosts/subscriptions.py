"""Names the hosts in the subscription portal, and gives back their subscriptions."""

import shlex

from osc.hosts.ssh import Ssh, try_each
from osc.model.cluster import Host
from osc.model.errors import OscError
from osc.model.spec import Spec

# Only a registration of osc's own: one that came with the image is shared with other servers.
# RHEL 7.1 and 7.2 print "name: ID, NAME".
_UNREGISTER = """
[ -e /etc/pki/consumer/cert.pem ] || exit 0
identity=$(LC_ALL=C subscription-manager identity) || exit
name=$(echo "$identity" | sed -nE 's/^name: (.*, )?//p')
if [ "$name" ] && [ "$name" = {name} ]; then subscription-manager unregister; fi
"""


def system_name(spec: Spec, host: Host) -> str:
    """Its server's name. A host that the user brought keeps whatever name it has."""
    return "" if host.ssh_target else f"{host.name}-{spec.name}"


def unregistering(name: str) -> str:
    """A script that ends the host's registration, if it has this name."""
    return _UNREGISTER.format(name=shlex.quote(name))


def release_subscriptions(spec: Spec, ssh: Ssh) -> dict[Host, str]:
    """Return the hosts that could not be unregistered, each with the reason."""
    outcomes = try_each(
        lambda host: ssh.run(host, unregistering(system_name(spec, host))), ssh.hosts
    )
    return {host: error.cause for host, error in outcomes.items() if isinstance(error, OscError)}
