"""The phases of an install, and whether a host still needs each."""

import hashlib
import hmac
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from osc.hosts import phase_inputs
from osc.hosts.phase_inputs import UNDIGESTED, Inputs
from osc.hosts.playbook import Run
from osc.hosts.recipes import playbook_digest
from osc.hosts.records import Digests
from osc.model.cluster import Cluster, Host, Role


@dataclass(frozen=True)
class Phase:
    name: str
    title: str
    build: Callable[[Inputs], Run]
    # The first host with this role takes part in every run, and alone answers for the files.
    lead: Role | None = None
    runs_on_all: bool = False  # whenever any host needs it, unless those only join the cluster
    names_every_node: bool = False  # else the others need not run it when a node comes or goes
    outdates: tuple[str, ...] = ()  # phases that must follow whenever it has run on all
    uses_accounts: bool = False

    def lead_of(self, cluster: Cluster) -> Host | None:
        return next(iter(cluster.having(self.lead)), None) if self.lead else None

    def digests(self, inputs: Inputs) -> dict[Host, Digests]:
        """For each of the phase's hosts, a digest of each input. The salt hides what they were."""

        def digested(values: Mapping[str, Any]) -> dict[str, str]:
            return {
                name.removeprefix("osc_"): hmac.new(
                    inputs.salt.encode(), json.dumps(value, sort_keys=True).encode(), "sha256"
                ).hexdigest()[:16]
                for name, value in values.items()
            }

        # The inventory holds users and the registry's password, and neither must run the installer.
        cluster = inputs.cluster
        cluster = replace(cluster, spec=cluster.spec.with_changes(registry_password=None))
        inputs = replace(
            inputs, cluster=cluster, accounts=inputs.accounts if self.uses_accounts else {}
        )
        run = self.build(inputs)
        common = run if self.names_every_node else self.build(replace(inputs, cluster=cluster.core))
        files: dict[str, dict[str, str]] = {}
        for path, data in common.files.items():
            checksum = hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()
            files.setdefault(path.partition("/")[0], {})[path] = checksum
        files.pop(UNDIGESTED, None)
        shared = digested({"playbook": playbook_digest(self.name), **common.variables})
        lead, of_lead = self.lead_of(cluster), digested({**common.causes, **files})
        return {
            host: shared | digested(own) | (of_lead if lead in (host, None) else {})
            for host, own in run.hosts.items()
        }


def drift(wanted: Digests, recorded: Digests | None) -> list[str] | None:
    """The names of the inputs that have changed; None if the phase has not been completed."""
    if recorded is None:
        return None
    return sorted(name for name in {*wanted, *recorded} if wanted.get(name) != recorded.get(name))


PREP = Phase("prep", "Prepare the hosts", phase_inputs.prep)
DNS = Phase("dns", "Set up DNS", phase_inputs.dns, lead=Role.DNS, names_every_node=True)
INSTALL = Phase(
    "install",
    "Run the installer",
    phase_inputs.install,
    lead=Role.MASTER,
    runs_on_all=True,
    outdates=("post",),
)
POST = Phase(
    "post",
    "Add users, registry and router",
    phase_inputs.post,
    lead=Role.MASTER,
    runs_on_all=True,
    uses_accounts=True,
)
PHASES = (PREP, DNS, INSTALL, POST)
