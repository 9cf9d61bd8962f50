"""What `provision`, `install`, `scale`, `verify` and `gather` end with."""

import shlex
from collections.abc import Sequence

import click

from osc.cli.text.removal import delete, planned_changes, still_subscribed
from osc.cli.text.view import Lines, View, expiry, table
from osc.model.cluster import Cluster, Host, Role
from osc.model.redaction import redact
from osc.model.report import Report


def provision(view: View) -> Lines:
    report = view.report
    if "clusters" in report.facts:  # the original's `provision --delete`
        yield from delete(view)
        return
    if not report.id:
        return
    if report.state == "planned":
        yield from planned_changes(report.facts["changes"]) if "changes" in report.facts else ()
        yield f"Would run: {', '.join(report.facts['phases']) or 'no phase'}."
        return
    if report.checks:
        yield ""
        yield from checks(view)
    if report.cluster and report.state == "ready":
        yield ""
        yield from ways_in(view, report.cluster)
        if report.cluster.spec.uses_htpasswd:
            yield f"Passwords:  {view.command('credentials', report.id, with_cloud=False)}"
        if expires_at := report.facts.get("expires_at"):
            yield f"Expires:    {expires_at} ({expiry(expires_at)})"
    elif report.state == "created":
        yield ""
        install = view.command("install", report.id, with_config=True)
        yield f"The install is not complete. To go on: {install}"
    yield from still_subscribed(view)
    yield from aftermath(view)
    yield ""
    yield from _summary(report)


def aftermath(view: View) -> Lines:
    facts = view.report.facts
    if "bundle" in facts:
        yield from (f"Not gathered: {redact(line)}" for line in sorted(facts["missing"])[:10])
        yield f"Diagnostics: {facts['bundle']}"
    if facts.get("deleted"):
        yield f"Deleted {view.report.id}, as --on-failure says."


def _summary(report: Report) -> Lines:
    """Scripts parse this, so it keeps the bash tools' form to the space."""

    def block(heading: str, item: str, hosts: Sequence[Host]) -> Lines:
        yield f"{heading}: "
        for host in hosts:
            yield from (
                f"  - {item}",
                f"  -- Hostname: {host.hostname}",
                f"  -- IPs: {host.private_ip}|{host.public_ip}",
            )

    if cluster := report.cluster:
        for heading, role in (("Master", Role.MASTER), ("Load Balancer", Role.LB)):
            for host in cluster.having(role):
                yield from (
                    f"{heading}:",
                    f"  - Hostname: {host.hostname}",
                    f"  - IPs: {host.private_ip}|{host.public_ip}",
                )
        if len(cluster.having(Role.ETCD)) > 1:
            yield from block("Etcd", "Etcd", cluster.having(Role.ETCD))
        yield from block("Nodes", "Node", cluster.having(Role.NODE))
        yield from (f"DNS Server: {host.hostname}" for host in cluster.having(Role.DNS))
    yield f"Environment ID: {report.id}"


def checks(view: View) -> Lines:
    marks = {True: click.style("ok", fg="green"), False: click.style("FAILED", fg="red")}
    checks = view.report.checks
    return table((marks[c.ok], c.name, redact(c.detail).partition("\n")[0]) for c in checks)


def ways_in(view: View, cluster: Cluster) -> Lines:
    user = [f"--username={next(iter(cluster.spec.users))}"] if cluster.spec.uses_htpasswd else []
    login = [
        "oc",
        "login",
        cluster.api_url,
        *user,
        f"--certificate-authority={view.ca_file}",
    ]
    yield f"Console:    {cluster.api_url}/console"
    yield f"Log in:     {shlex.join(login)}"
