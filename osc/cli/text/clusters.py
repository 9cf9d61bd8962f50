"""What the commands that look at a cluster, or hand it on, say."""

import json

from osc.cli.text.runs import ways_in
from osc.cli.text.view import Lines, View, age, expiry, table
from osc.model.releases import release_name


def extend(view: View) -> Lines:
    if not view.failed:
        name, at = view.report.facts["id"], view.report.facts["expires_at"]
        when = f"expire at {at} ({expiry(at)})" if at else "never expire"
        yield f"{name} {'would' if view.dry_run else 'will'} {when}."


def export(view: View) -> Lines:
    if file := view.report.facts.get("file"):
        yield f"Wrote {file}. It gives root on every host, so keep it as you would a password."


def import_(view: View) -> Lines:
    if not view.failed:
        yield "Imported {id} into {directory}.".format(**view.report.facts)


def list_(view: View) -> Lines:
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
                expiry(c["expires_at"]),
            ]
            for c in clusters
        ]
        heading = ("ID", "KIND", "RELEASE", "STATE", "SERVERS", "OWNER", "AGE", "EXPIRES")
        yield from table([heading, *rows])
    elif not view.failed:
        yield f"There are no clusters in {facts['project']}."


def status(view: View) -> Lines:
    report, facts = view.report, view.report.facts
    if not report.cluster or "drift" not in facts:
        return
    ending = f", expiry {expiry(facts['expires_at'])}" if facts.get("expires_at") else ""
    yield f"{report.id}: OpenShift {report.ose_version}, {report.state}{ending}"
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


def credentials(view: View) -> Lines:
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
        yield from ways_in(view, cluster)
        yield f"CA:         {view.ca_file}"
    else:
        yield f"OpenShift is not installed yet: {view.command('install', view.report.id)}"


def validate(view: View) -> Lines:
    facts = view.report.facts
    if "spec" in facts:
        texts = {
            name: json.dumps(value, ensure_ascii=False) for name, value in facts["spec"].items()
        }
        for name, text in texts.items():
            yield f"{f'{name}: {text}':<50}  # {facts['origins'][name]}"
