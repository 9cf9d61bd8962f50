"""What follows a command's work on a cluster: its logs kept, and after a failure, a clean-up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from osc.cloud.observe import observe_to_delete
from osc.model.concurrency import overtime
from osc.model.directory import ClusterDirectory, stored_names
from osc.model.errors import OscError, Stopped, UsageError
from osc.model.state import State
from osc.workflows.context import Context
from osc.workflows.delete import Doomed, dismantle
from osc.workflows.gather import gather_into
from osc.workflows.ownership import own_part

_GATHER_S = 60
_DELETE_S = 900


@contextmanager
def attended(
    context: Context, directory: ClusterDirectory, *, is_new: bool = False
) -> Iterator[None]:
    """Do as --artifacts and --on-failure say. Only a cluster that `is_new` is ever deleted."""
    report = context.report
    try:
        yield
    except (Exception, Stopped) as failure:
        # Whoever sends a signal wants osc gone within seconds.
        if isinstance(failure, Stopped) and failure.kind != "timeout":
            raise
        deletes = context.deletes_on_failure and is_new
        if context.deletes_on_failure and not is_new:
            report.progress.say(f"Keeping {directory.name}, which this run did not create.")
        if (context.artifacts or deletes) and not isinstance(failure, UsageError):
            parent = context.artifacts.folder(directory.name) if context.artifacts else None
            gather = partial(gather_into, context, directory, parent or directory.logs)
            _despite_failure(context, gather, _GATHER_S)
        # A run that lost its name to a rival has withdrawn, and its state must outlive this.
        if deletes and not directory.refusal.exists():
            remove = partial(_remove, context, directory, keep_logs=True)
            if _despite_failure(context, remove, _DELETE_S):
                report.resume, report.facts["deleted"] = (), True
        raise
    finally:
        context.keep_logs_of(directory.name, directory)


@contextmanager
def removed_afterwards(context: Context, directory: ClusterDirectory) -> Iterator[None]:
    """For servers that live as long as one command: on success, failure and signals alike."""
    try:
        yield
    except BaseException:
        _despite_failure(context, partial(_remove, context, directory, keep_logs=True), _DELETE_S)
        raise
    _remove(context, directory, keep_logs=False)


def remove_abandoned(context: Context) -> list[State]:
    """Remove the temporary servers of commands that were killed, and return what those knew."""
    found = []
    for directory in map(context.directory, stored_names(context.state_dir)):
        with suppress(UsageError):  # it is in use, or another release's
            state = directory.load()
            if (
                state
                and state.is_temporary
                and state.project
                and state.project.is_same(context.connect().project)
            ):
                with directory.lock():
                    context.report.progress.say(f"Removing {directory.name}, which a run left.")
                    _remove(context, directory, keep_logs=False)
                found.append(state)
    return found


def _despite_failure(context: Context, work: Callable[[], object], limit_s: int) -> bool:
    """Return whether it worked. The failure at hand is the one to raise, so this raises none."""
    try:
        with overtime(limit_s):
            work()
    except OscError as error:
        context.report.progress.say(f"{error.cause}\n{error.remedy}".strip())
    except OSError as error:
        context.report.progress.say(f"Trouble on this machine: {error}")
    except Stopped as stop:
        context.report.progress.say("That was cut short.")
        if stop.kind != "timeout":
            raise
    else:
        return True
    return False


def _remove(context: Context, directory: ClusterDirectory, *, keep_logs: bool) -> None:
    if not (state := directory.load()):
        return
    try:
        cloud = context.connect()
        snapshot = own_part(observe_to_delete(cloud), directory.name, state)
        doomed = Doomed(directory.name, snapshot, directory, state)
        dismantle(cloud, [doomed], context.report, keep_logs=keep_logs)
    except OscError as error:
        error.remedy = f"Remove what is left with `osc delete {directory.name}`."
        raise
