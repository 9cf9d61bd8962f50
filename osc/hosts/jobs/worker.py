"""What runs in the pod: ansible-runner's worker, on standard input and output."""

import os
import select
import signal
import sys
from typing import Any

from ansible_runner.streaming import Worker

from osc.hosts import runner
from osc.hosts.events import essence
from osc.hosts.jobs.access import POD_DIRECTORY, SSH_CONFIG
from osc.model.redaction import protect

_AWAIT_OSC_S = 300
_AWAIT_GOODBYE_S = 30


class _DiscreetWorker(Worker):  # type: ignore[misc]
    """Its output is also the pod's log, which others can read and keep."""

    def event_handler(self, event_data: dict[str, Any]) -> None:
        super().event_handler(essence(event_data))

    def update_paths(self, kwargs: dict[str, Any]) -> Any:
        protect(kwargs["passwords"][runner.SECRET_PROMPT])
        return super().update_paths(kwargs)


def work() -> None:
    def has_input(timeout_s: float = 0) -> bool:
        return bool(select.select([sys.stdin], [], [], timeout_s)[0])

    signal.signal(signal.SIGTERM, lambda *_: os._exit(1))  # a first process has no default
    if not has_input(_AWAIT_OSC_S):
        sys.exit("No osc sent a run.")
    _DiscreetWorker(
        private_data_dir=str(POD_DIRECTORY),
        envvars=runner.environment(POD_DIRECTORY, POD_DIRECTORY / SSH_CONFIG),
        keepalive_seconds=runner.KEEPALIVE_S,
        cancel_callback=has_input,  # once the run has come, only the input's end can follow
    ).run()
    has_input(_AWAIT_GOODBYE_S)  # an exit could overtake the last of the output
