"""Checks the settings and says where each came from. Uses no network."""

from osc.model.materials import prepare
from osc.model.settings import cluster_name, refuse_changes
from osc.model.spec import SETTINGS
from osc.workflows.context import Context


def validate(context: Context) -> None:
    given = context.given
    stored = context.directory(cluster_name(given)).load()
    spec, materials = prepare(given, stored.settings if stored else None)
    if stored:
        refuse_changes(spec, stored.settings)
    context.warn(materials)

    def origin(name: str) -> str:
        is_kept = stored and name in stored.settings and name not in given.settings
        return "the cluster" if is_kept else given.origin(name) or "default"

    context.report.facts |= {
        "spec": spec.masked(),
        "origins": {name: origin(name) for name in SETTINGS},
        "warnings": materials.warnings,
    }
