"""Each command's report as lines of text. They are shown after a failure too."""

import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from osc.model.cluster import Cluster, Host, Role
from osc.model.redaction import redact
from osc.model.releases import release_name
from osc.model.report import Report
from osc.model.state import ClusterDirectory
from osc.model.times import moment_of

Lines = Iterator[str]


@dataclass
class View:
    report: Report
    state_dir: Path
    flags: Mapping[str, str]  # those that a suggested command must repeat
    arguments: Mapping[str, Any]  # the command's own
    dry_run: bool
    failed: bool = False

    def command(self, *words: str, with_config: bool = False, with_cloud: bool = True) -> str:
        left_out = {"--config": not with_config, "--os-cloud": not with_cloud}
        flags = [f"{flag}={value}" for flag, value in self.flags.items() if not left_out.get(flag)]
        return shlex.join(["osc", *words, *flags])

    @property
    def has_master(self) -> bool:
        return bool(self.report.cluster and self.report.cluster.having(Role.MASTER))

    @property
    def ca_file(self) -> Path:
        return ClusterDirectory(self.state_dir, self.report.id).ca


def table(rows: Iterable[Sequence[object]], indent: str = "") -> Lines:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [
        max(len(click.unstyle(cell)) for cell in column) for column in zip(*cells, strict=True)
    ]
    for row in cells:
        padded = (c + " " * (w - len(click.unstyle(c))) for c, w in zip(row, widths, strict=True))
        yield indent + "  ".join(padded).rstrip()


def age(since: str | None) -> str | None:
    moment = moment_of(since)
    return _span((datetime.now(UTC) - moment).total_seconds()) if moment else None


def _expiry(at: str | None) -> str:
    if not (moment := moment_of(at)):
        return "never"
    left_s = (moment - datetime.now(UTC)).total_seconds()
    return f"in {_span(left_s + 30)}" if left_s > 0 else f"{_span(-left_s)} ago"


