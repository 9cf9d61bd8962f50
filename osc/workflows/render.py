"""Writes the files that an install on given hosts would use. Uses no network."""

import json
from pathlib import Path

from osc.model import render, rules
from osc.model.cluster import from_addresses
from osc.model.credentials import accounts_for
from osc.model.errors import UsageError, raise_together
from osc.model.files import write_private
from osc.model.settings import installer_variables, resolve
from osc.model.values import words
from osc.workflows.context import Context


def render_files(context: Context, master: str, nodes: str, output: Path) -> None:
    cluster = from_addresses(resolve(context.given), master, words(nodes))
    spec = cluster.spec
    problems = [
        *rules.broken(spec),
        *rules.overlapping_hosts(spec, (h.private_ip for h in cluster.hosts)),
    ]
    raise_together([UsageError(f"{setting}: {text}.") for setting, text in problems])
    accounts = accounts_for(spec, {})
    files = {
        "inventory": render.inventory(cluster, accounts, installer_variables(spec)),
        "htpasswd": render.htpasswd(cluster, accounts),
        **render.name_server_files(cluster),
    }
    if generated := {user: accounts[user].password for user in accounts if not spec.users[user]}:
        files["passwords.json"] = json.dumps(generated, indent=2) + "\n"
    try:
        for name, text in files.items():
            write_private(output / name, text)
    except OSError as error:
        raise UsageError(f"--output: cannot write to {output}: {error.strerror}.") from error
    context.report.ose_version = spec.ose_version
    context.report.facts["files"] = [str(output / name) for name in files]
