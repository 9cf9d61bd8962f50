"""Why a pod is not running, and whether that is final. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from osc.openshift.api import Object, condition_of, name_of

_TRIES = 3  # of a container that dies or cannot start, before it counts as broken
# Docker falls back on the registry's first protocol, so a passing fault can read "not found" once.
_PULL_TRIES = 2
_HOPELESS_STATES = ("InvalidImageName", "ErrImageNeverPull")
_PULL_ENDED = re.compile(r"failed (to pull|pulling) image|successfully pulled", re.IGNORECASE)
_PULL_REFUSED = re.compile(
    r"not found|manifest unknown|unauthorized|authentication (is )?required|access.* denied|x509:",
    re.IGNORECASE,
)
_START_FAILED = re.compile(
    r"failed to (start|create) (with )?(docker|container)|error response from daemon: oci",
    re.IGNORECASE,
)
_EVENTS_OF_NO_CAUSE = (
    "scheduled", "pulling", "pulled", "created", "started", "killing", "successfulcreate",
    "successfuldelete", "successfulmountvolume", "buildstarted", "failedupdate", "back-off",
    "backoff",
)  # fmt: skip


@dataclass(frozen=True)
class Trouble:
    text: str
    is_final: bool = False


def is_serving(pod: Object) -> bool:
    return (
        pod["status"].get("phase") == "Running"
        and condition_of(pod["status"], "Ready").get("status") == "True"
        and not pod["metadata"].get("deletionTimestamp")
    )


def containers_of(pod: Object) -> list[Object]:
    """The containers' statuses, in the order in which they run."""
    status = pod["status"]
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]


def restarts_of(pod: Object) -> int:
    return sum(container.get("restartCount", 0) for container in containers_of(pod))


def trouble_with(pod: Object, events: Sequence[Object], earlier_restarts: int = 0) -> Trouble:
    """`events` may be the whole project's.

    Restarts from before the first look do not count: a router dies for as long as its master is
    down, and is fine afterwards.
    """
    status, containers = pod["status"], containers_of(pod)
    own = [e for e in _by_time(events) if is_about(e, pod)]
    reasons = [status.get("message") or status.get("reason"), *map(_state_in_words, containers)]
    is_final = status.get("phase") == "Failed" or restarts_of(pod) - earlier_restarts >= _TRIES
    if not pod["spec"].get("nodeName"):
        reasons = ["on no node yet", *(event["message"] for event in notable(own)[-1:])]
    elif not any(_state(container, "running") for container in containers):
        if obstacle := _refused_pull(own) or _failed_start(own):
            reasons, is_final = [obstacle], True
        elif any(_state(c, "waiting").get("reason") in _HOPELESS_STATES for c in containers):
            is_final = True
    phase = status.get("phase")
    if phase == "Running":
        phase = "running" if is_serving(pod) else "not ready"
    why = "; ".join(dict.fromkeys(one_line(reason) for reason in reasons if reason))
    return Trouble(f"{name_of(pod)} is {phase}" + (f" ({why})" if why else ""), is_final)


def is_about(event: Object, item: Object) -> bool:
    """Events outlive their object, and a deployer's name can come again."""
    subject = event["involvedObject"]
    return (subject.get("name"), subject.get("uid")) == (name_of(item), item["metadata"].get("uid"))


def notable(events: Sequence[Object]) -> list[Object]:
    """Oldest first, and without those that name no cause. Before 1.2 an event has no type."""
    return [
        event
        for event in _by_time(events)
        if event.get("message") and event.get("reason", "").lower() not in _EVENTS_OF_NO_CAUSE
    ]


def event_in_words(event: Object) -> str:
    count = event.get("count", 1)
    text = f"{event['involvedObject'].get('name')}: {one_line(event['message'])}"
    return f"{text} ({count} times)" if count > 1 else text


def log_queries(pod: Object) -> list[dict[str, str]]:
    """How to ask for the log of each container that has run."""
    queries = []
    for container in containers_of(pod):
        if _state(container, "running") or _state(container, "terminated"):
            queries.append({"container": container["name"]})
        elif _last_exit(container):
            queries.append({"container": container["name"], "previous": "true"})
    return queries


def _refused_pull(events: Sequence[Object]) -> str:
    """Only events tell of the pod's infrastructure image, and keep the cause during a back-off."""
    pulls = [event for event in events if _PULL_ENDED.search(event.get("message", ""))]
    last = pulls[-1] if pulls else {}
    if last.get("count", 1) >= _PULL_TRIES and _PULL_REFUSED.search(last["message"]):
        return str(last["message"])
    return ""


def _failed_start(events: Sequence[Object]) -> str:
    """Each try has an event of its own, since the message names the container's ID."""
    failures: list[Object] = []
    for event in events:
        if _START_FAILED.search(event.get("message", "")):
            failures.append(event)
        elif event.get("reason", "").lower() == "started":
            failures = []
    if sum(event.get("count", 1) for event in failures) >= _TRIES:
        return str(failures[-1]["message"])
    return ""


def _state_in_words(container: Object) -> str:
    if ended := _state(container, "terminated"):
        return _exit_in_words(ended) if ended.get("exitCode") else ""
    waiting = _state(container, "waiting")
    parts = [": ".join(filter(None, [waiting.get("reason"), waiting.get("message")]))]
    if waiting.get("reason") in ("ContainerCreating", "CrashLoopBackOff"):
        parts = [waiting["reason"]]  # their messages add nothing, and the first one's can be false
    if last := _last_exit(container):
        parts.append(f"last time it {_exit_in_words(last)}")
    return "; ".join(filter(None, parts))


def _exit_in_words(ended: Object) -> str:
    reason = "" if ended.get("reason") in ("Error", "Completed") else ended.get("reason")
    # On 3.11 the message can be the end of the log, whose last line has the cause.
    message = ended.get("message", "").strip().rpartition("\n")[2]
    words = [f"exited with status {ended.get('exitCode', 0)}", reason, message]
    return ": ".join(filter(None, words))


def _state(container: Object, name: str) -> Object:
    return (container.get("state") or {}).get(name) or {}


def _last_exit(container: Object) -> Object:
    return (container.get("lastState") or {}).get("terminated") or {}


def _by_time(events: Sequence[Object]) -> list[Object]:
    return sorted(events, key=lambda event: event.get("lastTimestamp") or "")


def one_line(text: str) -> str:
    return " ".join(text.split())[:500]
