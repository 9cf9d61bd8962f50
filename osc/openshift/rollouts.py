"""How far a deployment config has got, from its deployments, pods and events. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from osc.openshift.api import Object, annotations_of, name_of
from osc.openshift.pods import Trouble, event_in_words, is_about, notable, trouble_with

PHASE = "openshift.io/deployment.phase"
_REASON = "openshift.io/deployment.status-reason"
_CONFIG = "openshift.io/deployment-config.name"


@dataclass(frozen=True)
class Rollout:
    config: Object
    controllers: Sequence[Object]  # these three are the whole project's
    pods: Sequence[Object]
    events: Sequence[Object]

    @property
    def latest(self) -> str:
        return f"{name_of(self.config)}-{self.config['status'].get('latestVersion', 0)}"

    @property
    def current(self) -> Object | None:
        """The latest deployment; or if that has failed, the earlier one that took over again."""
        own = [
            c for c in self.controllers if annotations_of(c).get(_CONFIG) == name_of(self.config)
        ]
        latest = next((c for c in own if name_of(c) == self.latest), None)
        if latest and annotations_of(latest).get(PHASE) == "Failed":
            complete = (c for c in own if annotations_of(c).get(PHASE) == "Complete")
            return next((c for c in complete if c["spec"].get("replicas")), latest)
        return latest

    @property
    def suspects(self) -> list[Object]:
        """The current deployment's own pods; or while it has none, its deployer."""
        if not (deployment := self.current):
            return []
        name = name_of(deployment)
        live = [pod for pod in self.pods if not pod["metadata"].get("deletionTimestamp")]
        deployer = [pod for pod in live if name_of(pod) == f"{name}-deploy"]
        if any(pod["status"].get("phase") == "Failed" for pod in deployer):
            return deployer
        own = [
            pod
            for pod in live
            if (pod["metadata"].get("labels") or {}).get("deployment") == name
            and pod["status"].get("phase") != "Failed"  # evicted, and about to be replaced
        ]
        return own or deployer

    def trouble(self, earlier_restarts: Mapping[str, int]) -> Trouble:
        """Why it has no pod that serves."""
        if not (deployment := self.current):
            return Trouble(f"the deployment of {name_of(self.config)} has not started")
        name, notes = name_of(deployment), annotations_of(deployment)
        troubles = [
            trouble_with(pod, self.events, earlier_restarts.get(name_of(pod), 0))
            for pod in self.suspects
        ]
        texts = [trouble.text for trouble in troubles[:3]]
        if notes.get(PHASE) == "Failed":
            why = "; ".join(filter(None, [notes.get(_REASON), *texts]))
            return Trouble(f"deployment {name} has failed" + (f": {why}" if why else ""), True)
        if troubles:
            return Trouble("; ".join(texts), all(trouble.is_final for trouble in troubles))
        refusals = [e for e in notable(self.events) if is_about(e, deployment)]
        if refusals:
            return Trouble(event_in_words(refusals[-1]))
        if notes.get(PHASE) == "Complete" and not deployment["spec"].get("replicas"):
            return Trouble(f"deployment {name} is scaled to 0")
        return Trouble(f"deployment {name} has no pod")
