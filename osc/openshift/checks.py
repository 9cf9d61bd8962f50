"""The checks that a cluster must pass before osc calls it ready."""

from collections.abc import Callable, Mapping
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
    has_redeployed: bool = False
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
        self._check("registry", partial(self._deployed, REGISTRY))
        self._check("router", partial(self._deployed, ROUTER))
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
        try:
            if failed := [c.name for c in self.checks if c.name in needs and not c.ok]:
                raise FailedError(f"it cannot work without the {' and the '.join(failed)}")
            self.checks.append(Check(name, True, run(Wait(name, timeout_s, self.progress))))
        except UnmetError as error:
            self.checks.append(Check(name, False, str(error)))
            self._has_waited_in_vain |= isinstance(error, NotYetError)
            if (remedy := self._remedy_for(error)) and remedy not in self.remedies:
                self.remedies.append(remedy)
        return self.checks[-1].ok

    def _remedy_for(self, error: UnmetError) -> str:
        spec = self.api.cluster.spec
        if isinstance(error, MissingError):
            phases = "install,post" if spec.release.installs_hosted else "post"
            return f"`osc install {spec.name} --force --actions={phases}` makes it anew."
        return error.remedy

    def _deployed(self, name: str, wait: Wait) -> str:
        spec = self.api.cluster.spec
        lost_nodes = [host.hostname for host in self.unready_nodes]
        try:
            pod = self._await_pod(Deployment(self.api, name, lost_nodes=lost_nodes), name, wait)
        except StuckError as error:
            error.remedy = f"Once the cause is mended, `osc install {spec.name}` deploys it again."
            raise
        self._pods[name] = pod
        return f"{name_of(pod)} is running on {pod['spec'].get('nodeName')}"

    def _await_pod(self, deployment: Deployment, name: str, wait: Wait) -> Object:
        try:
            return deployment.await_pod(wait)
        except StuckError as error:
            if self.redeploy_patience_s is None:
                raise
            self.progress.say(f"Deploying {name} again, since {error}")
        patient = Wait(wait.check, self.redeploy_patience_s, self.progress).for_new_object()
        patient(deployment.deploy_again)
        self.has_redeployed = True
        return deployment.await_pod(patient)

    def _services(self, ask_nodes: services.AskNodes, wait: Wait) -> str:
        # A host that is down has been named already.
        down = self.down_masters | self.unready_nodes
        nodes = [host for host in self.api.cluster.nodes if host not in down]
        return services.nodes_reach_services(self.api, ask_nodes, nodes, self._pods[REGISTRY], wait)
