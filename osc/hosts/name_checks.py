"""Checks, from the hosts, the records that the user's own DNS must serve."""

from osc.hosts.ssh import Ssh, on_each
from osc.model.cluster import Cluster, Host, Role
from osc.model.errors import DnsError, OscError

_ANY_ROUTE = "osc-check"
_LOOK_UP = 'echo "$name $(getent ahostsv4 $name | head -n 1)"'


def missing_records(cluster: Cluster, ssh: Ssh) -> list[OscError]:
    """The master must know every host; each host must know itself, the master and the routes."""
    wildcard = f"{_ANY_ROUTE}.{cluster.spec.apps_domain}"

    def wrong_on(host: Host) -> list[tuple[str, str, str]]:
        known = (
            cluster.hosts
            if host == cluster.master
            else (host, cluster.api_host, *cluster.having(Role.ETCD))
        )
        wanted = {other.hostname: [other.private_ip] for other in known}
        wanted[wildcard] = [cluster.infra.private_ip, cluster.infra.public_ip]
        script = f"for name in {' '.join(wanted)}; do {_LOOK_UP}; done"
        answers = {
            words[0]: words[1:2]
            for words in map(str.split, ssh.run(host, script).splitlines())
            if words
        }
        return [
            (name, addresses[0], "".join(answers.get(name, ())))
            for name, addresses in wanted.items()
            if "".join(answers.get(name, ())) not in addresses
        ]

    askers: dict[tuple[str, str, str], list[str]] = {}
    for host, faults in on_each(wrong_on, cluster.hosts).items():
        for fault in faults:
            askers.setdefault(fault, []).append(host.name)
    return [
        DnsError(
            f"{name.replace(_ANY_ROUTE, '*', 1)} must resolve to {address}; "
            f"on {', '.join(hosts)} it {f'gives {found}' if found else 'does not resolve'}.",
            remedy="Add those records to the DNS that the hosts use, or leave out --dns=external.",
        )
        for (name, address, found), hosts in askers.items()
    ]
