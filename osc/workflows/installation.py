"""Takes hosts through the phases that they need, and verifies the result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from osc.hosts.fleet import Fleet, make_contact
from osc.hosts.phases import INSTALL, PHASES, POST, PREP, Phase
from osc.hosts.ssh import Ssh
from osc.model.cluster import Cluster
from osc.model.concurrency import attempts
from osc.model.directory import ClusterDirectory
from osc.model.errors import CheckError, InstallerError, OscError, UsageError, raise_together
from osc.model.materials import Materials
from osc.model.render import masked_install_files
from osc.model.report import Report
from osc.model.state import State
from osc.workflows.context import Context
from osc.workflows.package_source import PackageSource
from osc.workflows.verify import Occasion, verify

_CHECKS_OF_POST = {"registry", "router", "services", "route", "login"}


@dataclass(frozen=True)
class Selection:
    """Which phases may run, and whether they run even if they look done."""

    phases: tuple[str, ...] = tuple(phase.name for phase in PHASES)
    force: bool = False

    @classmethod
    def of(cls, actions: str | None, force: bool) -> "Selection":
        known = cls().phases
        named = known if actions is None else actions.lower().replace(",", " ").split()
        if not named or set(named) - set(known):
            raise UsageError(f"--actions: {actions!r} is not a list of {', '.join(known)}.")
        return cls(tuple(name for name in known if name in named), force)

    def wants(self, phase: Phase, fleet: Fleet) -> bool:
        return phase.name in self.phases and (self.force or bool(fleet.drift(phase)))


@dataclass(frozen=True)
class Installation:
    context: Context
    directory: ClusterDirectory
    state: State
    materials: Materials
    source: PackageSource

    @property
    def report(self) -> Report:
        return self.context.report

    @property
    def cluster(self) -> Cluster:
        assert self.report.cluster
        return self.report.cluster

    def keep_rendered_files(self) -> None:
        if self.context.artifacts:
            files = masked_install_files(
                self.cluster, self.state.accounts, self.materials.variables
            )
            self.context.keep(self.directory.name, {f"rendered/{n}": t for n, t in files.items()})

    def run(
        self,
        selection: Selection,
        before_checks: Callable[[], None] = lambda: None,
        *,
        has_started_servers: bool = False,
    ) -> bool:
        """Return whether the cluster is complete, and so was verified."""
        with self._ssh() as ssh:
            with self.report.step("connect", "Connect to the hosts") as step:
                step.changed = make_contact(
                    ssh, self.cluster.spec.boot_timeout, self.report.progress
                )
                for _ in attempts(self.cluster.spec.boot_timeout):
                    fleet = self._fleet(ssh)
                    if not (fleet.unreachable and has_started_servers):
                        break
                    self.report.progress.doing("waiting for the servers that were started")
                raise_together(list(fleet.unreachable.values()))
            secret = self.source.secret() if selection.wants(PREP, fleet) else ""
            if selection.wants(INSTALL, fleet):
                raise_together(self.source.registry_problems())
            if self.state.leaving:
                with self.report.step("retire", "Take nodes out of the cluster") as step:
                    step.changed = True
                    fleet.retire(self.state.leaving)
            for phase in PHASES:
                if phase.name in selection.phases:
                    self._run_phase(phase, fleet, ssh, selection, secret if phase is PREP else "")
            before_checks()
            if any(fleet.drift(phase) for phase in PHASES):
                return False
            self._verify(fleet, ssh)
        return True

    def foresee(self, selection: Selection) -> list[str]:
        """The phases that `run` would run. Changes nothing."""
        with self._ssh() as ssh:
            fleet = self._fleet(ssh)
            due = [phase for phase in PHASES if fleet.unreachable or selection.wants(phase, fleet)]
            whole = [phase for phase in due if selection.force or not fleet.joining(phase)]
        names = {*(phase.name for phase in due), *(n for phase in whole for n in phase.outdates)}
        return [name for name in selection.phases if name in names]

    def _ssh(self) -> Ssh:
        return Ssh(self.cluster.hosts, self.cluster.spec, self.directory)

    def _fleet(self, ssh: Ssh) -> Fleet:
        return Fleet(self.cluster, self.state, self.materials, ssh, self.report.progress)

    def _run_phase(
        self, phase: Phase, fleet: Fleet, ssh: Ssh, selection: Selection, secret: str
    ) -> None:
        try:
            with self.report.step(phase.name, phase.title) as step:
                if selection.wants(phase, fleet):
                    step.changed, self.state.verified = True, False
                    self.directory.save(self.state)
                    fleet.run(phase, force=selection.force, secret=secret)
        except InstallerError:
            if phase is INSTALL:
                self._show_how_far_it_got(fleet, ssh)
            raise

    def _show_how_far_it_got(self, fleet: Fleet, ssh: Ssh) -> None:
        with suppress(OscError):  # it may have stopped before there was a master to ask
            fleet.fetch_certificates()
            verify(self.cluster, self.state, ssh, self.report, Occasion.AFTER_FAILED_INSTALL)

    def _verify(self, fleet: Fleet, ssh: Ssh) -> None:
        if not (self.state.verified and self.directory.ca.exists()):
            fleet.fetch_certificates()
        try:
            verify(self.cluster, self.state, ssh, self.report, Occasion.AFTER_INSTALL)
        except CheckError:
            if any(check.name in _CHECKS_OF_POST and not check.ok for check in self.report.checks):
                # That phase rewrites the users, and makes a missing registry or router.
                fleet.forget([self.cluster.master], POST.name)
            raise
        self.state.verified = True
        self.directory.save(self.state)
