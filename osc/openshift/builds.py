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
    has_ended = status["phase"] in _FAILED
    of_pod = pods.trouble_with(pod, events) if pod and not pods.is_serving(pod) else Trouble("")
    why = "; ".join(filter(None, [status.get("message", "").rstrip("."), of_pod.text]))
    text = f"the build {'ended as' if has_ended else 'is'} {status['phase']}"
    return Trouble(f"{text}: {why}" if why else text, has_ended or of_pod.is_final)


class Build:
    def __init__(self, api: Api, project: str, config: str) -> None:
        self._api, self._project, self._config = api, project, config
        self._name = ""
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
        self._name = name_of(builds[0])
        self._pod = api.find(path_of("pods", project, f"{self._name}-build"))
        if builds[0]["status"]["phase"] != "Complete":
            self._events = api.items(path_of("events", project))
            trouble = trouble_with_build(builds[0], self._pod, self._events)
            raise FailedError(trouble.text) if trouble.is_final else NotYetError(trouble.text)

    def log(self) -> str:
        """The pod's, since a request for the build's own waits until the build is running."""
        with suppress(UnmetError):
            if pod := self._api.find(path_of("pods", self._project, f"{self._name}-build")):
                return evidence.log_of(self._api, pod)
        return ""

    def last_events(self) -> list[str]:
        return evidence.last_events(self._events, self._name)
