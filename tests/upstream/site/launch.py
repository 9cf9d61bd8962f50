"""Starts the site in namespaces of its own, so that all of it ends together."""

import json
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import replace

from tests.support.cli import OSC, ROOT, eventually
from tests.upstream.site.host import control_groups, remove_control_groups


@contextmanager
def running_site(osc):
    """Yield an osc that runs on the site's network, with its cloud and its mirror."""
    group, directory = f"osc-site-{uuid.uuid4().hex[:8]}", osc.home / "site"
    directory.mkdir()
    namespaces = ("unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child")
    command = [*namespaces, sys.executable, "-m", "tests.upstream.site", directory, group]
    with (
        (directory / "log").open("w") as log,
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=log) as site,
    ):
        try:
            settings = site.stdout.readline()
            assert settings, (directory / "log").read_text()
            osc = osc.having(**json.loads(settings), OSC_STATE_DIR=osc.home / "state")
            yield replace(osc, program=("nsenter", f"--net=/proc/{site.pid}/ns/net", str(OSC)))
        finally:
            site.kill()
            eventually(lambda: _has_removed(group))


def _has_removed(group):
    """Its processes take a moment to go."""
    remove_control_groups(group)
    return not any(path.exists() for path in control_groups(group))
