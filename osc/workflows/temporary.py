"""Servers that exist only for the length of one command."""

from collections.abc import Iterator
from contextlib import contextmanager

from osc.cloud.connection import Cloud
from osc.cloud.marks import Mark
from osc.cloud.observe import observe
from osc.model.concurrency import stopping
from osc.model.errors import OscError
from osc.model.report import Report
from osc.model.state import ClusterDirectory
from osc.workflows.delete import dismantle


@contextmanager
def removed_afterwards(cloud: Cloud, directory: ClusterDirectory, report: Report) -> Iterator[None]:
    """Remove what the directory's token marks, on success, failure and interruption alike."""

    def clean_up(*, keep_logs: bool) -> None:
        if not (state := directory.load()):
            return
        stopping.clear()  # a second signal stops this too
        try:
            snapshot = observe(cloud).owned_by(Mark(directory.name, state.token))
            dismantle(cloud, snapshot, directory, state, report, keep_logs=keep_logs)
        except OscError as error:
            error.remedy = f"Remove what is left with `osc delete {directory.name}`."
            raise

    try:
        yield
    except BaseException:
        try:
            clean_up(keep_logs=True)
        except OscError as error:
            report.progress.say(
                f"{error.cause}\n{error.remedy}"
            )  # the first failure is the one to raise
        raise
    clean_up(keep_logs=False)
