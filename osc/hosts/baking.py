"""Puts all that a release's hosts have in common on a builder, and takes its identity off."""

import hashlib
import json
from typing import Any

from osc.hosts.phases import installer_source, package_variables, playbook_digest, sources_to_probe
from osc.hosts.playbook import Run, run_playbook
from osc.hosts.ssh import Ssh
from osc.model.cluster import Host
from osc.model.errors import raise_together
from osc.model.report import Progress
from osc.model.spec import Spec

_ROLES = ("sources", "base_packages", "packages", "installer_source", "bake", "seal")


def bake(spec: Spec, host: Host, ssh: Ssh, secret: str, progress: Progress) -> list[str]:
    """Return the installed packages. Nobody can log in to the host afterwards."""
    own = {
        "osc_system_name": f"{host.name}-{spec.name}",
        "osc_sources": sources_to_probe(spec, with_installer=True),
    }
    outcome = run_playbook(
        Run("image", {host: own}, _variables(spec), secret=secret), ssh, progress
    )
    raise_together(outcome.problems)
    return sorted(outcome.results["packages"])


def digest(spec: Spec) -> str:
    """The same for two images exactly if the same recipe built them."""
    recipe = json.dumps([playbook_digest("image", _ROLES), _variables(spec)], sort_keys=True)
    return hashlib.sha256(recipe.encode()).hexdigest()[:16]


def _variables(spec: Spec) -> dict[str, Any]:
    release = spec.release
    return {
        **package_variables(spec),
        "osc_installer": installer_source(spec),
        "osc_platform_package": release.service_prefix,
        "osc_baked_packages": list(release.baked_packages),
        "osc_container_images": [
            spec.image_format.replace("${component}", component).removesuffix(":${version}")
            for component in release.components
        ],
    }
