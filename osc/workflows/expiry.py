"""When clusters expire: moving that, and removing those that have."""

from contextlib import ExitStack

from osc.cloud.converge import record_facts
from osc.cloud.observe import observe, observe_to_delete
from osc.cloud.resources import ANCHOR, Kind, Snapshot
from osc.model.directory import BusyError
from osc.model.errors import UsageError
from osc.model.settings import resolve
from osc.workflows.context import Context
from osc.workflows.delete import Doomed, confirm_deletion, delete_all
from osc.workflows.ownership import NoSuchClusterError, observe_own


def extend(context: Context, name: str) -> None:
    """It takes no lock: a run that is taking too long is just when this is needed."""
    if not context.given.settings.get("ttl"):
        raise UsageError("ttl: needed.", remedy="Give --ttl=8h, or --ttl=never.")
    ttl_s = resolve(context.given.about("expiry")).ttl
    state = context.directory(name).load_if_readable()
    if state and not state.project:
        raise UsageError(f"{name} is on hosts of your own, which never expire.")
    cloud = context.connect()
    groups = observe_own(cloud, name, state, Kind.GROUP)
    if not groups.find(Kind.GROUP, ANCHOR):
        raise NoSuchClusterError(name, cloud)
    expires_at = cloud.expiry_after(ttl_s)
    if not context.dry_run:
        record_facts(cloud, groups, expires=expires_at)
    context.report.facts |= {"id": name, "expires_at": expires_at or None}


def reap(context: Context, *, ask: bool) -> None:
    report, cloud = context.report, context.connect()
    report.facts |= {"project": str(cloud.project), "clusters": [], "still_subscribed": []}
    expired = [
        found for found in observe_to_delete(cloud).by_owner() if found.has_expired(cloud.now())
    ]
    with ExitStack() as locks:
        doomed = [one for found in expired if (one := _claim(context, found, locks))]
        if doomed and ask and not context.dry_run and confirm_deletion(report, doomed):
            # Someone may have moved an expiry while the question waited.
            groups = observe(cloud, Kind.GROUP)
            doomed = [
                one
                for one in doomed
                if groups.owned_by(one.snapshot.owner).has_expired(cloud.now())
            ]
        delete_all(context, cloud, doomed)


def _claim(context: Context, snapshot: Snapshot, locks: ExitStack) -> Doomed | None:
    directory = context.directory(snapshot.owner.cluster)
    state = directory.load_if_readable()
    if not (state and state.token == snapshot.owner.token):
        return Doomed(directory.name, snapshot)  # any directory of that name is another cluster's
    try:
        if not context.dry_run:
            locks.enter_context(directory.lock(if_writable=True))
    except BusyError as error:
        context.report.progress.say(f"{error.cause} It has expired, and is left for the next time.")
        return None
    return Doomed(directory.name, snapshot, directory, state)
