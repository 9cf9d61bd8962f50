"""The session with the cloud: credentials, time limits, retries, and errors in users' words."""

import logging
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import keystoneauth1.exceptions as keystone
import openstack
from openstack import exceptions as sdk

from osc.model.concurrency import pause
from osc.model.errors import CloudError, UsageError
from osc.model.redaction import protect
from osc.model.state import Project
from osc.model.times import stamp

Value = TypeVar("Value")
log = logging.getLogger(__name__)

REQUEST_TIMEOUT_S = 120
_RETRY_PAUSES_S = (0.5, 1, 2, 4)
_LONGEST_RETRY_AFTER_S = 60
_PASSING_STATUSES = (429, 500, 502, 503, 504)
_CREDENTIALS_REMEDY = "Source your project's openrc file, or give --os-cloud or OS_CLOUD."


class RequestError(CloudError):
    """One request's failure. It is `passing` if the same request may well work soon."""

    def __init__(self, action: str, error: Exception) -> None:
        self.status = getattr(error, "status_code", None) or getattr(error, "http_status", None)
        self.passing = self.status in _PASSING_STATUSES or isinstance(
            error, keystone.RetriableConnectionFailure | keystone.UnknownConnectionError
        )
        headers = getattr(getattr(error, "response", None), "headers", {})
        asked = headers.get("Retry-After", "")
        self.retry_after_s = min(int(asked), _LONGEST_RETRY_AFTER_S) if asked.isdecimal() else 0
        text = str(getattr(error, "details", None) or error)
        self.reason = " ".join(re.sub(r"<br ?/>", " ", text).split())[:500]
        status = f" (HTTP {self.status})" if self.status and "HTTP" not in self.reason else ""
        super().__init__(f"Could not {action}: {self.reason}{status}")


class Cloud:
    def __init__(self, name: str | None) -> None:
        # The SDK warns about its own internals, which users can do nothing about.
        warnings.filterwarnings("ignore", module="openstack")
        try:
            connection = openstack.connect(
                cloud=name, api_timeout=REQUEST_TIMEOUT_S, app_name="osc"
            )
            session = connection.session
        except (sdk.SDKException, keystone.ClientException) as error:
            cause = f"No usable cloud credentials: {error}"
            raise UsageError(cause, remedy=_CREDENTIALS_REMEDY) from error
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
            error.remedy = _CREDENTIALS_REMEDY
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
        pauses = iter(_RETRY_PAUSES_S)
        while True:
            try:
                return request()
            except (sdk.SDKException, keystone.ClientException) as error:
                failure = RequestError(action, error)
                again = failure.passing and (repeatable or failure.status == 429)
                if not again or (pause_s := next(pauses, None)) is None:
                    raise failure from error
            log.debug("%s; trying again", failure.cause)
            pause(max(pause_s, failure.retry_after_s))

    def list(self, what: str, request: Callable[[], Iterable[Any]]) -> list[Any]:
        return self.call(f"list {what}", lambda: list(request()))


def checked(response: Any) -> Any:
    """A raw call returns a failure like any other answer."""
    sdk.raise_from_response(response)
    return response
