"""One look at the masters and the nodes. A probe returns what it saw, or raises what is wrong."""

from collections.abc import Sequence

from osc.model.cluster import Host, Role
from osc.openshift.api import Api, condition_of, describe, name_of, path_of
from osc.openshift.errors import NotYetError

_MOST_NAMED = 5


def some_of(texts: Sequence[str]) -> str:
    """A list that stays short, however large the cluster is."""
    named = "; ".join(texts[:_MOST_NAMED])
    if len(texts) > _MOST_NAMED:
        return f"{named}; and {len(texts) - _MOST_NAMED} more"
    return named


def api_healthy(api: Api) -> str:
    for path in ("/healthz", "/healthz/ready"):
        response = api.as_anyone(path)
        if response.status != 200 or response.data.strip() != b"ok":
            raise NotYetError(f"{path} gave {describe(response)}")
    return f"{api.cluster.api_url} is healthy"


def masters_healthy(api: Api, down: dict[Host, str]) -> str:
    """`down` is left holding what is wrong with each master."""
    masters = api.cluster.having(Role.MASTER)
    down.clear()
    for master in masters:
        try:
            response = api.from_master(master, "/healthz/ready")
            if response.status != 200:
                down[master] = f"/healthz/ready gave {describe(response)}"
        except NotYetError as error:
            down[master] = str(error)
    if down:
        raise NotYetError(some_of([f"{host.hostname}: {why}" for host, why in down.items()]))
    return f"all {len(masters)} are healthy"


def nodes_ready(api: Api, unready: dict[Host, str]) -> str:
    """`unready` is left holding what is wrong with each node.

    It goes by the nodes that are expected, since an empty list of nodes is no error to the API.
    """
    listed = {name_of(node): node for node in api.items(path_of("nodes"))}
    unready.clear()
    for host in api.cluster.nodes:
        if host.hostname not in listed:
            unready[host] = "has not registered"
            continue
        ready = condition_of(listed[host.hostname].get("status") or {}, "Ready")
        if ready.get("status") != "True":
            why = ready.get("message") or ready.get("reason")  # Origin 1.0 has only the reason
            unready[host] = f"is not Ready ({why})" if why else "is not Ready"
    if unready:
        raise NotYetError(some_of([f"{host.hostname} {why}" for host, why in unready.items()]))
    return f"all {len(api.cluster.nodes)} are Ready"
