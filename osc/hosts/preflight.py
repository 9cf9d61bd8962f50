"""Looks at hosts that the user brought, all at once, and says all that is wrong with them."""

import shlex
import socket
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from osc.hosts.name_checks import missing_records
from osc.hosts.ssh import Ssh, try_each
from osc.model import rules
from osc.model.cluster import DEFAULT_MTU, Cluster, Host, Role
from osc.model.errors import DnsError, OscError, SshError, StorageError, UsageError
from osc.model.files import PLAYBOOKS
from osc.model.releases import RELEASES, Release
from osc.model.spec import Spec
from osc.model.values import is_address

_LEAST_MEMORY_GB = 2
_USABLE_MB_PER_GB = 850  # the kernel keeps the rest, and `free` does not count it
MOST_CLOCK_SKEW_S = 30
_PATIENCE_S = 600  # yum may have to fetch every repo's metadata
_SYSTEMS = ("rhel", "centos")


@dataclass(frozen=True)
class _Facts:
    lines: dict[str, list[str]]
    clock_offset_s: float  # from this machine's

    def one(self, name: str) -> str:
        return next(iter(self.lines[name]), "")

    @property
    def disks(self) -> dict[str, str]:
        return {
            disk: state for disk, _, state in (line.partition(" ") for line in self.lines["disk"])
        }


def preflight(spec: Spec, ssh: Ssh, *, force: bool) -> tuple[Cluster, list[OscError]]:
    """The cluster with what was learnt of its hosts, and every problem. Changes nothing."""
    outcomes = try_each(lambda host: _gather(spec, ssh, host), ssh.hosts)
    problems = [outcome for outcome in outcomes.values() if isinstance(outcome, OscError)]
    found = {host: facts for host, facts in outcomes.items() if isinstance(facts, _Facts)}
    reference = next(iter(found), None)
    for host, facts in found.items():
        assert reference
        faults = [
            *_fitness(spec.release, facts, force),
            *_memory(spec.release, host, facts),
            *_addressing(spec.release, host, facts),
            *(_storage(spec, facts) if host.runs_node else ()),
            *_clock(facts, found[reference], reference),
        ]
        problems += [
            type(fault)(f"{host.ssh_target}: {fault.cause}", remedy=fault.remedy)
            for fault in faults
        ]

    hosts = tuple(
        _completed(spec, ssh, host, found[host]) if host in found else host for host in ssh.hosts
    )
    mtus = [int(facts.one("mtu")) for facts in found.values() if facts.one("mtu").isdecimal()]
    cluster = Cluster(spec, hosts, min(mtus, default=DEFAULT_MTU))
    addresses = [host.private_ip for host in hosts if is_address(host.private_ip)]
    problems += [
        UsageError(f"{key}: {text}.") for key, text in rules.host_addresses(spec, addresses)
    ]
    if spec.dns == "external" and len(found) == len(addresses) == len(hosts):
        problems += missing_records(cluster, ssh)
    return cluster, problems


def _gather(spec: Spec, ssh: Ssh, host: Host) -> _Facts:
    inputs = {
        "private": host.private_ip,
        # With no source given, the host's own repos must do.
        "needed_package": "" if spec.repos or spec.subscribes else spec.release.service_prefix,
        "docker_disk": spec.docker_disk or "",
        "platform_packages": " ".join({release.service_prefix for release in RELEASES.values()}),
        "master_configs": f"{spec.release.master_dir}/master-config.yaml",
    }
    script = "".join(f"{name}={shlex.quote(value)}\n" for name, value in inputs.items())
    lines = defaultdict(list)
    # sudo forgets this variable, so it is read as the user.
    lines["port"] = ssh.run(host, 'echo "$SSH_CONNECTION"', as_root=False).split()[-1:]
    output = ssh.run(host, script + (PLAYBOOKS / "preflight.sh").read_text(), timeout_s=_PATIENCE_S)
    for line in output.splitlines():
        name, _, value = line.partition(" ")
        lines[name].append(value.strip())
    if not lines["time"]:  # a cloud image answers root's every command with a notice
        raise SshError(
            f"{ssh.describe(host)} runs no commands for {ssh.config.user(host)}: {output.strip()}",
            remedy="Name another user with --ssh-user.",
        )
    return _Facts(lines, int(lines["time"][-1]) - time.time())


def _completed(spec: Spec, ssh: Ssh, host: Host, facts: _Facts) -> Host:
    private_ip = facts.one("address") or host.private_ip
    try:
        public_ip = socket.gethostbyname(ssh.config.effective[host]["hostname"])
    except OSError:  # a name that only the jump host knows
        public_ip = private_ip
    return replace(
        host,
        private_ip=private_ip,
        public_ip=host.public_ip if is_address(host.public_ip) else public_ip,
        ssh_user=ssh.config.user(host),
        ssh_port=int(facts.one("port") or ssh.config.port(host)),
        docker_disk=spec.docker_disk or next(iter(_blank_disks(facts)), ""),
        host_keys=tuple(key for key in facts.lines["host_key"] if key),
    )


