"""What osc remembers of a cluster, and the formats in which it has been stored."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from osc.model.cluster import DEFAULT_MTU, Cluster, Host
from osc.model.credentials import Account
from osc.model.errors import UsageError
from osc.model.spec import Spec

FORMAT = 2
# What a cluster of format 1 has, though its settings do not say so.
_OF_FORMAT_1 = {
    "distribution": "enterprise",
    "num_masters": 1,
    "registry_volume_size": 0,
    "load_balancer": None,
    "name_server": None,
}


@dataclass(frozen=True)
class Project:
    """Where a cluster lives."""

    auth_url: str
    region: str
    id: str
    name: str

    def __str__(self) -> str:
        return f"project {self.name or self.id} at {self.auth_url}" + (
            f" ({self.region})" if self.region else ""
        )

    def is_same(self, other: "Project") -> bool:
        # One cloud answers at several URLs, and project IDs do not repeat between clouds.
        return self.id == other.id and self.region == other.region


class State(BaseModel):
    format: int = FORMAT
    project: Project | None  # none for hosts that the user brought
    token: str = Field(default_factory=lambda: secrets.token_hex(8))  # in each resource's mark
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))  # in each phase's digests
    settings: dict[str, Any] = {}
    accounts: dict[str, Account] = {}
    image_id: str = ""
    mtu: int = DEFAULT_MTU
    hosts: tuple[Host, ...] = ()
    leaving: tuple[Host, ...] = ()  # nodes that the cluster is shrinking by
    is_temporary: bool = False  # an image builder or a test, which ends with its command
    verified: bool = False  # the checks have passed since the last phase ran

    def cluster(self, spec: Spec, hosts: tuple[Host, ...] | None = None) -> Cluster:
        return Cluster(spec, self.hosts if hosts is None else hosts, self.mtu)


class UnreadableStateError(UsageError):
    pass


def parse_state(data: bytes, source: Path, name: str) -> State:
    try:
        stored = json.loads(data)
        if stored["format"] > FORMAT:
            raise UsageError(
                f"A newer osc wrote {source} (format {stored['format']}).",
                remedy="Upgrade osc. To delete the cluster without, give another --state-dir.",
            )
        if stored["format"] == 1:
            stored |= {"format": FORMAT, "settings": _OF_FORMAT_1 | stored["settings"]}
        return State.model_validate(stored)
    except (ValueError, KeyError, TypeError):
        raise UnreadableStateError(
            f"{source} is damaged.",
            remedy=f"Restore it from a copy, or start afresh after `osc delete {name}`.",
        ) from None
