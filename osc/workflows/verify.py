"""Runs the checks, and asks the hosts about any that fail."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import partial

from osc.hosts import diagnosis, registry_files
from osc.hosts.service_probe import ask_nodes
from osc.hosts.ssh import Ssh
from osc.model.cluster import Cluster, Role
from osc.model.errors import CheckError, SshError
from osc.model.redaction import redact
from osc.model.report import Progress, Report
from osc.model.state import State
from osc.openshift import streams
from osc.openshift.api import Api
from osc.openshift.checks import Inspection
from osc.openshift.errors import UnmetError
from osc.openshift.s2i import SampleCheck
from osc.openshift.waiting import Wait
from osc.workflows.aftermath import attended
from osc.workflows.context import Context

_PATIENCE_WHEN_NEW_S = 600  # the registry's and the router's images have yet to be pulled
_PATIENCE_S = 60
_PATIENCE_WITH_AN_IMPORT_S = 30  # that shows no progress


class Occasion(Enum):
    ON_REQUEST = auto()  # changes nothing that lasts
    AFTER_INSTALL = auto()  # mends what OpenShift has given up on
    AFTER_FAILED_INSTALL = auto()  # takes one look, at only what the installer should have made


def verify_stored(context: Context, name: str, *, s2i: bool) -> None:
    directory, state, cluster = context.stored_cluster(name, "checks", "s2i")
    if not directory.ca.exists():
        raise CheckError(
            f"OpenShift is not installed on {name}.", remedy=f"Run `osc install {name}`."
        )
    with attended(context, directory), Ssh(cluster.hosts, cluster.spec, directory) as ssh:
        verify(cluster, state, ssh, context.report, Occasion.ON_REQUEST, s2i=s2i)


def verify(
    cluster: Cluster,
    state: State,
    ssh: Ssh,
    report: Report,
    occasion: Occasion,
    *,
    s2i: bool = False,
) -> None:
    given_s = 0 if occasion is Occasion.AFTER_FAILED_INSTALL else cluster.spec.verify_timeout
    when_new_s = _PATIENCE_WHEN_NEW_S if given_s is None else given_s
    patience_s = _PATIENCE_S if given_s is None and state.verified else when_new_s
    mends = occasion is Occasion.AFTER_INSTALL
    with report.step("verify", "Verify the cluster") as step:
        api = Api(cluster, ssh.directory.ca, ssh.directory.admin_certificate, ssh.endpoint)
        inspection = Inspection(api, patience_s, report.progress, when_new_s if mends else None)
        report.checks = inspection.checks
        if inspection.check_hosts() and occasion is not Occasion.AFTER_FAILED_INSTALL:
            inspection.check_platform(partial(ask_nodes, ssh))
            inspection.check_logins(state.accounts)
            if s2i:
                inspection.check_s2i(_sample_check(api, ssh, report.progress))
        step.changed = bool(inspection.redeployed)
        if failed := [check for check in report.checks if not check.ok]:
            causes = [f"The {check.name} check failed: {check.detail}" for check in failed]
            causes += _explanations({check.name for check in failed}, inspection, ssh)
            remedies = [*inspection.remedies, f"Look closer with `osc ssh {cluster.spec.name}`."]
            raise CheckError("\n".join(causes), remedy="\n".join(remedies))
        if mends:
            step.changed |= _mend_streams(api, state, report.progress)
    report.state = "ready"


def _mend_streams(api: Api, state: State, progress: Progress) -> bool:
    """Return whether it changed a cluster that was complete. On a new one it only ends `post`."""
    wait = Wait("image streams", _PATIENCE_WITH_AN_IMPORT_S, progress)
    try:
        if not state.verified:
            streams.settle_imports(api, wait)
        changed = streams.pull_by_tag(api, wait, ends_imports=not state.verified)
    except UnmetError as error:
        raise CheckError(f"The image streams could not be made ready: {error}") from error
    return state.verified and changed > 0


def _sample_check(api: Api, ssh: Ssh, progress: Progress) -> SampleCheck:
    def keep_log(text: str) -> str:
        try:
            with ssh.directory.open_log("s2i-build") as log:
                log.write(redact(text))
        except OSError as error:
            progress.say(f"Warning: the build's log could not be kept: {error}")
            return ""
        return str(log.name)

    def remove_files(project: str, blobs: Sequence[str]) -> None:
        try:
            registry_files.remove_project(api.cluster, ssh, project, blobs)
        except SshError as error:
            progress.say(f"Warning: the registry still has the files of {project}: {error.cause}")

    return SampleCheck(api, keep_log, remove_files)


def _explanations(failed: set[str], inspection: Inspection, ssh: Ssh) -> Iterator[str]:
    cluster = inspection.api.cluster
    suspects = list(inspection.down_masters | inspection.unready_nodes)
    if "api" in failed:
        suspects = [*cluster.having(Role.LB), *cluster.having(Role.MASTER)]
    yield from diagnosis.failed_service_journals(cluster, ssh, suspects[:4])
    if "login" in failed:
        yield from diagnosis.misplaced_users(cluster, ssh)
