"""Removes all that clusters own, found by their marks alone."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from osc.cloud.connection import Cloud
from osc.cloud.converge import clear
from osc.cloud.observe import observe_to_delete
from osc.cloud.plan import Changes
from osc.cloud.remove import LeftoversError
from osc.cloud.resources import Kind, Snapshot
from osc.cloud.snapshots import remove_unfinished_images
from osc.hosts.ssh import Ssh
from osc.hosts.subscriptions import release_subscriptions
from osc.model.concurrency import in_parallel
from osc.model.directory import ClusterDirectory
from osc.model.errors import UsageError
from osc.model.given import Given
from osc.model.report import Report
from osc.model.settings import resolve
from osc.model.state import State
from osc.workflows.context import Context
from osc.workflows.ownership import own_part, refuse_other_project


@dataclass
class Doomed:
    """A cluster's resources; and its directory and state, if this machine has them."""

    name: str
    snapshot: Snapshot
    directory: ClusterDirectory | None = None
    state: State | None = None
    is_gone: bool = False


def delete(context: Context, names: Sequence[str], *, ask: bool) -> None:
    report = context.report
    directories = [context.directory(name) for name in dict.fromkeys(names)]
    with ExitStack() as locks:
        for directory in () if context.dry_run else directories:
            locks.enter_context(directory.lock(if_writable=True))
        states = {directory: directory.load_if_readable() for directory in directories}
        report.facts |= {"clusters": [], "still_subscribed": []}
        for directory in [d for d, state in states.items() if state and not state.project]:
            _forget(directory, context, ask=ask)
            del states[directory]
        if not states:
            return
        cloud = context.connect()
        for directory, state in states.items():
            refuse_other_project(directory.name, state, cloud)
        report.facts["project"] = str(cloud.project)
        with report.step("check", "Find what they own" if len(states) > 1 else "Find what it owns"):
            everything = observe_to_delete(cloud)
        doomed = [_own(everything, directory, state, report) for directory, state in states.items()]
        if ask and not context.dry_run:
            confirm_deletion(report, doomed)
        delete_all(context, cloud, doomed)


def confirm_deletion(report: Report, doomed: Sequence[Doomed]) -> bool:
    """Return whether anyone was asked."""
    names = ", ".join(one.name for one in doomed if one.snapshot)
    servers = sum(len(one.snapshot.of(Kind.SERVER)) for one in doomed)
    return bool(names) and _confirm(report, f"Delete {names}, with {servers} servers?")


def delete_all(context: Context, cloud: Cloud, doomed: Sequence[Doomed]) -> None:
    """Delete them, unless this is a dry run, and report on each."""
    try:
        if not context.dry_run:
            for one in doomed:
                context.keep_logs_of(one.name, one.directory)
            dismantle(cloud, doomed, context.report)
    finally:
        for one in doomed:
            state = "planned" if context.dry_run else "deleted" if one.is_gone else "failed"
            context.report.facts["clusters"].append(
                {
                    "id": one.name,
                    "state": state if one.snapshot else "absent",
                    "expires_at": one.snapshot.facts.get("expires"),
                    "changes": Changes(remove=one.snapshot.resources).as_json(),
                }
            )


def dismantle(
    cloud: Cloud, doomed: Sequence[Doomed], report: Report, *, keep_logs: bool = False
) -> None:
    """Remove them all at once. A directory goes only when its cluster has."""
    release_all(doomed, report)
    unseen = max((one.snapshot.unseen for one in doomed), default="")
    everything = Snapshot(tuple(r for one in doomed for r in one.snapshot.resources), unseen)
    leftovers = None
    try:
        if names := [one.name for one in doomed if one.snapshot]:
            title = ", ".join(names) if len(names) <= 3 else f"{len(names)} clusters"
            with report.step("delete", f"Delete {title}") as step:
                step.changed = True
                builders = [one.snapshot.owner for one in doomed if one.snapshot.is_builder]
                try:
                    remove_unfinished_images(cloud, builders)
                finally:
                    clear(cloud, everything, report.progress)
    except LeftoversError as error:
        leftovers = error
    for one in doomed:
        one.is_gone = not (leftovers and one.snapshot.owners & leftovers.owners)
        if one.is_gone and one.directory:
            one.directory.remove(keep_logs=keep_logs)
    if leftovers:
        raise leftovers


def release_all(doomed: Sequence[Doomed], report: Report) -> None:
    """Give back their subscriptions, and note those that cannot be."""
    subscribed = [
        one
        for one in doomed
        if one.snapshot.facts.get("subscribed") == "yes" and one.snapshot.of(Kind.SERVER)
    ]
    if subscribed:
        with report.step("unsubscribe", "Release the subscriptions") as step:
            step.changed = True
            for left in in_parallel(_unsubscribe, subscribed):
                report.facts.setdefault("still_subscribed", []).extend(left)


def _forget(directory: ClusterDirectory, context: Context, *, ask: bool) -> None:
    """Hosts that the user brought are not osc's to remove."""
    if not context.dry_run:
        if ask:
            _confirm(context.report, f"Forget {directory.name}, and its passwords?")
        context.keep_logs_of(directory.name, directory)
        directory.remove()
    context.report.facts["clusters"].append(
        {"id": directory.name, "state": "forgotten", "expires_at": None, "changes": []}
    )


def _confirm(report: Report, question: str) -> bool:
    if report.progress.can_ask and not report.progress.confirm(question):
        raise UsageError("Nothing was deleted.")
    return report.progress.can_ask


def _own(
    everything: Snapshot, directory: ClusterDirectory, state: State | None, report: Report
) -> Doomed:
    """A namesake is someone else's if this machine has another token, or was refused the name."""
    was_refused = not state and directory.refusal.exists()
    own = Snapshot() if was_refused else own_part(everything, directory.name, state)
    if own.resources != everything.named(directory.name).resources:
        report.progress.say(
            f"Another cluster named {directory.name} was made from another state directory. "
            "It is left alone; deleting that name once more would remove it."
        )
    return Doomed(directory.name, own, directory, state)


def _unsubscribe(doomed: Doomed) -> list[dict[str, str]]:
    state = doomed.state
    servers = {server.id: server for server in doomed.snapshot.of(Kind.SERVER) if server.has_run}
    hosts = [host for host in (state.hosts if state else ()) if host.server_id in servers]
    reasons = dict.fromkeys(
        servers.keys() - {h.server_id for h in hosts}, "This machine has no key for it."
    )
    if state and doomed.directory and hosts:
        spec = resolve(Given(), state.settings)
        with Ssh(hosts, spec, doomed.directory) as ssh:
            reasons |= {
                host.server_id: why for host, why in release_subscriptions(spec, ssh).items()
            }
    left = [{"name": servers[server_id].name, "reason": why} for server_id, why in reasons.items()]
    return sorted(left, key=lambda entry: entry["name"])
