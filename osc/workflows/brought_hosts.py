"""Installs on hosts that the user already has. It needs no cloud."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from osc.hosts.executors import executor_for
from osc.hosts.preflight import preflight
from osc.hosts.ssh import Ssh
from osc.model.credentials import accounts_for
from osc.model.directory import ClusterDirectory, stored_names
from osc.model.errors import OscError, UsageError, raise_together
from osc.model.layout import lay_out
from osc.model.settings import cluster_name, examine, refuse_changes
from osc.model.state import State
from osc.workflows.aftermath import attended
from osc.workflows.context import Context
from osc.workflows.installation import Installation, Selection
from osc.workflows.package_source import PackageSource


def install_on_hosts(context: Context, selection: Selection, name: str | None) -> None:
    report = context.report
    directory = context.directory(name or _name(context))
    with directory.lock(), _gone_unless_saved(directory):
        stored = directory.load()
        if stored and stored.project:
            raise UsageError(
                f"name: {directory.name} is a cluster in {stored.project}.",
                remedy="Choose another.",
            )
        spec, materials = context.settings_for(directory.name, stored)
        hosts, source = lay_out(spec), PackageSource(spec, report.progress)
        report.progress.say(
            f"Cluster {spec.name}: OpenShift {spec.release.name} on {len(hosts)} hosts of your own"
        )
        context.warn(materials)
        executor_for(spec, "").check()
        state = stored or State(project=None)
        if stored:
            refuse_changes(spec, stored.settings)
        else:
            with report.step("check", "Look at the hosts"), Ssh(hosts, spec, directory) as ssh:
                cluster, problems = preflight(spec, ssh, force=selection.force)
                raise_together(
                    [
                        *problems,
                        *(source.problems() if "prep" in selection.phases else ()),
                        *(source.registry_problems() if "install" in selection.phases else ()),
                    ]
                )
            state.hosts, state.mtu = cluster.hosts, cluster.mtu
        state.settings, state.accounts = spec.to_store(), accounts_for(spec, state.accounts)
        report.cluster = state.cluster(spec)
        installation = Installation(context, directory, state, materials, source)
        if context.dry_run:
            report.state = "planned"
            report.facts["phases"] = installation.foresee(selection)
            return
        directory.save(state)
        report.state, report.resume = "created", ("install", spec.name)
        with attended(context, directory):
            installation.keep_rendered_files()
            installation.run(selection)


def _name(context: Context) -> str:
    """The same master, given again without a name, means the same cluster."""
    master = examine(context.given)[0].master
    for name in () if context.given.settings.get("name") else stored_names(context.state_dir):
        with suppress(OscError):
            if (
                master
                and (state := context.directory(name).load())
                and state.settings.get("master") == master
            ):
                return name
    return cluster_name(context.given)


@contextmanager
def _gone_unless_saved(directory: ClusterDirectory) -> Iterator[None]:
    """The pre-flight notes host keys in the directory before there is a cluster to keep."""
    is_new = not directory.path.exists()
    directory.path.mkdir(mode=0o700, exist_ok=True)
    try:
        yield
    finally:
        if is_new and not directory.load():
            directory.remove()
