"""Asks the hosts why something failed."""

import re
import shlex
from collections.abc import Sequence

from osc.hosts.ssh import Ssh, try_each
from osc.model.cluster import Cluster, Host

_SHOWN_LINES = 6
_READ_LINES = 2000  # a Go program can print that much as it dies
_DIVIDER = "--osc-unit--"
# What systemd says. It began these with capitals after RHEL 7's version.
_EXIT = re.compile(r"\.service: (main|control) process exited", re.IGNORECASE)
_RESTART = re.compile(r"holdoff time over, scheduling restart|Scheduled restart job")
# What OpenShift, Docker, etcd and HAProxy say.
_FATAL = re.compile(r"^(F\d{4} |panic: |fatal error: |\[ALERT\])|level=fatal| C \| ")


def failed_service_journals(cluster: Cluster, ssh: Ssh, hosts: Sequence[Host]) -> list[str]:
    """The last words of each service that was started on these hosts and does not stay up."""
    # One that keeps dying is active for part of the time.
    script = f"""
    for unit in {" ".join(cluster.spec.release.services)}; do
      state=$(systemctl is-active $unit)
      case $state in failed|activating) since= ;; active) since=--since=-2min ;; *) continue ;; esac
      echo "{_DIVIDER} $unit $state"
      journalctl --unit=$unit $since --lines={_READ_LINES} --output=cat --no-pager
    done
    true
    """

    def journal(host: Host) -> str:
        texts = []
        for part in ssh.run(host, script).split(_DIVIDER)[1:]:
            heading, *lines = part.splitlines()
            unit, state = heading.split()
            if any(map(_RESTART.search, lines)):
                texts.append(f"{unit} keeps stopping on {host.hostname}. Its last words were:")
            elif state != "active":
                texts.append(f"{unit} is not running on {host.hostname}. Its journal ends:")
            else:
                continue
            texts += [f"  {line}" for line in last_words(lines)]
        return "\n".join(texts)

    return [text for text in try_each(journal, hosts).values() if isinstance(text, str) and text]


def last_words(journal: Sequence[str]) -> Sequence[str]:
    """The lines round a unit's last death. The journal's very end may be of the next attempt."""
    exits = [number for number, line in enumerate(journal) if _EXIT.search(line)]
    if not exits:
        return journal[-_SHOWN_LINES:]
    start = exits[-2] + 1 if len(exits) > 1 else 0
    attempt = journal[start : exits[-1] + 1]
    for number, line in enumerate(attempt[:-_SHOWN_LINES]):
        if _FATAL.search(line):  # and a stack dump follows
            return [*attempt[number : number + _SHOWN_LINES - 1], attempt[-1]]
    return attempt[-_SHOWN_LINES:]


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
