"""Creates a cluster, installs OpenShift on it and verifies it; or finishes doing so."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

from osc.cloud.blueprint import draw
from osc.cloud.converge import record_facts
from osc.cloud.create import NameTakenError
from osc.cloud.image_choice import boot_image
from osc.cloud.marks import Mark
from osc.cloud.observe import observe
from osc.cloud.resources import Kind
from osc.hosts.executors import executor_for
from osc.hosts.ssh import require_client
from osc.model.cluster import lay_out
from osc.model.credentials import accounts_for
from osc.model.errors import CloudError, OscError, UsageError
from osc.model.files import write_private
from osc.model.settings import cluster_name, refuse_changes
from osc.model.spec import Spec
from osc.model.state import ClusterDirectory, State
from osc.workflows.aftermath import attended
from osc.workflows.context import Context, refuse_other_project
from osc.workflows.install import Installation, Selection
from osc.workflows.package_source import PackageSource
from osc.workflows.servers import Order, check_order, fulfil


def provision(context: Context, selection: Selection, *, existing: str | None = None) -> None:
    """With `existing`, work only on that cluster, whose servers must all be there."""
    report = context.report
    directory = context.directory(cluster_name(context.given) if existing is None else existing)
    with nullcontext() if context.dry_run else directory.lock():
        stored = directory.load() if existing is None else directory.require()
        if stored and not stored.project:
            raise UsageError(
                f"name: {directory.name} is a cluster on hosts of your own.",
                remedy=f"Use `osc install {directory.name}`.",
            )
        spec, materials = context.settings_for(directory.name, stored)
        if spec.master:
            raise UsageError(
                context.given.describe("master", "provision makes its own hosts"),
                remedy="For hosts that you already have, use `osc install`.",
            )
        size = len(lay_out(spec))
        report.progress.say(f"Cluster {spec.name}: OpenShift {spec.ose_version} on {size} hosts")
        context.warn(materials)
        source = PackageSource(spec, report.progress)

        with (
            report.step("check", "Check the settings and the cloud"),
            _noting_refusal(context, directory),
        ):
            state, order = _check(context, spec, stored, source, selection.phases)
            if existing is not None and order.changes.to_create(Kind.SERVER):
                raise UsageError(
                    f"{spec.name} lacks servers.", remedy=f"Run `osc provision --name={spec.name}`."
                )
        hosts = order.blueprint.located(order.snapshot)
        report.cluster = state.cluster(spec, hosts) if len(hosts) == size else None
        installation = Installation(context, directory, state, materials, source)
        if context.dry_run:
            _foresee(context, order, installation, selection)
            return
        if selection.phases and order.changes.to_create(Kind.SERVER):
            source.secret()  # ask now, so that the user can walk away

        with (
            attended(context, directory, is_new=not order.snapshot),
            _noting_refusal(context, directory),
        ):
            _create(order, directory, state, context)
            installation.keep_rendered_files()
            if selection.phases:
                _install(order, installation, selection)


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
    context: Context,
    spec: Spec,
    stored: State | None,
    source: PackageSource,
    phases: Collection[str],
) -> tuple[State, Order]:
    if phases:
        require_client()
        executor_for(spec, "").check()
    cloud = context.connect()
    refuse_other_project(spec.name, stored, cloud)
    namesakes = observe(cloud).named(spec.name)
    state = stored or State(project=cloud.project)
    hosts = lay_out(spec)
    facts = {"release": spec.ose_version, "hosts": str(len(hosts))}
    owner = Mark(spec.name, state.token, facts=facts)
    blueprint = draw(owner.made_by(cloud.user_name, cloud.expiry_after(spec.ttl)), spec, hosts)
    snapshot = namesakes.owned_by(blueprint.owner)
    if namesakes and not snapshot:
        raise NameTakenError(spec.name)
    if snapshot.is_builder:
        raise UsageError(f"name: {spec.name} is an image builder, not a cluster.")
    if snapshot:
        refuse_changes(spec, state.settings)
        context.report.resume = ("provision", f"--name={spec.name}")
        if spec.ttl and "expires" not in snapshot.facts:
            context.report.progress.say(
                f"Warning: ttl counts only for a new cluster. Use `osc extend {spec.name}`."
            )
    else:
        state.image_id, state.hosts, state.verified = "", (), False
    state.accounts = accounts_for(spec, state.accounts)
    new_hosts = len(snapshot.of(Kind.SERVER)) < len(blueprint.hosts)
    problems = source.problems() if "prep" in phases and new_hosts else []
    find_image = partial(boot_image, cloud, spec, state.image_id)
    return state, check_order(cloud, blueprint, snapshot, find_image, problems)


def _foresee(
    context: Context, order: Order, installation: Installation, selection: Selection
) -> None:
    report = context.report
    report.state = "planned"
    report.facts["changes"] = order.changes.as_json()
    up = report.cluster and not order.changes.to_create(Kind.SERVER) and not order.changes.mend
    report.facts["phases"] = installation.foresee(selection) if up else list(selection.phases)


def _create(order: Order, directory: ClusterDirectory, state: State, context: Context) -> None:
    report, spec = context.report, order.blueprint.spec
    state.settings = spec.to_store()
    if order.site:
        state.image_id, state.mtu = order.site.image.id, order.site.mtu
    directory.save(state)  # the token first: whatever is made next can be traced to this directory
    directory.refusal.unlink(missing_ok=True)
    report.resume = ("provision", f"--name={spec.name}")
    state.hosts = fulfil(order, directory, report, "Create the servers")
    directory.save(state)
    report.cluster, report.state = state.cluster(spec), "created"
    report.facts |= {"image_id": state.image_id, "expires_at": order.snapshot.facts.get("expires")}


def _install(order: Order, installation: Installation, selection: Selection) -> None:
    def note(**facts: str) -> None:
        order.snapshot = record_facts(order.cloud, order.snapshot, **facts)

    if order.blueprint.spec.subscribes:
        note(subscribed="yes")  # before any host is, so that a `delete` elsewhere knows
    try:
        verified = installation.run(selection)
    except UsageError:
        raise
    except OscError:
        with suppress(CloudError):  # the failure at hand matters more
            note(state="failed")
        raise
    note(state="ready" if verified else "created")
