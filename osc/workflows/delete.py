"""Removes all that clusters own, found by their marks alone."""

from collections.abc import Sequence
from contextlib import ExitStack

from osc.cloud.connection import Cloud
from osc.cloud.converge import clear
from osc.cloud.marks import Mark
from osc.cloud.observe import observe
from osc.cloud.plan import Changes
from osc.cloud.resources import Kind, Snapshot
from osc.cloud.snapshots import remove_unfinished_images
from osc.hosts.ssh import Ssh
from osc.hosts.subscriptions import release_subscriptions
from osc.model.errors import CloudError, OscError, UsageError, raise_together
from osc.model.given import Given
from osc.model.report import Report
from osc.model.settings import resolve
from osc.model.state import ClusterDirectory, DamagedStateError, State
from osc.workflows.context import Context, refuse_other_project


def delete(context: Context, names: Sequence[str], *, ask: bool) -> None:
    report = context.report
    directories = [context.directory(name) for name in dict.fromkeys(names)]
    with ExitStack() as locks:
        for directory in () if context.dry_run else directories:
            locks.enter_context(directory.lock(if_writable=True))
        states = {directory: _readable_state(directory) for directory in directories}
        report.facts |= {"clusters": [], "still_subscribed": []}
        for directory in [d for d, state in states.items() if state and not state.project]:
            _forget(directory, context, ask=ask)
            del states[directory]
        if not (directories := list(states)):
            return
        cloud = context.connect()
        for directory, state in states.items():
            refuse_other_project(directory.name, state, cloud)
        everything = observe(cloud)
        doomed = {d: _own(everything.named(d.name), d, states[d], report) for d in directories}
        report.facts["project"] = str(cloud.project)
        found = [directory.name for directory in directories if doomed[directory]]
        if found and ask and not context.dry_run:
            servers = sum(len(snapshot.of(Kind.SERVER)) for snapshot in doomed.values())
            _confirm(report, f"Delete {', '.join(found)}, with {servers} servers?")

        problems: list[OscError] = []
        for directory, snapshot in doomed.items():
            state_name = "planned" if context.dry_run else "deleted"
            try:
                if not context.dry_run:
                    dismantle(cloud, snapshot, directory, states[directory], report)
            except CloudError as problem:
                problems.append(problem)
                state_name = "failed"
            report.facts["clusters"].append(
                {
                    "id": directory.name,
                    "state": state_name if snapshot else "absent",
                    "changes": Changes(remove=snapshot.resources).as_json(),
                }
            )
        raise_together(problems)


def dismantle(
    cloud: Cloud,
    snapshot: Snapshot,
    directory: ClusterDirectory,
    state: State | None,
    report: Report,
    *,
    keep_logs: bool = False,
) -> None:
    if snapshot.facts.get("subscribed") == "yes" and snapshot.of(Kind.SERVER):
        with report.step("unsubscribe", f"Release the subscriptions of {directory.name}") as step:
            step.changed = True
            report.facts.setdefault("still_subscribed", []).extend(
                _unsubscribe(snapshot, directory, state)
            )
    if snapshot:
        with report.step("delete", f"Delete {directory.name}") as step:
            step.changed = True
            try:
                if snapshot.is_builder:
                    remove_unfinished_images(cloud, snapshot.resources[0].mark)
            finally:
                clear(cloud, snapshot, report.progress)
    directory.remove(keep_logs=keep_logs)


def _forget(directory: ClusterDirectory, context: Context, *, ask: bool) -> None:
    """Hosts that the user brought are not osc's to remove."""
    if not context.dry_run:
        if ask:
            _confirm(context.report, f"Forget {directory.name}, and its passwords?")
        directory.remove()
    context.report.facts["clusters"].append(
        {"id": directory.name, "state": "forgotten", "changes": []}
    )


def _confirm(report: Report, question: str) -> None:
    if report.progress.can_ask and not report.progress.confirm(question):
        raise UsageError("Nothing was deleted.")


def _readable_state(directory: ClusterDirectory) -> State | None:
    try:
        return directory.load()
    except DamagedStateError:
        return None


def _own(
    named: Snapshot, directory: ClusterDirectory, state: State | None, report: Report
) -> Snapshot:
    """With local state, a namesake with another token is someone else's."""
    own = named.owned_by(Mark(directory.name, state.token)) if state else named
    if own != named:
        report.progress.say(
            f"Another cluster named {directory.name} was made from another state directory. "
            "It is left alone; deleting that name once more would remove it."
        )
    return own


def _unsubscribe(
    snapshot: Snapshot, directory: ClusterDirectory, state: State | None
) -> list[dict[str, str]]:
    servers = {server.id: server for server in snapshot.of(Kind.SERVER) if server.has_run}
    hosts = [host for host in (state.hosts if state else ()) if host.server_id in servers]
    reasons = dict.fromkeys(
        servers.keys() - {h.server_id for h in hosts}, "This machine has no key for it."
    )
    if state and hosts:
        spec = resolve(Given(), state.settings)
        with Ssh(hosts, spec, directory) as ssh:
            reasons |= {
                host.server_id: why for host, why in release_subscriptions(spec, ssh).items()
            }
    left = [{"name": servers[server_id].name, "reason": why} for server_id, why in reasons.items()]
    return sorted(left, key=lambda entry: entry["name"])
