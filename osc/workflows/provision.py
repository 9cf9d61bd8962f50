"""Creates a cluster, installs OpenShift on it and verifies it; or finishes or resizes one."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial

from osc.cloud.blueprint import draw
from osc.cloud.converge import record_facts
from osc.cloud.create import NameTakenError
from osc.cloud.image_choice import boot_image
from osc.cloud.marks import Mark
from osc.cloud.observe import observe
from osc.cloud.plan import plan
from osc.cloud.resources import Kind
from osc.hosts.executors import executor_for
from osc.hosts.host_keys import HostKeys
from osc.hosts.ssh import require_client
from osc.model.credentials import accounts_for
from osc.model.directory import ClusterDirectory
from osc.model.errors import CloudError, OscError, UsageError
from osc.model.files import write_private
from osc.model.layout import lay_out
from osc.model.settings import cluster_name, refuse_changes
from osc.model.spec import Spec
from osc.model.state import State
from osc.workflows.aftermath import attended
from osc.workflows.context import Context
from osc.workflows.installation import Installation, Selection
from osc.workflows.ownership import refuse_other_project
from osc.workflows.package_source import PackageSource
from osc.workflows.servers import Order, check_order, fulfil
from osc.workflows.shrink import confirm_leaving, leaving_nodes, remove_leavers


def provision(
    context: Context,
    selection: Selection,
    *,
    existing: str | None = None,
    may_resize: bool = True,
    ask: bool = True,
) -> None:
    """With `existing`, work only on that cluster, which must be there."""
    report = context.report
    directory = context.directory(cluster_name(context.given) if existing is None else existing)
    with nullcontext() if context.dry_run else directory.lock():
        stored = directory.load() if existing is None else directory.require()
        _refuse_own_hosts(context, directory.name, stored)
        spec, materials = context.settings_for(directory.name, stored)
        size = len(lay_out(spec))
        report.progress.say(f"Cluster {spec.name}: OpenShift {spec.release.name} on {size} hosts")
        context.warn(materials)
        source = PackageSource(spec, report.progress)

        with (
            report.step("check", "Check the settings and the cloud"),
            _noting_refusal(context, directory),
        ):
            state, order = _check(context, spec, stored, source, selection)
            if existing is not None:
                _refuse_overreach(order, state, may_resize=may_resize)
        hosts = order.blueprint.located(order.snapshot)
        report.cluster = state.cluster(spec, hosts) if len(hosts) == size else None
        installation = Installation(context, directory, state, materials, source)
        if context.dry_run:
            _foresee(context, order, installation, selection)
            return
        if state.leaving and not selection.phases and any(map(HostKeys(directory).own_keys, hosts)):
            raise UsageError("--no-install cannot remove nodes, which must be evacuated first.")
        if state.leaving and ask:
            confirm_leaving(state.leaving, spec, report)
        if selection.phases and order.changes.to_create(Kind.SERVER):
            source.secret()  # ask now, so that the user can walk away

        with (
            attended(context, directory, is_new=not order.snapshot),
            _noting_refusal(context, directory),
        ):
            _create(order, directory, state, context)
            installation.keep_rendered_files()
            _install(order, installation, selection)


def _refuse_own_hosts(context: Context, name: str, stored: State | None) -> None:
    if stored and not stored.project:
        raise UsageError(
            f"name: {name} is a cluster on hosts of your own.", remedy=f"Use `osc install {name}`."
        )
    if context.given.settings.get("master"):
        raise UsageError(
            context.given.describe("master", "provision makes its own hosts"),
            remedy="For hosts that you already have, use `osc install`.",
        )


def _refuse_overreach(order: Order, state: State, *, may_resize: bool) -> None:
    name = order.blueprint.spec.name
    remedy = f"Run `osc provision --name={name}`."
    if not order.snapshot or (order.changes.to_create(Kind.SERVER) and not may_resize):
        raise UsageError(f"{name} lacks servers.", remedy=remedy)
    if state.leaving and not may_resize:
        raise UsageError(f"{name} has more nodes than num_nodes says.", remedy=remedy)


@contextmanager
def _noting_refusal(context: Context, directory: ClusterDirectory) -> Iterator[None]:
    """So that the `osc delete` in a loser's trap spares the winner of a race for the name."""
    try:
        yield
    except NameTakenError:
        if not context.dry_run:
            write_private(directory.refusal, "")
        context.report.resume = ()
        raise


