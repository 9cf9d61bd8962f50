"""`osc install`, for a cluster in the cloud or for hosts that the user brings."""

from osc.model.errors import UsageError
from osc.workflows.brought_hosts import install_on_hosts
from osc.workflows.context import Context
from osc.workflows.installation import Selection
from osc.workflows.provision import provision


def install(context: Context, selection: Selection, name: str | None) -> None:
    has_master = bool(context.given.settings.get("master"))
    if name is None and not has_master and not (name := context.given.settings.get("name")):
        raise UsageError(
            "Give a cluster's ID, or --master and --nodes.", remedy="See `osc install --help`."
        )
    state = None if name is None else context.directory(name).load()
    if state.project if state else not has_master:
        provision(context, selection, existing=name, may_resize=False)
    else:
        install_on_hosts(context, selection, name)
