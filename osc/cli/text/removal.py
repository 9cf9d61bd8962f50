"""What `delete` and `reap` say, and what any dry run would change."""

from collections import Counter
from collections.abc import Mapping, Sequence

from osc.cli.text.view import Lines, View, expiry, table


def planned_changes(changes: Sequence[Mapping[str, str]]) -> Lines:
    if not changes:
        yield "Would change nothing in the cloud."
    for action in dict.fromkeys(change["action"] for change in changes):
        yield f"Would {action}:"
        yield from table(((c["kind"], c["name"]) for c in changes if c["action"] == action), "  ")


def delete(view: View) -> Lines:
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


def reap(view: View) -> Lines:
    facts = view.report.facts
    if facts.get("clusters") == [] and not view.failed:
        yield f"Nothing to reap in {facts['project']}."
    elif view.dry_run:
        for cluster in facts.get("clusters", ()):
            yield f"Would delete {cluster['id']}, which expired {expiry(cluster['expires_at'])}."
    else:
        yield from delete(view)


def still_subscribed(view: View) -> Lines:
    if systems := view.report.facts.get("still_subscribed"):
        yield "These may still hold subscriptions. Remove them in the subscription portal:"
        yield from table(((system["name"], system["reason"]) for system in systems), "  ")