def _check(
    context: Context, spec: Spec, stored: State | None, source: PackageSource, selection: Selection
) -> tuple[State, Order]:
    if selection.phases:
        require_client()
        executor_for(spec, "").check()
    cloud = context.connect()
    refuse_other_project(spec.name, stored, cloud)
    namesakes = observe(cloud).named(spec.name)
    state = stored or State(project=cloud.project, is_temporary=context.is_trial)
    hosts = lay_out(spec)
    owner = Mark(
        spec.name, state.token, facts={"release": spec.release.name, "hosts": str(len(hosts))}
    )
    snapshot = namesakes.owned_by(owner)
    if namesakes and not snapshot:
        raise NameTakenError(spec.name)
    if snapshot.is_builder:
        raise UsageError(f"name: {spec.name} is an image builder, not a cluster.")
    if snapshot:
        refuse_changes(spec, state.settings)
        if state.hosts:
            context.directory(spec.name).require_keys()
        if spec.ttl and "expires" not in snapshot.facts:
            context.report.progress.say(
                f"Warning: ttl counts only for a new cluster. Use `osc extend {spec.name}`."
            )
    else:
        state.image_id, state.hosts, state.leaving, state.verified = "", (), (), False
    state.accounts = accounts_for(spec, state.accounts)
    state.leaving = leaving_nodes(spec, state, snapshot)
    blueprint = replace(
        draw(owner.made_by(cloud.user_name, cloud.expiry_after(spec.ttl)), spec, hosts),
        spared=frozenset(host.name for host in state.leaving),
    )
    new_hosts = "prep" in selection.phases and plan(blueprint, snapshot).to_create(Kind.SERVER)
    problems = [*source.problems(), *source.registry_problems()] if new_hosts else []
    find_image = partial(boot_image, cloud, spec, state.image_id)
    return state, check_order(cloud, blueprint, snapshot, find_image, problems)


def _foresee(
    context: Context, order: Order, installation: Installation, selection: Selection
) -> None:
    report = context.report
    report.state = "planned"
    report.facts["changes"] = plan(
        replace(order.blueprint, spared=frozenset()), order.snapshot
    ).as_json()
    up = report.cluster and not order.changes.to_create(Kind.SERVER) and not order.changes.mend
    phases = installation.foresee(selection) if up else list(selection.phases)
    report.facts["phases"] = ["retire"] * bool(installation.state.leaving and phases) + phases


def _create(order: Order, directory: ClusterDirectory, state: State, context: Context) -> None:
    report, spec = context.report, order.blueprint.spec
    state.settings = spec.to_store()
    state.hosts = tuple(host for host in state.hosts if host.name not in order.blueprint.spared)
    if order.site:
        state.image_id, state.mtu = order.site.image.id, order.site.mtu
    directory.save(state)  # the token first: whatever is made next can be traced to this directory
    directory.refusal.unlink(missing_ok=True)
    report.resume = ("provision", f"--name={spec.name}", *["--yes"] * bool(state.leaving))
    if order.snapshot.facts.get("subscribed") == "yes":
        dead = [r for r in order.changes.remove if r.kind == Kind.SERVER and r.has_run]
        report.facts["still_subscribed"] = [{"name": r.name, "reason": "It died."} for r in dead]
    state.hosts = fulfil(order, directory, report, "Create the servers")
    directory.save(state)
    report.cluster, report.state = state.cluster(spec), "created"
    report.facts |= {"image_id": state.image_id, "expires_at": order.snapshot.facts.get("expires")}


def _install(order: Order, installation: Installation, selection: Selection) -> None:
    def note(**facts: str) -> None:
        order.snapshot = record_facts(order.cloud, order.snapshot, **facts)

    def finish_shrinking() -> None:
        if installation.state.leaving:
            remove_leavers(order, installation.directory, installation.state, installation.report)

    size = order.blueprint.owner.facts["hosts"]
    if size != order.snapshot.facts.get("hosts"):
        note(hosts=size, state="")
    if not selection.phases:
        finish_shrinking()
        return
    if order.blueprint.spec.subscribes:
        note(subscribed="yes")  # before any host is, so that a `delete` elsewhere knows
    try:
        has_started = any(resource.kind == Kind.SERVER for resource in order.changes.mend)
        verified = installation.run(selection, finish_shrinking, has_started_servers=has_started)
    except UsageError:
        raise
    except OscError:
        with suppress(CloudError):  # the failure at hand matters more
            note(state="failed")
        raise
    note(state="ready" if verified else "created")