def _span(seconds: float) -> str:
    hours, minutes = divmod(max(int(seconds), 0) // 60, 60)
    if hours >= 48:
        return f"{hours // 24}d"
    return f"{hours}h{minutes:02}m".removesuffix("00m") if hours else f"{minutes}m"


def _provision(view: View) -> Lines:
    report = view.report
    if "clusters" in report.facts:  # the original's `provision --delete`
        yield from _delete(view)
        return
    if not report.id:
        return
    if report.state == "planned":
        yield from planned_changes(report.facts["changes"]) if "changes" in report.facts else ()
        yield f"Would run: {', '.join(report.facts['phases']) or 'no phase'}."
        return
    if report.checks:
        yield ""
        yield from _checks(view)
    if report.cluster and report.state == "ready":
        yield ""
        yield from _ways_in(view, report.cluster)
        if report.cluster.spec.uses_htpasswd:
            yield f"Passwords:  {view.command('credentials', report.id, with_cloud=False)}"
        if expires_at := report.facts.get("expires_at"):
            yield f"Expires:    {expires_at} ({_expiry(expires_at)})"
    elif report.state == "created":
        yield ""
        install = view.command("install", report.id, with_config=True)
        yield f"The install is not complete. To go on: {install}"
    yield from still_subscribed(view)
    yield from _aftermath(view)
    yield ""
    yield from _summary(report)


def _aftermath(view: View) -> Lines:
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


def _checks(view: View) -> Lines:
    marks = {True: click.style("ok", fg="green"), False: click.style("FAILED", fg="red")}
    checks = view.report.checks
    return table((marks[c.ok], c.name, redact(c.detail).partition("\n")[0]) for c in checks)


def _ways_in(view: View, cluster: Cluster) -> Lines:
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


def planned_changes(changes: Sequence[Mapping[str, str]]) -> Lines:
    if not changes:
        yield "Would change nothing in the cloud."
    for action in dict.fromkeys(change["action"] for change in changes):
        yield f"Would {action}:"
        yield from table(((c["kind"], c["name"]) for c in changes if c["action"] == action), "  ")


def _delete(view: View) -> Lines:
    facts = view.report.facts
    for cluster in facts.get("clusters", ()):
        if cluster["state"] == "absent":
            yield f"Nothing to delete: there is no {cluster['id']} in {facts['project']}."
        elif cluster["state"] == "forgotten":
            verb = "Would forget" if view.dry_run else "Forgot"
            yield f"{verb} {cluster['id']}. Its hosts, and their subscriptions, are left alone."
        elif cluster["state"] == "planned":
            yield from planned_changes(cluster["changes"])
        elif cluster["state"] == "deleted":
            counts = Counter(
                c["kind"] for c in cluster["changes"] if not c["kind"].endswith("rule")
            )
            listed = ", ".join(f"{n} {kind}{'s' * (n != 1)}" for kind, n in counts.items())
            yield f"Deleted {cluster['id']}: {listed}."
    yield from still_subscribed(view)


def _reap(view: View) -> Lines:
    facts = view.report.facts
    if facts.get("clusters") == [] and not view.failed:
        yield f"Nothing to reap in {facts['project']}."
    elif view.dry_run:
        for cluster in facts.get("clusters", ()):
            yield f"Would delete {cluster['id']}, which expired {_expiry(cluster['expires_at'])}."
    else:
        yield from _delete(view)


def _extend(view: View) -> Lines:
    if not view.failed:
        name, at = view.report.facts["id"], view.report.facts["expires_at"]
        when = f"expire at {at} ({_expiry(at)})" if at else "never expire"
        yield f"{name} {'would' if view.dry_run else 'will'} {when}."


def _export(view: View) -> Lines:
    if file := view.report.facts.get("file"):
        yield f"Wrote {file}. It gives root on every host, so keep it as you would a password."


def _import(view: View) -> Lines:
    if not view.failed:
        yield "Imported {id} into {directory}.".format(**view.report.facts)


def still_subscribed(view: View) -> Lines:
    if systems := view.report.facts.get("still_subscribed"):
        yield "These may still hold subscriptions. Remove them in the subscription portal:"
        yield from table(((system["name"], system["reason"]) for system in systems), "  ")


def _list(view: View) -> Lines:
    facts = view.report.facts
    if clusters := facts.get("clusters"):
        rows = [
            [
                c["id"],
                c["purpose"],
                c["ose_version"] and release_name(c["ose_version"], c["distribution"]),
                c["state"],
                c["servers"],
                c["owner"],
                age(c["created_at"]),
                _expiry(c["expires_at"]),
            ]
            for c in clusters
        ]
        heading = ("ID", "KIND", "RELEASE", "STATE", "SERVERS", "OWNER", "AGE", "EXPIRES")
        yield from table([heading, *rows])
    elif not view.failed:
        yield f"There are no clusters in {facts['project']}."


def _status(view: View) -> Lines:
    report, facts = view.report, view.report.facts
    if not report.cluster or "drift" not in facts:
        return
    expiry = f", expiry {_expiry(facts['expires_at'])}" if facts.get("expires_at") else ""
    yield f"{report.id}: OpenShift {report.ose_version}, {report.state}{expiry}"
    rows = [
        (
            h.hostname,
            ",".join(h.roles),
            h.private_ip,
            h.public_ip,
            facts.get("servers", {}).get(h.name),
        )
        for h in report.cluster.hosts
    ]
    if rows:
        yield ""
        yield from table([("HOST", "ROLES", "PRIVATE", "PUBLIC", "SERVER"), *rows])
    yield ""
    if phases := facts.get("phases"):
        yield "Phases: " + ", ".join(f"{name} {state}" for name, state in phases.items())
    yield "Drift:" if facts["drift"] else "Drift: none"
    for drift in facts["drift"]:
        hosts = [hostname.partition(".")[0] for hostname in drift["hosts"]]
        where = (
            f" ({', '.join(hosts) if len(hosts) <= 5 else f'{len(hosts)} hosts'})" if hosts else ""
        )
        yield f"  {drift['phase']}: {drift['detail']}{where}"


def _credentials(view: View) -> Lines:
    cluster, facts = view.report.cluster, view.report.facts
    if view.failed or not cluster:
        return
    if "kubeconfig" in facts:
        yield f"{facts['kubeconfig']} now logs in to {view.report.id} as {facts['user']}."
        return
    if view.arguments["hosts"]:
        yield from (f"{host.public_ip} {host.hostname}" for host in cluster.hosts)
        yield "# A hosts file has no wildcards, so add a line like this for each route:"
        yield f"# {cluster.infra.public_ip} NAME.{cluster.spec.apps_domain}"
        return
    yield from table([("USER", "PASSWORD"), *facts["users"].items()])
    yield ""
    if facts["ca"]:
        yield from _ways_in(view, cluster)
        yield f"CA:         {view.ca_file}"
    else:
        yield f"OpenShift is not installed yet: {view.command('install', view.report.id)}"


def _validate(view: View) -> Lines:
    facts = view.report.facts
    if "spec" in facts:
        texts = {
            name: json.dumps(value, ensure_ascii=False) for name, value in facts["spec"].items()
        }
        for name, text in texts.items():
            yield f"{f'{name}: {text}':<50}  # {facts['origins'][name]}"


VIEWS: dict[str, Callable[[View], Iterable[str]]] = {
    "": lambda view: (),
    "provision": _provision,
    "verify": lambda view: (*_checks(view), *_aftermath(view)),
    "gather": _aftermath,
    "reap": _reap,
    "extend": _extend,
    "export": _export,
    "import": _import,
    "validate": _validate,
    "delete": _delete,
    "list": _list,
    "status": _status,
    "credentials": _credentials,
    "render": lambda view: view.report.facts.get("files", ()),
}
