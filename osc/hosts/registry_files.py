"""Removes a check's files from the registry's volume.

`oadm prune images` would take users' old images too, and the registry's own calls for it need a
token that may delete any image.
"""

import re
import shlex
from collections.abc import Sequence

from osc.hosts.ssh import Ssh
from osc.model.cluster import Cluster

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")


def removal_script(storage: str, project: str, blobs: Sequence[str]) -> str:
    """Removes the project's repositories, manifests and these blobs, unless another links them."""
    digests = " ".join(filter(_DIGEST.fullmatch, blobs))
    return f"""
    cd {shlex.quote(storage)}/docker/registry/v2 2>/dev/null || exit 0
    own=repositories/{shlex.quote(project)}
    [ -d "$own" ] || exit 0
    manifests=$(find "$own" -path '*/_manifests/revisions/*' -name link -exec grep -h . {{}} +)
    rm -rf "$own"
    for digest in {digests} $manifests; do
      hex=${{digest#sha256:}}
      if [ ${{#hex}} = 64 ] && [ -z "$(find repositories -name "$hex" -print -quit)" ]; then
        rm -rf "blobs/sha256/$(echo "$hex" | cut -c 1-2)/$hex"
      fi
    done
    """


def remove_project(cluster: Cluster, ssh: Ssh, project: str, blobs: Sequence[str]) -> None:
    """Does nothing if the registry keeps its data somewhere else."""
    ssh.run(cluster.infra, removal_script(cluster.REGISTRY_DIR, project, blobs))
