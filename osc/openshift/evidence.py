"""Fetches what explains a failure: pods' logs and events. What cannot be had is left out."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlencode

from osc.openshift import pods
from osc.openshift.api import Api, Object, name_of, path_of
from osc.openshift.errors import UnmetError

_LOG_LINES = 10
_EVENTS = 5


def log_of(api: Api, pod: Object, *, last_lines: int = 0) -> str:
    """Origin 1.0 gives the whole log even if it is asked for its end."""
    path = path_of("pods", pod["metadata"]["namespace"], f"{name_of(pod)}/log")
    limit = {"tailLines": str(last_lines)} if last_lines else {}
    log = ""
    for query in pods.log_queries(pod):
        with suppress(UnmetError):
            log += api.text(f"{path}?{urlencode(query | limit)}")
    return log


def end_of_log(owner: str, log: str) -> list[str]:
    lines = [line for line in log.splitlines() if line.strip()][-_LOG_LINES:]
    return [f"The log of {owner} ends:", *(f"  {line[:300]}" for line in lines)] if lines else []


def ends_of_logs(api: Api, suspects: Sequence[Object]) -> list[str]:
    return [
        line
        for pod in suspects
        for line in end_of_log(name_of(pod), log_of(api, pod, last_lines=_LOG_LINES))
    ]


def last_events(events: Sequence[Object], owner: Object, said: str) -> list[str]:
    """Of a deployment or a build and of its pods, which may be gone, less what has been said."""
    since = owner["metadata"].get("creationTimestamp") or ""  # an earlier one had the same name
    news = [
        event
        for event in pods.notable(events)
        if f"{event['involvedObject'].get('name')}-".startswith(f"{name_of(owner)}-")
        and (event.get("lastTimestamp") or "") >= since
        and pods.one_line(event["message"]) not in said
    ]
    lines = [f"  {pods.event_in_words(event)}" for event in news[-_EVENTS:]]
    return ["Events:", *lines] if lines else []
