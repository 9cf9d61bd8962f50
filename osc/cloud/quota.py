"""Compares what is still to be made with the room that the project has."""

import logging
from collections import Counter
from collections.abc import Callable

from osc.cloud.connection import Cloud, RequestError
from osc.cloud.plan import Changes
from osc.cloud.resources import Kind
from osc.cloud.site import Flavor
from osc.model.concurrency import in_parallel
from osc.model.errors import CloudError, OscError

log = logging.getLogger(__name__)

Usage = dict[str, tuple[int, int]]  # what is counted: its limit, and how much is used
_EGRESS_RULES = 2  # Neutron gives each new group one for IPv4 and one for IPv6


def shortages(cloud: Cloud, changes: Changes, flavor: Flavor | None) -> list[OscError]:
    if changes.to_create(Kind.VOLUME) and not cloud.has_volumes:
        return [CloudError("This cloud has no volume service, which Docker's storage needs.")]
    needs = _needs(changes, flavor)
    usage: Usage = {}
    for found in in_parallel(lambda read: _readable(cloud, read), (_compute, _network, _storage)):
        usage |= found
    return [
        CloudError(
            f"Not enough quota for {what}: {needs[what]} needed, "
            f"room for {max(limit - used, 0)} ({used} of {limit} in use).",
            remedy="Free some (`osc list` shows the project's clusters), or ask for more quota.",
        )
        for what, (limit, used) in usage.items()
        if limit >= 0 and needs[what] > max(limit - used, 0)
    ]


def _needs(changes: Changes, flavor: Flavor | None) -> Counter[str]:
    needs = Counter(f"{wanted.kind}s" for wanted in changes.create)
    needs.subtract(f"{resource.kind}s" for resource in changes.remove)
    needs[f"{Kind.RULE}s"] += _EGRESS_RULES * needs[f"{Kind.GROUP}s"]
    needs["GB of volumes"] = sum(wanted.size_gb for wanted in changes.create)
    if flavor:
        needs["cores"] = flavor.cores * needs["servers"]
        needs["MB of memory"] = flavor.ram_mb * needs["servers"]
    return needs


def _readable(cloud: Cloud, read: Callable[[Cloud], Usage]) -> Usage:
    try:
        return cloud.call("read the quota", lambda: read(cloud))
    except RequestError as error:
        if error.status not in (403, 404):
            raise
        # Some operators hide quotas. The service itself will still refuse what exceeds them.
        log.debug("%s", error.cause)
        return {}


def _compute(cloud: Cloud) -> Usage:
    limits = cloud.sdk.compute.get_limits().absolute
    return {
        "servers": (limits.instances, limits.instances_used),
        "cores": (limits.total_cores, limits.total_cores_used),
        "MB of memory": (limits.total_ram, limits.total_ram_used),
    }


def _network(cloud: Cloud) -> Usage:
    quota = cloud.sdk.network.get_quota(cloud.project.id, details=True)
    details = {
        Kind.PORT: quota.ports,
        Kind.ADDRESS: quota.floating_ips,
        Kind.GROUP: quota.security_groups,
        Kind.RULE: quota.security_group_rules,
    }
    return {
        f"{kind}s": (detail["limit"], detail["used"] + detail["reserved"])
        for kind, detail in details.items()
        if detail
    }


def _storage(cloud: Cloud) -> Usage:
    if not cloud.has_volumes:
        return {}
    limits = cloud.sdk.block_storage.get_limits().absolute
    return {
        "volumes": (limits.max_total_volumes, limits.total_volumes_used),
        "GB of volumes": (limits.max_total_volume_gigabytes, limits.total_gigabytes_used),
    }
