"""Runs the checks, and asks the hosts about any that fail."""

from collections.abc import Iterator
from contextlib import suppress

from osc.hosts import diagnosis
from osc.hosts.ssh import Ssh
from osc.model.cluster import Cluster, Role
from osc.model.errors import CheckError
from osc.model.report import Report
from osc.model.state import State
from osc.openshift.api import Api, FailedError, NotYetError
from osc.openshift.checks import run_checks
from osc.openshift.probes import unready_nodes
from osc.workflows.aftermath import attended
from osc.workflows.context import Context

_PATIENCE_WHEN_NEW_S = 600  # the registry's and the router's images have yet to be pulled
_PATIENCE_S = 60


def verify_stored(context: Context, name: str, *, s2i: bool) -> None:
    directory, state, cluster = context.stored_cluster(name, "checks", "s2i")
    if not directory.ca.exists():
        raise CheckError(
            f"OpenShift is not installed on {name}.", remedy=f"Run `osc install {name}`."
        )
    with attended(context, directory), Ssh(cluster.hosts, cluster.spec, directory) as ssh:
        verify(cluster, state, ssh, context.report, s2i=s2i)


def verify(
    cluster: Cluster,
    state: State,
    ssh: Ssh,
    report: Report,
    *,
    s2i: bool = False,
    after_failed_install: bool = False,
) -> None:
    """After a failed install it takes one look, at only what the installer should have made."""
    patience_s = 0 if after_failed_install else cluster.spec.verify_timeout
    if patience_s is None:
        patience_s = _PATIENCE_S if state.verified else _PATIENCE_WHEN_NEW_S
    with report.step("verify", "Verify the cluster"):
        api = Api(cluster, ssh.directory.ca, ssh.directory.admin_certificate, ssh.endpoint)
        report.checks = run_checks(
            api,
            state.accounts,
            patience_s,
            report.progress,
            s2i=s2i,
            up_to_nodes=after_failed_install,
        )
        if failed := [check for check in report.checks if not check.ok]:
            causes = [f"The {check.name} check failed: {check.detail}" for check in failed]
            causes += _explanations({check.name for check in failed}, api, ssh)
            raise CheckError(
                "\n".join(causes), remedy=f"Look closer with `osc ssh {cluster.spec.name}`."
            )
    report.state = "ready"


def _explanations(failed: set[str], api: Api, ssh: Ssh) -> Iterator[str]:
    cluster = api.cluster
    suspects = list(cluster.having(Role.MASTER)) if {"api", "masters"} & failed else []
    if "nodes" in failed:
        with suppress(NotYetError, FailedError):
            unready = unready_nodes(api)
            suspects += [h for h in cluster.hosts if h.hostname in unready and h not in suspects]
    yield from diagnosis.failed_service_journals(cluster, ssh, suspects[:3])
    if "login" in failed:
        yield from diagnosis.misplaced_users(cluster, ssh)
