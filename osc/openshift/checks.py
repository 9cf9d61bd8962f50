"""The checks that a cluster must pass before osc calls it ready."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from osc.model.cluster import Role
from osc.model.concurrency import attempts
from osc.model.credentials import Account
from osc.model.report import Check, Progress
from osc.openshift import probes
from osc.openshift.api import Api, FailedError, NotYetError
from osc.openshift.s2i import Wait, build_and_fetch

_BUILD_PATIENCE = 10  # a build takes this many times as long as anything else that is checked


def run_checks(
    api: Api,
    accounts: Mapping[str, Account],
    patience_s: float,
    progress: Progress,
    *,
    s2i: bool = False,
    up_to_nodes: bool = False,
) -> list[Check]:
    """Run every check. After one has failed, the rest get one look each and no waiting."""
    checks: list[Check] = []

    def check(name: str, run: Callable[[Wait], str], patience_s: float = patience_s) -> None:
        timeout_s = patience_s if all(done.ok for done in checks) else 0
        try:
            checks.append(Check(name, True, run(partial(_wait, name, timeout_s, progress))))
        except (NotYetError, FailedError) as error:
            checks.append(Check(name, False, str(error)))

    check("api", lambda wait: wait(lambda: probes.healthy(api)))
    if not checks[0].ok:
        return checks
    if api.cluster.having(Role.LB):
        check("masters", lambda wait: wait(lambda: probes.masters_healthy(api)))
    check("nodes", lambda wait: wait(lambda: probes.nodes_ready(api)))
    if up_to_nodes:
        return checks
    check("registry", lambda wait: wait(lambda: probes.deployed(api, probes.REGISTRY)))
    check("router", lambda wait: wait(lambda: probes.deployed(api, "router")))
    check("route", lambda _: _route(api, patience_s, progress))
    if accounts:  # else another identity provider has the users, and osc knows no password
        check("login", lambda wait: _logins(api, wait, accounts))
    if accounts and len(api.cluster.spec.providers) == 1:  # another provider may take any password
        user = next(iter(accounts))
        check("wrong-password", lambda wait: wait(lambda: probes.refuses_wrong_password(api, user)))
    if s2i:
        check("s2i", partial(build_and_fetch, api), patience_s * _BUILD_PATIENCE)
    return checks


def _wait(name: str, timeout_s: float, progress: Progress, probe: Callable[[], Any]) -> Any:
    for _ in attempts(timeout_s):
        try:
            return probe()
        except NotYetError as error:
            progress.doing(f"{name}: {error}")
            failure = error
    raise failure


def _route(api: Api, patience_s: float, progress: Progress) -> str:
    # A new route takes the router a moment, even when an earlier check has failed.
    for name in (probes.REGISTRY, "router"):
        probes.deployed(api, name)
    with probes.temporary_route(api, "default", probes.REGISTRY) as route:
        return str(_wait("route", patience_s, progress, lambda: probes.registry_answers(route)))


def _logins(api: Api, wait: Wait, accounts: Mapping[str, Account]) -> str:
    refused = []
    for user, account in accounts.items():
        try:
            wait(partial(probes.logs_in, api, user, account.password))
        except FailedError as error:
            refused.append(str(error))
    if refused:
        raise FailedError("; ".join(refused[:5]))
    return (
        ", ".join(accounts) if len(accounts) <= 5 else f"all {len(accounts)} users"
    ) + " can log in"
