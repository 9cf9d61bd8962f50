"""Follows the installer, which runs detached on the master and outlives any connection."""

from dataclasses import dataclass

from osc.hosts.diagnosis import failed_service_journals
from osc.hosts.ssh import Ssh, UnreachableError
from osc.hosts.transcript import Transcript, without_dumps
from osc.model.cluster import Cluster
from osc.model.concurrency import attempts
from osc.model.errors import InstallerError
from osc.model.redaction import redact
from osc.model.report import Progress

_CONTROL = "/var/lib/osc/installer/control"  # playbooks/roles/installer/files/control
LOG = "/var/lib/osc/installer/log"
_RECONNECT_S = 300


@dataclass(frozen=True)
class InstallerRun:
    running: bool
    inputs: str  # the digest that it was started for
    exit_status: str  # empty while it runs, and if it was killed


class Installer:
    def __init__(self, cluster: Cluster, ssh: Ssh, progress: Progress) -> None:
        self._cluster, self._ssh, self._progress = cluster, ssh, progress

    def last_run(self) -> InstallerRun:
        script = f"if [ -x {_CONTROL} ]; then {_CONTROL} state; else echo idle::; fi"
        # The last word, since a user's shell may greet first.
        state, inputs, exit_status = (
            self._ssh.run(self._cluster.master, script).split()[-1].split(":")
        )
        return InstallerRun(state == "running", inputs, exit_status)

    def forget_run(self) -> None:
        self._ssh.run(self._cluster.master, f"{_CONTROL} forget")

    def follow(self) -> InstallerError | None:
        """Stream the log from its start until the installer ends, and return its failure."""
        transcript = Transcript()
        with self._ssh.directory.open_log("installer") as log:
            while True:
                command = f"{_CONTROL} follow {transcript.lines + 1}"
                with self._ssh.start(self._cluster.master, command) as process:
                    assert process.stdout
                    for line in process.stdout:
                        if line.endswith("\n"):  # a cut line is read again
                            print(redact(without_dumps(line)), end="", file=log, flush=True)
                            if task := transcript.read(line.rstrip()):
                                self._progress.doing(task)
                    followed_to_the_end = process.wait() == 0
                run = self._await_master()
                if followed_to_the_end and not run.running:
                    break
        if run.exit_status == "0":
            return None
        cause = transcript.failure(run.exit_status)
        hosts = [host for host in self._cluster.hosts if host.hostname in transcript.failures]
        journals = failed_service_journals(self._cluster, self._ssh, hosts[:3])
        return InstallerError("\n".join([cause, *journals]), remedy=f"The whole log is {log.name}")

    def _await_master(self) -> InstallerRun:
        for _ in attempts(_RECONNECT_S):
            try:
                return self.last_run()
            except UnreachableError as error:
                self._progress.doing("lost the master; reconnecting")
                failure = error
        raise failure
