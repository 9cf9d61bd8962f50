"""Finds the nodes that a smaller cluster no longer has, and removes their resources."""

from collections.abc import Sequence

from osc.cloud.blueprint import draw
from osc.cloud.remove import remove
from osc.cloud.resources import Kind, Snapshot
from osc.model.cluster import Host
from osc.model.directory import ClusterDirectory
from osc.model.errors import UsageError
from osc.model.layout import lay_out, nodes_to_hold
from osc.model.report import Report
from osc.model.spec import Spec
from osc.model.state import State
from osc.workflows.delete import Doomed, release_all
from osc.workflows.servers import Order


def leaving_nodes(spec: Spec, state: State, snapshot: Snapshot) -> tuple[Host, ...]:
    """Those that have a server, and those that the cluster may know though their server is gone."""
    staying = {host.name for host in lay_out(spec)}
    leaving = {h.name: h for h in (*state.leaving, *state.hosts) if h.name not in staying}
    count = nodes_to_hold(server.part for server in snapshot.of(Kind.SERVER))
    if count > spec.num_nodes:
        larger = spec.with_changes(num_nodes=count)
        located = draw(snapshot.owner, larger, lay_out(larger)).located(snapshot)
        leaving |= {host.name: host for host in located if host.name not in staying}
    return tuple(leaving.values())


def confirm_leaving(leaving: Sequence[Host], spec: Spec, report: Report) -> None:
    names = ", ".join(host.name for host in leaving)
    if not report.progress.can_ask:
        raise UsageError(
            f"num_nodes: going down to {spec.num_nodes} would delete {names}.",
            remedy="To do so without a terminal, give --yes.",
        )
    if not report.progress.confirm(f"Evacuate and delete {names}?"):
        raise UsageError("Nothing was changed.")


def remove_leavers(order: Order, directory: ClusterDirectory, state: State, report: Report) -> None:
    resources = [r for r in order.snapshot.resources if r.host in order.blueprint.spared]
    anchors = order.snapshot.of(Kind.GROUP)  # which tell whether hosts are subscribed
    with_leavers = state.model_copy(update={"hosts": state.leaving})
    release_all(
        [Doomed(directory.name, Snapshot((*anchors, *resources)), directory, with_leavers)], report
    )
    with report.step("remove", "Delete the former nodes") as step:
        step.changed = True
        remove(order.cloud, resources, report.progress)
    state.leaving = ()
    directory.save(state)
