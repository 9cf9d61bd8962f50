"""Follows a build to its end."""

from collections.abc import Sequence
from contextlib import suppress

from osc.openshift import evidence, pods
from osc.openshift.api import Api, Object, name_of, path_of
from osc.openshift.errors import FailedError, NotYetError, UnmetError
from osc.openshift.pods import Trouble

_FAILED = ("Failed", "Error", "Cancelled")


def trouble_with_build(build: Object, pod: Object | None, events: Sequence[Object]) -> Trouble:
    """Why a build is not complete."""
    status = build["status"]
    phase = status["phase"]
    if pod and pod["status"].get("phase") == "Failed":  # the build is about to follow it
        phase = "Failed"
    has_ended = phase in _FAILED
    of_pod = pods.trouble_with(pod, events) if pod and not pods.is_serving(pod) else Trouble("")
    why = "; ".join(filter(None, [status.get("message", "").rstrip("."), of_pod.text]))
    text = f"the build {'ended as' if has_ended else 'is'} {phase}"
    return Trouble(f"{text}: {why}" if why else text, has_ended or of_pod.is_final)


class Build:
    def __init__(self, api: Api, project: str, config: str) -> None:
        self._api, self._project, self._config = api, project, config
        self._build: Object | None = None
        self._pod: Object | None = None
        self._events: list[Object] = []

    def has_node(self) -> None:
        """Start the build, and pass once it is a node's turn to run it."""
        try:
            self.is_complete()
        except NotYetError:
            if not (self._pod and self._pod["spec"].get("nodeName")):
                raise

    def is_complete(self) -> None:
        api, project = self._api, self._project
        if not (builds := api.items(path_of("builds", project))):
            request = path_of("buildconfigs", project, f"{self._config}/instantiate")
            api.create(request, "BuildRequest", self._config)
            raise NotYetError("the build has not started")
        self._build = builds[0]
        self._pod = self._find_pod(self._build)
        if self._build["status"]["phase"] != "Complete":
            self._events = api.items(path_of("events", project))
            trouble = trouble_with_build(self._build, self._pod, self._events)
            raise FailedError(trouble.text) if trouble.is_final else NotYetError(trouble.text)

    def log(self) -> str:
        """The pod's, since a request for the build's own waits until the build is running."""
        with suppress(UnmetError):
            if self._build and (pod := self._find_pod(self._build)):
                return evidence.log_of(self._api, pod)
        return ""

    def last_events(self, said: str) -> list[str]:
        return evidence.last_events(self._events, self._build, said) if self._build else []

    def _find_pod(self, build: Object) -> Object | None:
        return self._api.find(path_of("pods", self._project, f"{name_of(build)}-build"))
