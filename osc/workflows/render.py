"""Writes the files that an install on given hosts would use. Uses no network."""

import json
from pathlib import Path

from osc.model import render, rules
from osc.model.cluster import Cluster
from osc.model.credentials import accounts_for
from osc.model.errors import UsageError, raise_together
from osc.model.files import write_private
from osc.model.layout import lay_out
from osc.model.materials import prepare
from osc.model.values import is_address
from osc.workflows.context import Context


def render_files(context: Context, output: Path) -> None:
    spec, materials = prepare(context.given)
    context.warn(materials)
    if not spec.master:
        raise UsageError("master: needed, with nodes.", remedy="See `osc render --help`.")
    cluster = Cluster(spec, lay_out(spec))
    if names := [
        a for h in cluster.hosts for a in (h.private_ip, h.public_ip) if not is_address(a)
    ]:
        raise UsageError(f"render looks up no names, so give the address of {names[0]}.")
    problems = rules.host_addresses(spec, [host.private_ip for host in cluster.hosts])
    raise_together([context.given.problem(key, text) for key, text in problems])

    accounts = accounts_for(spec, {})
    files = render.install_files(cluster, accounts, materials.variables)
    if generated := {user: accounts[user].password for user in accounts if not spec.users[user]}:
        files["passwords.json"] = json.dumps(generated, indent=2) + "\n"
    try:
        for name, text in files.items():
            write_private(output / name, text)
    except OSError as error:
        raise UsageError(f"--output: cannot write to {output}: {error.strerror}.") from error
    context.report.facts["files"] = [str(output / name) for name in files]
