"""A cluster's hosts, connected: which phases each needs, and running those."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from osc.hosts import records
from osc.hosts.events import Outcome
from osc.hosts.executors import executor_for
from osc.hosts.host_keys import HostKeys
from osc.hosts.installer import Installer
from osc.hosts.name_checks import missing_records
from osc.hosts.phase_inputs import Inputs, retire
from osc.hosts.phases import DNS, INSTALL, PREP, Phase, drift
from osc.hosts.playbook import Playbooks, Run
from osc.hosts.records import Digests
from osc.hosts.ssh import Ssh, on_each, try_each
from osc.model.cluster import Cluster, Host, Role
from osc.model.errors import OscError, raise_together
from osc.model.files import write_private
from osc.model.materials import Materials
from osc.model.report import Progress
from osc.model.state import State


def make_contact(ssh: Ssh, timeout_s: float, progress: Progress) -> bool:
    """Wait for each new server and replace its one-time key. Return whether there were any."""
    keys = HostKeys(ssh.directory)
    waiting = {host for host in ssh.hosts if host.server_id and not keys.own_keys(host)}

    def contact(host: Host) -> None:
        progress.doing(f"waiting for SSH on {len(waiting)} of {len(ssh.hosts)} hosts")
        keys.replace_boot_key(ssh, host, timeout_s)
        waiting.discard(host)

    return bool(on_each(contact, [host for host in ssh.hosts if host in waiting]))


def _keys_of_brought_hosts(ssh: Ssh) -> dict[Host, tuple[str, ...]]:
    """Asked anew, since the user may have rebuilt a host after the pre-flight saw it."""
    command = "for key in /etc/ssh/ssh_host_*_key.pub; do cut -d ' ' -f 1,2 $key; done"
    answers = try_each(lambda host: ssh.run(host, command), [h for h in ssh.hosts if h.host_keys])
    return {
        host: tuple(line for line in answer.splitlines() if " AAAA" in line)
        for host, answer in answers.items()
        if isinstance(answer, str)
    }


class Fleet:
    def __init__(
        self,
        cluster: Cluster,
        state: State,
        materials: Materials,
        ssh: Ssh,
        progress: Progress,
    ) -> None:
        keys = HostKeys(ssh.directory)
        host_keys = {host: host.host_keys or keys.own_keys(host) for host in cluster.hosts}
        host_keys |= _keys_of_brought_hosts(ssh)
        self._inputs = Inputs(cluster, state.accounts, materials, host_keys, state.salt)
        # Each renders the phase's files and hashes its archives.
        self._digests = functools.cache(lambda phase: Phase.digests(phase, self._inputs))
        self._ssh, self._progress = ssh, progress
        self._playbooks = Playbooks(executor_for(cluster.spec, state.token), ssh, progress)
        self.cluster = cluster
        answers = try_each(lambda host: records.read(ssh, host), ssh.hosts)
        self.unreachable = {
            h: answer for h, answer in answers.items() if isinstance(answer, OscError)
        }
        self._records = {h: answer for h, answer in answers.items() if isinstance(answer, dict)}

    def drift(self, phase: Phase) -> dict[Host, list[str] | None]:
        """The reachable hosts that need the phase, each with its changed inputs, if it ever ran."""
        found = {
            host: drift(wanted, self._records[host].get(phase.name))
            for host, wanted in self._digests(phase).items()
            if host in self._records
        }
        return {host: changed for host, changed in found.items() if changed != []}

    def joining(self, phase: Phase) -> list[Host]:
        """The hosts that need the phase, if they are all new nodes of a cluster that has had it."""
        due = self.drift(phase)
        are_new = (h.is_expendable and Role.NODE in h.roles and due[h] is None for h in due)
        return list(due) if all(are_new) else []

    def run(self, phase: Phase, *, force: bool = False, secret: str = "") -> None:
        digests, lead = self._digests(phase), phase.lead_of(self.cluster)
        joining = [] if force else self.joining(phase)
        on_all = force or (phase.runs_on_all and not joining)
        due = digests if on_all else self.drift(phase)
        run = phase.build(replace(self._inputs, joining=joining))
        hosts = {host: own for host, own in run.hosts.items() if host in due or host == lead}
        run = replace(run, hosts=hosts, secret=secret)
        self.forget(list(due), phase.name, *phase.outdates)
        if phase is INSTALL:
            self._install(run, {host: digests[host] for host in due}, force)
            return
        if phase is DNS and self.cluster.spec.dns == "external":
            outcome = Outcome(list(due), missing_records(self.cluster, self._ssh), {})
        else:
            outcome = self._playbooks.run(run)
        if phase is PREP or not outcome.problems:  # elsewhere one host's work depends on another's
            self._record(outcome.succeeded, phase, digests)
        raise_together(outcome.problems)

    def retire(self, leaving: Sequence[Host]) -> None:
        raise_together(self._playbooks.run(retire(self.cluster, leaving)).problems)

    def forget(self, hosts: Sequence[Host], *phases: str) -> None:
        """Make the next run repeat these phases."""
        recorded = [host for host in hosts if self._records[host].keys() & phases]
        on_each(lambda host: records.erase(self._ssh, host, phases), recorded)
        for host in recorded:
            self._records[host] = {k: v for k, v in self._records[host].items() if k not in phases}

    def fetch_certificates(self) -> None:
        """Copy the CA and the administrator's certificate, which the checks need."""
        master, source = self.cluster.master, self.cluster.spec.release.master_dir
        directory = self._ssh.directory
        admin = self._ssh.run(master, f"cat {source}/admin.crt {source}/admin.key")
        write_private(directory.admin_certificate, admin)
        write_private(directory.ca, self._ssh.run(master, f"cat {source}/ca.crt"))

    def _install(self, run: Run, digests: Mapping[Host, Digests], force: bool) -> None:
        installer = Installer(self.cluster, self._ssh, self._progress)
        # With the servers, since a node that is made anew has the same inputs as before.
        work = [(host.name, host.server_id, digests[host]) for host in digests]
        inputs = hashlib.sha256(json.dumps(work).encode()).hexdigest()
        last = installer.last_run()
        # An earlier osc may have started this very run, and died before it saw the end.
        adopt = last.inputs == inputs and (last.running or (last.exit_status == "0" and not force))
        if adopt:
            self._progress.say("Reattaching to the installer that an earlier run started.")
        else:
            if last.running:
                self._progress.say("Waiting for the installer that an earlier run started.")
                installer.follow()
            run = replace(run, variables={**run.variables, "osc_installer_inputs": inputs})
            raise_together(self._playbooks.run(run).problems)
        if failure := installer.follow():
            raise failure
        self._record(list(digests), INSTALL, digests)
        installer.forget_run()

    def _record(self, hosts: Sequence[Host], phase: Phase, digests: Mapping[Host, Digests]) -> None:
        on_each(lambda host: records.write(self._ssh, host, phase.name, digests[host]), hosts)
        for host in hosts:
            self._records[host][phase.name] = digests[host]
