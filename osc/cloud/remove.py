"""Removes resources in the order that their ties demand, going on past any that will not go."""

from collections import Counter
from collections.abc import Iterable, Sequence

from osc.cloud.connection import Cloud, RequestError
from osc.cloud.observe import UnlistedVolumesError, observe
from osc.cloud.resources import ANCHOR, Kind, Resource, Snapshot
from osc.cloud.rest import delete, list_all
from osc.model.concurrency import attempts, in_parallel
from osc.model.errors import CloudError
from osc.model.report import Progress

_PATIENCE_S = 600
_VOLUME_REFUSALS = 3


class LeftoversError(CloudError):
    owners: set[tuple[str, str]]  # of what is left


def remove(
    cloud: Cloud, resources: Iterable[Resource], progress: Progress, *, unseen: str = ""
) -> None:
    """With a reason why some resources are `unseen`, anchors stay, by which those can be found."""
    _Removal(cloud, Snapshot(tuple(resources), unseen), progress).run()


class _Removal:
    def __init__(self, cloud: Cloud, doomed: Snapshot, progress: Progress) -> None:
        self._cloud, self._doomed, self._progress = cloud, doomed, progress
        self._left: dict[str, str] = {}  # by ID: what remains, and why

    def run(self) -> None:
        servers, groups = self._doomed.of(Kind.SERVER), self._doomed.of(Kind.GROUP)
        group_ids = {group.id for group in groups}
        rules = [rule for rule in self._doomed.of(Kind.RULE) if rule.holder_id not in group_ids]
        self._delete([*servers, *self._doomed.of(Kind.ADDRESS), *rules])
        self._await_servers(servers)
        self._delete(self._free(Kind.PORT))
        self._delete_volumes()
        self._delete([group for group in groups if group.part != ANCHOR])
        anchors = [group for group in groups if group.part == ANCHOR]
        if self._doomed.unseen:
            self._left["unseen"] = f"any volumes: {self._doomed.unseen}"
        unfinished = self._unfinished()
        self._keep((a for a in anchors if a.owner in unfinished), "kept until the rest is gone")
        self._delete([anchor for anchor in anchors if anchor.owner not in unfinished])
        if self._left:
            error = LeftoversError(
                "Could not remove:" + "".join(f"\n- {line}" for line in self._left.values()),
                remedy="Deal with the causes, then run the command again.",
            )
            error.owners = self._unfinished()
            raise error

    def _unfinished(self) -> set[tuple[str, str]]:
        doomed = self._doomed
        return {r.owner for r in doomed.resources if doomed.unseen or r.id in self._left}

    def _keep(self, resources: Iterable[Resource], reason: str) -> None:
        self._left |= {resource.id: f"{resource}: {reason}" for resource in resources}

    def _free(self, kind: Kind) -> list[Resource]:
        """Those of a kind that no remaining server uses."""
        leaving = {"", *(s.id for s in self._doomed.of(Kind.SERVER) if s.id not in self._left)}
        held = [resource for resource in self._doomed.of(kind) if resource.holder_id not in leaving]
        if held:
            # The cloud can go on naming a server for a while after it has gone.
            leaving |= {resource.holder_id for resource in held} - self._server_ids()
        for resource in held:
            if resource.holder_id not in leaving:
                self._keep([resource], f"in use by server {resource.holder_id}")
        return [resource for resource in self._doomed.of(kind) if resource.id not in self._left]

    def _delete(self, resources: Sequence[Resource]) -> None:
        if resources:
            kinds = dict.fromkeys(f"{resource.kind}s" for resource in resources)
            self._progress.doing(f"removing {' and '.join(kinds)}")
        for resource, refusal in zip(resources, in_parallel(self._ask, resources), strict=True):
            if refusal:
                self._keep([resource], refusal)

    def _ask(self, resource: Resource) -> str:
        """Ask for its removal, and return the reason for a refusal."""
        try:
            delete(self._cloud, resource.kind, f"the {resource}", resource.id)
        except RequestError as error:
            if resource.kind == Kind.GROUP and error.status == 409:
                return self._users_of(resource) or error.reason
            return error.reason
        return ""

    def _users_of(self, group: Resource) -> str:
        ports = [p for p in list_all(self._cloud, Kind.PORT) if group.id in p["security_groups"]]
        users = ", ".join("port {name} ({id})".format(**port) for port in ports)
        return f"in use by {users}" if users else ""

    def _server_ids(self) -> set[str]:
        return {server["id"] for server in list_all(self._cloud, Kind.SERVER, details=False)}

    def _await_servers(self, servers: Sequence[Resource]) -> None:
        waiting = [server for server in servers if server.id not in self._left]
        for _ in attempts(_PATIENCE_S, first_pause_s=0.3):
            present = self._server_ids() if waiting else set()
            waiting = [server for server in waiting if server.id in present]
            if not waiting:
                return
            self._progress.doing(f"waiting for servers to go: {len(waiting)} left")
        self._keep(waiting, f"still there after {_PATIENCE_S} s")

    def _delete_volumes(self) -> None:
        """Nova removes a server's volumes by itself, so a refusal may mean that it has begun."""
        waiting = self._free(Kind.VOLUME)
        refusals: Counter[str] = Counter()
        for _ in attempts(_PATIENCE_S):
            ids = {volume.id for volume in waiting if volume.id not in self._left}
            try:
                present = observe(self._cloud, Kind.VOLUME).resources if ids else ()
            except UnlistedVolumesError as error:
                self._keep(waiting, error.cause)
                return
            waiting = [volume for volume in present if volume.id in ids]
            if not waiting:
                return
            self._progress.doing(f"waiting for volumes to go: {len(waiting)} left")
            idle = [v for v in waiting if v.status == "available" or v.status.startswith("error")]
            for volume, refusal in zip(idle, in_parallel(self._ask, idle), strict=True):
                refusals[volume.id] += 1
                if refusals[volume.id] > _VOLUME_REFUSALS:
                    self._keep([volume], refusal or f"its status is {volume.status}")
        for volume in waiting:
            self._keep([volume], f"still {volume.status} after {_PATIENCE_S} s")
