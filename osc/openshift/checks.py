"""The checks that a cluster must pass before osc calls it ready."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from osc.model.cluster import Host, Role
from osc.model.credentials import Account
from osc.model.report import Check, Progress
from osc.openshift import health, logins, routes, services
from osc.openshift.api import Api, Object, name_of
from osc.openshift.deployments import REGISTRY, ROUTER, Deployment
from osc.openshift.errors import FailedError, MissingError, NotYetError, StuckError, UnmetError
from osc.openshift.s2i import SampleCheck
from osc.openshift.waiting import Wait

_LAST_PATIENCE_S = 10


@dataclass
class Inspection:
    """One run of the checks, and what it found."""

    api: Api
    patience_s: float
    progress: Progress
    # If set, a registry or a router that has failed for good is deployed again, once.
    redeploy_patience_s: float | None = None

    checks: list[Check] = field(default_factory=list)
    remedies: list[str] = field(default_factory=list)
    down_masters: dict[Host, str] = field(default_factory=dict)
    unready_nodes: dict[Host, str] = field(default_factory=dict)
    redeployed: set[str] = field(default_factory=set)
    _deployments: dict[str, Deployment] = field(default_factory=dict)
    _pods: dict[str, Object] = field(default_factory=dict)  # one that serves, of each deployment
    _has_waited_in_vain: bool = False

    def check_hosts(self) -> bool:
        """Return whether the API answers, without which nothing else can be checked."""
        api = self.api
        if not self._check("api", lambda wait: wait(lambda: health.api_healthy(api))):
            return False
        if api.cluster.having(Role.LB):
            masters = partial(health.masters_healthy, api, self.down_masters)
            self._check("masters", lambda wait: wait(masters))
        nodes = partial(health.nodes_ready, api, self.unready_nodes)
        self._check("nodes", lambda wait: wait(nodes))
        return True

    def check_platform(self, ask_nodes: services.AskNodes) -> None:
        lost_nodes = [host.hostname for host in self.unready_nodes]
        for check, name in (("registry", REGISTRY), ("router", ROUTER)):
            self._deployments[check] = Deployment(self.api, name, lost_nodes=lost_nodes)
            self._check(check, self._deployed)
        self._check("services", partial(self._services, ask_nodes), needs=("registry",))
        route = partial(routes.registry_answers, self.api)
        self._check("route", route, needs=("registry", "router"))

    def check_logins(self, accounts: Mapping[str, Account]) -> None:
        if not accounts:  # another identity provider has the users, and osc knows no password
            return
        self._check("login", partial(logins.all_log_in, self.api, accounts))
        if len(self.api.cluster.spec.providers) == 1:  # another provider may take any password
            refuses = partial(logins.refuses_wrong_password, self.api, next(iter(accounts)))
            self._check("wrong-password", lambda wait: wait(refuses))

    def check_s2i(self, sample: SampleCheck) -> None:
        self._has_waited_in_vain = False  # the build has had none of that time
        self._check("s2i", sample.build_and_fetch, needs=("registry", "router"))

    def _check(self, name: str, run: Callable[[Wait], str], needs: tuple[str, ...] = ()) -> bool:
        timeout_s = self.patience_s
        if self._has_waited_in_vain:  # the rest of the cluster has had that time too
            timeout_s = min(timeout_s, _LAST_PATIENCE_S)
        wait = Wait(name, timeout_s, self.progress, partial(self._watch, needs))
        try:
            self._require(needs)
            check = Check(name, True, run(wait))
        except UnmetError as error:
            check = Check(name, False, str(error))
            self._has_waited_in_vain |= isinstance(error, NotYetError)
            if (remedy := self._remedy_for(error)) and remedy not in self.remedies:
                self.remedies.append(remedy)
        # One that has run again keeps its place.
        self.checks[:] = {known.name: known for known in (*self.checks, check)}.values()
        return check.ok

    def _require(self, needs: tuple[str, ...]) -> None:
        if failed := [check.name for check in self.checks if check.name in needs and not check.ok]:
            raise FailedError(f"it cannot work without the {' and the '.join(failed)}")

    def _watch(self, needs: tuple[str, ...]) -> None:
        """A pod that dies at once passes for ready until its node reports again."""
        for name in needs:
            with suppress(NotYetError):  # the API did not answer
                if not self._deployments[name].is_serving():
                    self._check(name, self._deployed)
        self._require(needs)

    def _remedy_for(self, error: UnmetError) -> str:
        spec = self.api.cluster.spec
        if isinstance(error, MissingError):
            phases = "install,post" if spec.release.installs_hosted else "post"
            return f"`osc install {spec.name} --force --actions={phases}` makes it anew."
        return error.remedy

    def _deployed(self, wait: Wait) -> str:
        try:
            pod = self._pods[wait.check] = self._await_pod(self._deployments[wait.check], wait)
        except StuckError as error:
            cluster = self.api.cluster.spec.name
            error.remedy = f"Once the cause is mended, `osc install {cluster}` deploys it again."
            raise
        return f"{name_of(pod)} is running on {pod['spec'].get('nodeName')}"

    def _await_pod(self, deployment: Deployment, wait: Wait) -> Object:
        try:
            return deployment.await_pod(wait)
        except StuckError as error:
            if self.redeploy_patience_s is None or wait.check in self.redeployed:
                raise
            self.progress.say(f"Deploying the {wait.check} again, since {error}")
        patient = Wait(wait.check, self.redeploy_patience_s, self.progress).for_new_object()
        patient(deployment.deploy_again)
        self.redeployed.add(wait.check)
        return deployment.await_pod(patient)

    def _services(self, ask_nodes: services.AskNodes, wait: Wait) -> str:
        # A host that is down has been named already.
        down = self.down_masters | self.unready_nodes
        nodes = [host for host in self.api.cluster.nodes if host not in down]
        pod = self._pods["registry"]
        return services.nodes_reach_services(self.api, ask_nodes, nodes, pod, wait)
