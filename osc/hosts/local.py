"""Runs playbooks on this machine, over osc's own SSH connections."""

import os
import sys
import threading

from osc.hosts import launch, runner
from osc.hosts.events import Event, Listener, essence
from osc.hosts.executors import Parcel
from osc.hosts.ssh import Ssh
from osc.model.concurrency import in_parallel, stopping


class LocalExecutor:
    def check(self) -> None:
        """Ansible came with osc."""

    def execute(self, parcel: Parcel, ssh: Ssh, listener: Listener) -> None:
        # Importing ansible-runner is slow, and a finished cluster needs no playbook.
        import ansible_runner

        environment = runner.environment(parcel.directory, ssh.config.path)
        cancelled = threading.Event()

        def should_cancel() -> bool:
            listener.tick()
            return stopping.is_set() or cancelled.is_set()

        def hear(event: Event) -> bool:
            listener.hear(essence(event))
            return False  # or ansible-runner would save it, secrets and all

        run = ansible_runner.interface.init_runner(
            **runner.arguments(parcel.playbook, len(parcel.hosts), parcel.secret),
            private_data_dir=str(parcel.directory),
            envvars=environment,
            quiet=True,
            event_handler=hear,
            cancel_callback=should_cancel,
        )
        run.config.command[:1] = [sys.executable, "-P", launch.__file__]
        # ansible-runner passes on osc's whole environment.
        run.config.env = {
            name: value
            for name, value in run.config.env.items()
            if name in environment or name not in os.environ
        }
        try:
            # In a thread, so that a signal leaves the runner alive to end its child.
            in_parallel(lambda started: started.run(), [run])
        finally:
            cancelled.set()
