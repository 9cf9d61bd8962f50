"""The cloud half of making hosts: check everything, then create what is missing."""

from dataclasses import dataclass

from osc.cloud.blueprint import Blueprint
from osc.cloud.connection import Cloud
from osc.cloud.converge import converge, is_settled
from osc.cloud.plan import Changes, plan, refuse_lost_causes
from osc.cloud.quota import shortages
from osc.cloud.resources import Kind, Snapshot
from osc.cloud.site import FindImage, Site, survey, too_small_for_release
from osc.hosts.host_keys import HostKeys
from osc.model.cluster import Host
from osc.model.directory import ClusterDirectory
from osc.model.errors import OscError, raise_together
from osc.model.report import Report


@dataclass
class Order:
    """What is to be made. It has no site if nothing is."""

    cloud: Cloud
    blueprint: Blueprint
    snapshot: Snapshot
    changes: Changes
    site: Site | None


def check_order(
    cloud: Cloud,
    blueprint: Blueprint,
    snapshot: Snapshot,
    find_image: FindImage,
    others: list[OscError],
) -> Order:
    """Raise all that stands in the way, together with the caller's `others`. Changes nothing."""
    refuse_lost_causes(blueprint, snapshot)
    changes = plan(blueprint, snapshot)
    site, problems = None, list[OscError]()
    if not is_settled(blueprint, snapshot):
        site, problems = survey(cloud, blueprint.spec, find_image)
        problems += shortages(cloud, changes, site.flavor if site else None)
        # Only with a new master: neither setting can change on a cluster that is already there.
        if site and any(server.part == "master" for server in changes.to_create(Kind.SERVER)):
            problems += too_small_for_release(blueprint.spec, site.flavor)
    raise_together([*problems, *others])
    return Order(cloud, blueprint, snapshot, changes, site)


def fulfil(
    order: Order, directory: ClusterDirectory, report: Report, title: str
) -> tuple[Host, ...]:
    """Make what is missing, bring the order's snapshot up to date, and return the hosts."""
    with report.step("create", title) as step:
        if order.site:
            step.changed = True
            login_key = directory.public_login_key()
            order.snapshot = converge(
                order.cloud, order.blueprint, order.snapshot, order.site, login_key, report.progress
            )
        hosts = order.blueprint.located(order.snapshot)
        HostKeys(directory).trust_boot_keys(hosts)
    return hosts
