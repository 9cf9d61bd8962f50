"""What the cloud can tell of a server that may not answer for itself."""

import json
from functools import partial

from osc.cloud.connection import Cloud, RequestError
from osc.cloud.resources import Resource

_CONSOLE_LINES = 5000
# Not the whole record, in which an administrator is shown the user-data.
_FIELDS = (
    "id", "name", "status", "task_state", "vm_state", "fault", "created_at", "launched_at",
    "availability_zone", "addresses",
)  # fmt: skip


def server_evidence(cloud: Cloud, server: Resource) -> tuple[dict[str, str], list[str]]:
    """Texts by file name, and what could not be had."""
    compute, files, problems = cloud.sdk.compute, {}, []
    try:
        found = cloud.call(f"read the {server}", partial(compute.get_server, server.id))
        files["server.json"] = json.dumps({name: found[name] for name in _FIELDS}, indent=2)
        console = partial(compute.get_server_console_output, server.id, length=_CONSOLE_LINES)
        files["console.log"] = cloud.call(f"read the console of the {server}", console)["output"]
    except RequestError as error:
        problems.append(error.cause)
    return files, problems
