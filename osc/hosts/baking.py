"""Puts all that a release's hosts have in common on a builder, and takes its identity off."""

import hashlib
import json
from typing import Any

from osc.hosts import downloads, needs
from osc.hosts.playbook import Playbooks, Run
from osc.hosts.recipes import playbook_digest
from osc.hosts.subscriptions import system_name
from osc.model.cluster import Cluster
from osc.model.errors import raise_together
from osc.model.materials import Materials
from osc.model.spec import Spec


def bake(cluster: Cluster, materials: Materials, playbooks: Playbooks, secret: str) -> list[str]:
    """Return the installed packages. Nobody can log in to the one host afterwards."""
    spec, (host,) = cluster.spec, cluster.hosts
    own = {
        "osc_system_name": system_name(spec, host),
        "osc_sources": needs.of_builder(spec, materials),
    }
    archives = downloads.installer_source(spec, materials)[1] | downloads.docker_login(spec)
    run = Run("image", {host: own}, _variables(spec, materials), archives, secret=secret)
    outcome = playbooks.run(run)
    raise_together(outcome.problems)
    return sorted(outcome.results["packages"])


def digest(spec: Spec, materials: Materials) -> str:
    """The same for two images exactly if the same recipe built them."""
    recipe = json.dumps([playbook_digest("image"), _variables(spec, materials)], sort_keys=True)
    return hashlib.sha256(recipe.encode()).hexdigest()[:16]


def _variables(spec: Spec, materials: Materials) -> dict[str, Any]:
    release = spec.release
    return {
        **downloads.package_variables(Cluster(spec, ()), materials),
        "osc_installer": downloads.installer_source(spec, materials)[0],
        "osc_platform_package": release.service_prefix,
        "osc_baked_packages": list(release.baked_packages),
        "osc_container_images": needs.baked_images(spec, materials),
        "osc_trial_image": needs.trial_image(spec, materials),
    }
