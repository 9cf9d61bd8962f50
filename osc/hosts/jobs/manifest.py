"""The Job that runs one playbook. It holds no secret: the run arrives on its standard input."""

import hashlib
import re
from typing import Any

from osc import __version__
from osc.hosts.runner import MOST_FORKS
from osc.model.randomness import random_text
from osc.model.spec import Spec

CONTAINER = "ansible"
NETWORKS = "k8s.v1.cni.cncf.io/networks"
_LONGEST_LABEL = 63
_LONGEST_STEM = 51  # a Job adds 6 characters to name its pod, and osc 6 to name the Job
_HASH_LENGTH = 8
# For a Job whose osc was killed, and whose cluster is never run again:
_DEADLINE_S = 86400
_KEPT_S = 300
_BASE_MB, _MB_PER_FORK = 200, 40


def cluster_labels(spec: Spec, token: str) -> dict[str, str]:
    return {
        "app.kubernetes.io/managed-by": "osc",
        "app.kubernetes.io/instance": fitted(spec.name, _LONGEST_LABEL),
        "osc/token": token,
    }


def job(spec: Spec, token: str, playbook: str, hosts: int) -> dict[str, Any]:
    run_id = random_text(5).lower()
    metadata = {
        "labels": cluster_labels(spec, token) | {"osc/playbook": playbook, "osc/run": run_id},
        "annotations": {NETWORKS: ",".join(spec.network_attachment)}
        if spec.network_attachment
        else {},
    }
    memory_mb = _BASE_MB + _MB_PER_FORK * min(hosts, MOST_FORKS)
    container = {
        "name": CONTAINER,
        "image": spec.executor_image,
        "command": ["osc", "worker", __version__],
        # Its input closes with osc's connection, which is how it learns that osc has gone.
        "stdin": True,
        "stdinOnce": True,
        "resources": {"requests": {"cpu": "500m", "memory": f"{memory_mb}Mi"}},
        "volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 5,
        # No user is named, since OpenShift picks one.
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": [{"name": "scratch", "emptyDir": {"medium": "Memory"}}],
    }
    name = f"{fitted(f'osc-{playbook}-{spec.name}', _LONGEST_STEM)}-{run_id}"
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, **metadata},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": _DEADLINE_S,
            "ttlSecondsAfterFinished": _KEPT_S,
            "template": {"metadata": metadata, "spec": pod},
        },
    }


def fitted(text: str, longest: int) -> str:
    """As a DNS label. Where that loses anything but letter case, a hash keeps it distinct."""
    plain = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")
    if plain == text.lower() and len(plain) <= longest:
        return plain
    suffix = hashlib.sha256(text.encode()).hexdigest()[:_HASH_LENGTH]
    return f"{plain[: longest - _HASH_LENGTH - 1].rstrip('-')}-{suffix}"
