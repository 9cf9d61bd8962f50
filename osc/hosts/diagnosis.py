"""Asks the hosts why something failed."""

import re
import shlex
from collections.abc import Sequence

from osc.hosts.ssh import Ssh, try_each
from osc.model.cluster import Cluster, Host

_JOURNAL_LINES = 6


def failed_service_journals(cluster: Cluster, ssh: Ssh, hosts: Sequence[Host]) -> list[str]:
    """The last words of each service that was started on these hosts and is not running."""
    release = cluster.spec.release

    def journal(host: Host) -> str:
        script = f"""
        for unit in {" ".join(release.services)}; do
          case $(systemctl is-active $unit) in failed|activating)
            echo "$unit is not running on {host.hostname}. Its journal ends:"
            journalctl --unit=$unit --lines={_JOURNAL_LINES} --output=cat --no-pager | sed 's/^/  /'
          esac
        done
        """
        return ssh.run(host, script).rstrip()

    return [text for text in try_each(journal, hosts).values() if isinstance(text, str) and text]


def misplaced_users(cluster: Cluster, ssh: Ssh) -> list[str]:
    """Whether the master reads its users from another file than the one that osc writes."""
    release = cluster.spec.release
    command = f"cat {shlex.quote(release.master_dir)}/master-config.yaml"
    config = try_each(lambda host: ssh.run(host, command), [cluster.master])[cluster.master]
    files = re.findall(r"^\s+file: *[\"']?([^\"'\s]+)", str(config), re.MULTILINE)
    if files and release.htpasswd_file not in files:
        return [
            f"The master reads its users from {', '.join(files)}, but on {release.version} they "
            f"are in {release.htpasswd_file}: the inventory named the wrong file."
        ]
    return []
