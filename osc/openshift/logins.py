"""Logs in as a user of the command line would."""

from collections.abc import Mapping
from functools import partial
from urllib.parse import parse_qs, urlsplit

import urllib3

from osc.model.credentials import Account
from osc.model.randomness import random_text
from osc.model.redaction import protect
from osc.openshift.api import Api, describe, path_of
from osc.openshift.errors import FailedError, NotYetError
from osc.openshift.waiting import Wait

_LOGIN = "/oauth/authorize?response_type=token&client_id=openshift-challenging-client"


def all_log_in(api: Api, accounts: Mapping[str, Account], wait: Wait) -> str:
    refused = []
    for user, account in accounts.items():
        try:
            wait(partial(logs_in, api, user, account.password))
        except FailedError as error:
            refused.append(str(error))
    if refused:
        raise FailedError("; ".join(refused[:5]))
    who = ", ".join(accounts) if len(accounts) <= 5 else f"all {len(accounts)} users"
    return f"{who} can log in"


def logs_in(api: Api, user: str, password: str) -> str:
    """Return the token."""
    response = _log_in(api, user, password)
    fragment = urlsplit(response.headers.get("Location", "")).fragment
    token = parse_qs(fragment).get("access_token", [""])[0]
    if response.status != 302 or not token:
        meaning = {
            401: "the password was refused",
            500: "the master cannot read the password's hash",
        }
        raise FailedError(
            f"{user}: {meaning.get(response.status, 'no token')} (HTTP {response.status})"
        )
    protect(token)
    identity = api.as_anyone(path_of("users", name="~"), {"Authorization": f"Bearer {token}"})
    if identity.status != 200:  # of three masters, another may not have seen the token yet
        raise NotYetError(f"{user}: the new token gave {describe(identity)}")
    if (owner := identity.json()["metadata"]["name"]) != user:
        raise FailedError(f"{user}: the token is {owner}'s")
    return token


def refuses_wrong_password(api: Api, user: str) -> str:
    response = _log_in(api, user, random_text(20))
    if response.status != 401:
        raise FailedError(f"a wrong password for {user} gave HTTP {response.status}, not 401")
    return f"a wrong password for {user} is refused"


def _log_in(api: Api, user: str, password: str) -> urllib3.BaseHTTPResponse:
    headers = urllib3.make_headers(basic_auth=f"{user}:{password}", basic_auth_encoding="utf-8")
    return api.as_anyone(_LOGIN, {**headers, "X-CSRF-Token": "1"})