def _fitness(release: Release, facts: _Facts, force: bool) -> Iterator[OscError]:
    system, _, version = facts.one("system").partition(" ")
    major, _, minor = version.partition(".")
    least_major, _, least_minor = release.os_version.partition(".")
    # CentOS names no minor version here.
    if (
        system not in _SYSTEMS
        or major != least_major
        or int(minor or least_minor) < int(least_minor)
    ):
        yield UsageError(
            f"runs {facts.one('system') or 'an unknown system'}; "
            f"{release.name} needs {release.system.title} {release.os_version} "
            f"or a later {least_major}.x."
        )
    if (mode := facts.one("selinux")) and mode not in release.selinux_modes:
        yield UsageError(
            f"SELinux is {mode}; {release.name} needs it {' or '.join(release.selinux_modes)}.",
            remedy="Set SELINUX=enforcing in /etc/selinux/config, and restart the host.",
        )
    if package := facts.one("unavailable"):
        yield UsageError(
            f"no package source: yum finds no {package} ({facts.one('yum_error')}).",
            remedy="Give --repos or a subscription, or enable the release's repos on the hosts.",
        )
    own = f"{release.service_prefix} {release.version}."
    if others := [line for line in facts.lines["installed"] if not line.startswith(own)]:
        yield UsageError(f"has {others[0]} installed, not OpenShift {release.name}.")
    elif facts.lines["configured"] and not force:
        yield UsageError(
            "is already a master, and this machine has no record of its cluster.",
            remedy="Use that cluster's state directory; or --force, to replace its users.",
        )


def _memory(release: Release, host: Host, facts: _Facts) -> Iterator[OscError]:
    is_master = Role.MASTER in host.roles
    least_gb = release.least_memory_gb if is_master else _LEAST_MEMORY_GB
    if int(facts.one("memory_mb") or 0) < least_gb * _USABLE_MB_PER_GB:
        kind = f"a master of {release.name}" if is_master else "a host"
        yield UsageError(f"has {facts.one('memory_mb')} MB of memory; {kind} needs {least_gb} GB.")


def _addressing(release: Release, host: Host, facts: _Facts) -> Iterator[OscError]:
    outward = facts.one("default_route_address")
    if not facts.one("address"):
        yield DnsError(f"the name {host.private_ip} does not resolve there.")
    elif not facts.one("mtu"):
        yield UsageError(
            f"has no interface with the address {facts.one('address')}.",
            remedy="Give a host that is behind a floating IP as 'PRIVATE|PUBLIC'.",
        )
    elif facts.one("address") == "127.0.0.1" != host.private_ip:
        yield DnsError(f"the name {host.private_ip} resolves to 127.0.0.1 there; see /etc/hosts.")
    elif release.needs_default_route_address and host.is_member and outward != facts.one("address"):
        has = f"has the address {outward}" if outward else "is missing"
        yield UsageError(
            f"its default route {has}; {release.name} listens only there, "
            f"not on {facts.one('address')}.",
            remedy="Name the host by the address of its default route, or move that route.",
        )


def _blank_disks(facts: _Facts) -> list[str]:
    return [disk for disk, state in facts.disks.items() if state == "is blank"]


def _storage(spec: Spec, facts: _Facts) -> Iterator[OscError]:
    if facts.one("docker_data"):
        yield StorageError(
            "Docker holds data in /var/lib/docker, which a thin pool would replace.",
            remedy="If that data is not needed, stop Docker and empty the directory.",
        )
    if facts.one("docker_storage"):
        return
    if spec.docker_disk:
        state = facts.disks.get(facts.one("named_disk"), "is not a disk")
        # A wiped disk is not zeroed; naming it says that it may be used.
        if state not in ("is blank", "is not zeroed"):
            yield StorageError(f"docker_disk {spec.docker_disk} {state}.")
    elif len(_blank_disks(facts)) != 1:
        disks = "; ".join(f"{disk} {state}" for disk, state in facts.disks.items())
        yield StorageError(
            f"Docker needs one blank disk: {disks}.",
            remedy="Attach a blank disk, or name the one to use with --docker-disk.",
        )


def _clock(facts: _Facts, reference: _Facts, reference_host: Host) -> Iterator[OscError]:
    skew_s = facts.clock_offset_s - reference.clock_offset_s
    if abs(skew_s) > MOST_CLOCK_SKEW_S:
        yield UsageError(
            f"its clock is {abs(skew_s):.0f} s {'ahead of' if skew_s > 0 else 'behind'} "
            f"that of {reference_host.ssh_target}, so new certificates would be refused.",
            remedy="Set the hosts' clocks, with chrony or ntpd.",
        )
