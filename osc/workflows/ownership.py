"""Tells a cluster's own resources from those of a namesake, and of another project."""

from osc.cloud.connection import Cloud
from osc.cloud.marks import Mark
from osc.cloud.observe import observe
from osc.cloud.resources import Kind, Snapshot
from osc.model.errors import UsageError
from osc.model.state import State


class NoSuchClusterError(UsageError):
    def __init__(self, name: str, cloud: Cloud) -> None:
        super().__init__(
            f"There is no cluster named {name} in {cloud.project}.", remedy="See `osc list`."
        )


def refuse_other_project(name: str, state: State | None, cloud: Cloud) -> None:
    if state and state.project and not state.project.is_same(cloud.project):
        raise UsageError(
            f"{name} lives in {state.project}, but the credentials are for {cloud.project}.",
            remedy="Use that project's credentials, or another --state-dir.",
        )


def own_part(everything: Snapshot, name: str, state: State | None) -> Snapshot:
    """With no state to give a token, all of that name."""
    return everything.owned_by(Mark(name, state.token)) if state else everything.named(name)


def observe_own(cloud: Cloud, name: str, state: State | None, *kinds: Kind) -> Snapshot:
    refuse_other_project(name, state, cloud)
    return own_part(observe(cloud, *kinds), name, state)
