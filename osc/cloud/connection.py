"""The session with the cloud: credentials, time limits, retries, and errors in users' words."""

import logging
import os
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import keystoneauth1.exceptions as keystone
import openstack
import requests
from openstack import exceptions as sdk

from osc.model.concurrency import pause
from osc.model.errors import CloudError, UsageError
from osc.model.redaction import protect
from osc.model.state import Project
from osc.model.times import stamp

Value = TypeVar("Value")
log = logging.getLogger(__name__)

REQUEST_TIMEOUT_S = 120
_RETRY_PAUSES_S = (0.5, 1, 2, 4, 8, 8, 8, 8)
# A conflict that has not passed in a moment will not, and a rate limit will however long it takes.
_RETRIES = {409: 2, 429: len(_RETRY_PAUSES_S)}
_USUAL_RETRIES = 4
_LONGEST_RETRY_AFTER_S = 60
_PASSING_STATUSES = (409, 429, 500, 502, 503, 504)
# Not the word in a URL, which a lost connection's message quotes.
_LASTING = re.compile("(?<!/)quota|no more ip addresses|certificate.verify.failed", re.IGNORECASE)
_FAILURES = (sdk.SDKException, keystone.ClientException, requests.RequestException)
_UNANSWERED = (
    keystone.RetriableConnectionFailure,
    keystone.UnknownConnectionError,
    keystone.DiscoveryFailure,
    sdk.ServiceDiscoveryException,
    requests.RequestException,  # an answer that was cut short, or was not JSON
)
_CA_REMEDY = "Name the cloud's CA with `cacert` in clouds.yaml, or with OS_CACERT."
_CREDENTIALS_REMEDY = "Source your project's openrc file, or give --os-cloud or OS_CLOUD."


class RequestError(CloudError):
    """One request's failure. It is `passing` if the same request may well work soon."""

    def __init__(self, action: str, error: Exception) -> None:
        self.status = getattr(error, "status_code", None) or getattr(error, "http_status", None)
        headers = getattr(getattr(error, "response", None), "headers", {})
        asked = headers.get("Retry-After", "")
        self.retry_after_s = min(int(asked), _LONGEST_RETRY_AFTER_S) if asked.isdecimal() else 0
        text = str(getattr(error, "details", None) or error)
        self.reason = " ".join(re.sub(r"<br ?/>", " ", text).split())[:500]
        # A page's marker is gone when someone has deleted that item since the page before.
        lost_its_page = self.status in (400, 404) and "marker" in self.reason.lower()
        self.passing = not _LASTING.search(self.reason) and (
            self.status in _PASSING_STATUSES or lost_its_page or isinstance(error, _UNANSWERED)
        )
        status = f" (HTTP {self.status})" if self.status and "HTTP" not in self.reason else ""
        super().__init__(f"Could not {action}: {self.reason}{status}")


class _SkippedFiles(logging.Handler):
    """The SDK only logs a clouds.yaml that it cannot parse, and quotes the line, secret or not."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        for mark in filter(None, (getattr(arg, "problem_mark", None) for arg in record.args or ())):
            self.notes.append(f"{mark.name}, line {mark.line + 1}, is not valid YAML.")


class Cloud:
    def __init__(self, name: str | None) -> None:
        # The SDK warns about its own internals, which users can do nothing about.
        warnings.filterwarnings("ignore", module="openstack")
        # As in the `openstack` client, these beat an entry of clouds.yaml.
        given = {key: os.environ.get(f"OS_{key.upper()}") for key in ("region_name", "cacert")}
        overrides: dict[str, Any] = {key: value for key, value in given.items() if value}
        logging.getLogger("openstack.config").addHandler(skipped := _SkippedFiles())
        try:
            connection = openstack.connect(cloud=name, app_name="osc", **overrides)
            session = connection.session
        except (sdk.SDKException, keystone.ClientException) as error:
            cause = " ".join([f"No usable cloud credentials: {error}", *skipped.notes])
            raise UsageError(cause, remedy=_CREDENTIALS_REMEDY) from error
        session.timeout = session.timeout or REQUEST_TIMEOUT_S  # `api_timeout`, in clouds.yaml
        auth = connection.config.get_auth_args()
        for key, value in auth.items():
            if re.search("password|secret|token", key):
                protect(str(value))
        self._clock_offset = timedelta()
        session.session.hooks["response"].append(self._note_response)
        self.sdk: Any = connection
        self.project = self._log_in(str(auth.get("auth_url", "")))

    def _log_in(self, auth_url: str) -> Project:
        session = self.sdk.session
        try:
            access = self.call(f"log in at {auth_url}", lambda: session.auth.get_access(session))
        except RequestError as error:
            is_untrusted = "certificate verify failed" in error.reason
            error.remedy = _CA_REMEDY if is_untrusted else _CREDENTIALS_REMEDY
            raise
        if not access.project_id:
            raise UsageError("The cloud credentials name no project.", remedy=_CREDENTIALS_REMEDY)
        self.user_id: str = access.user_id
        self.user_name: str = access.username or access.user_id
        region = self.sdk.config.get_region_name() or self._only_region(access)
        return Project(auth_url, region, access.project_id, access.project_name or "")

    @staticmethod
    def _only_region(access: Any) -> str:
        """The region that the SDK falls back on, so that naming it later changes nothing."""
        endpoints = access.service_catalog.get_endpoint_data_list(service_type="compute")
        return str(endpoints[0].region_name or "") if endpoints else ""

    @property
    def has_volumes(self) -> bool:
        return bool(self.sdk.has_service("block-storage"))

    def now(self) -> datetime:
        """By the cloud's clock, so that a machine whose own is wrong reaps nothing early."""
        return datetime.now(UTC) + self._clock_offset

    def expiry_after(self, ttl_s: int | None) -> str:
        return stamp(self.now() + timedelta(seconds=ttl_s)) if ttl_s else ""

    def _note_response(self, response: Any, **_: Any) -> None:
        # The SDK's own debug log shows bodies, and with them user-data.
        log.debug("%s %s %s", response.request.method, response.url, response.status_code)
        with suppress(ValueError, TypeError):
            said = parsedate_to_datetime(response.headers.get("Date"))
            self._clock_offset = said - datetime.now(UTC)

    def call(self, action: str, request: Callable[[], Value], *, repeatable: bool = True) -> Value:
        """Make a request. One that is not `repeatable` is sent again only if it was turned away."""
        retries = 0
        while True:
            try:
                return request()
            except _FAILURES as error:
                failure = RequestError(action, error)
                again = failure.passing and (repeatable or failure.status == 429)
                if not again or retries >= _RETRIES.get(failure.status or 0, _USUAL_RETRIES):
                    raise failure from error
            log.debug("%s; trying again", failure.cause)
            pause(max(_RETRY_PAUSES_S[retries], failure.retry_after_s))
            retries += 1

    def make_sure(self, attempt: Callable[[], Value], look: Callable[[], Value | None]) -> Value:
        """For a request that cannot be sent twice: after a failure, `look` for its effect first."""
        for pause_s in _RETRY_PAUSES_S[:_USUAL_RETRIES]:
            try:
                return attempt()
            except RequestError as error:
                if not error.passing:
                    raise
            pause(pause_s)
            if found := look():
                return found
        return attempt()

    def list(self, what: str, request: Callable[[], Iterable[Any]]) -> list[Any]:
        return self.call(f"list {what}", lambda: list(request()))


def checked(response: Any) -> Any:
    """A raw call returns a failure like any other answer."""
    sdk.raise_from_response(response)
    return response
