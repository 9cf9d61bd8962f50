"""Builds a candidate base image: boot a builder, bake it, stop it, snapshot it, remove it."""

import itertools
from datetime import datetime, timedelta
from functools import partial

from osc import __version__
from osc.cloud.blueprint import draw
from osc.cloud.connection import Cloud
from osc.cloud.converge import record_facts
from osc.cloud.image_choice import source_image
from osc.cloud.images import (
    BUILD,
    FORMER_NAME,
    PACKAGES,
    PROMOTION,
    TEST,
    Image,
    list_images,
    update_image,
)
from osc.cloud.marks import METADATA_KEY, Mark
from osc.cloud.resources import BUILDER, Kind, Snapshot
from osc.cloud.snapshots import stop_server, take_snapshot
from osc.hosts import baking
from osc.hosts.executors import executor_for
from osc.hosts.fleet import make_contact
from osc.hosts.playbook import Playbooks
from osc.hosts.ssh import Ssh, require_client
from osc.model.cluster import Cluster, Host
from osc.model.directory import ClusterDirectory
from osc.model.materials import Materials, prepare
from osc.model.randomness import random_text
from osc.model.report import Report
from osc.model.spec import Spec
from osc.model.state import State
from osc.model.times import stamp
from osc.workflows.aftermath import attended, remove_abandoned, removed_afterwards
from osc.workflows.context import Context
from osc.workflows.package_source import PackageSource
from osc.workflows.servers import Order, check_order, fulfil

_FRESH = timedelta(days=1)


def build_image(context: Context) -> None:
    report = context.report
    spec, materials = prepare(context.given)
    # No volumes: a snapshot holds only the root disk, and only a local one gives a plain image.
    spec = spec.with_changes(
        name=f"image-{random_text(8)}",
        master=None,
        nodes=(),
        etcd=(),
        volume_size=0,
        boot_volume_size=0,
    )
    directory, source = context.directory(spec.name), PackageSource(spec, report.progress)
    report.progress.say(f"Builder {spec.name}: a base image for OpenShift {spec.release.name}")

    abandoned = [] if context.dry_run else remove_abandoned(context)
    with report.step("check", "Check the settings and the cloud"):
        require_client()
        executor_for(spec, "").check()
        cloud = context.connect()
        state = State(project=cloud.project, settings=spec.to_store(), is_temporary=True)
        facts = {"release": spec.release.name, "hosts": "1", "purpose": BUILDER}
        expires_at = cloud.expiry_after(spec.ttl or context.temporary_ttl_s)
        blueprint = draw(
            Mark(spec.name, state.token, facts=facts).made_by(cloud.user_name, expires_at),
            spec,
            [Host(BUILDER, BUILDER, (), {}, ssh_port=spec.ssh_port)],
        )
        order = check_order(
            cloud,
            blueprint,
            Snapshot(),
            partial(source_image, cloud, spec),
            [*source.problems(), *source.registry_problems()],
        )
    assert order.site
    report.progress.say(f"Building from {order.site.image}")
    if context.dry_run:
        report.facts["changes"] = order.changes.as_json()
        return
    digest = baking.digest(spec, materials)
    if image := _finished_meanwhile(cloud, abandoned, order.site.image, digest):
        report.progress.say(f"That run had finished {image}.")
        _announce(image, spec, report)
        return
    secret = source.secret()

    with directory.lock(), removed_afterwards(context, directory), attended(context, directory):
        directory.save(state)
        state.hosts = fulfil(order, directory, report, "Create the builder")
        directory.save(state)
        packages = _bake(order, state.cluster(spec), materials, directory, secret, report)
        with report.step("snapshot", "Take the snapshot") as step:
            step.changed = True
            server = order.snapshot.get(Kind.SERVER, BUILDER)
            stop_server(cloud, server, spec.boot_timeout)
            image = take_snapshot(cloud, server, _free_name(cloud, spec), report.progress)
            _certify(cloud, image, spec, order.site.image, digest, packages, state.token)
        _announce(image, spec, report)


def _announce(image: Image, spec: Spec, report: Report) -> None:
    report.facts["image"] = {"id": image.id, "name": image.name, **spec.release.settings}


def _finished_meanwhile(
    cloud: Cloud, abandoned: list[State], source: Image, digest: str
) -> Image | None:
    """The same image, if a build that was killed a short while ago got as far as making it."""
    tokens = {state.token for state in abandoned}
    for image in list_images(cloud) if tokens else ():
        build = image.record(BUILD)
        is_same = (build.get("source"), build.get("digest")) == (source.id, digest)
        if is_same and build.get("builder") in tokens and build["at"] > stamp(cloud.now() - _FRESH):
            return image
    return None


def _bake(
    order: Order,
    cluster: Cluster,
    materials: Materials,
    directory: ClusterDirectory,
    secret: str,
    report: Report,
) -> list[str]:
    spec = order.blueprint.spec
    with Ssh(cluster.hosts, spec, directory) as ssh:
        with report.step("connect", "Connect to the builder"):
            make_contact(ssh, spec.boot_timeout, report.progress)
        playbooks = Playbooks(executor_for(spec, order.blueprint.owner.token), ssh, report.progress)
        with report.step("bake", "Install, update and clean up") as step:
            step.changed = True
            if spec.subscribes:
                order.snapshot = record_facts(order.cloud, order.snapshot, subscribed="yes")
            packages = baking.bake(cluster, materials, playbooks, secret)
            if spec.subscribes:
                order.snapshot = record_facts(order.cloud, order.snapshot, subscribed="no")
    return packages


def _free_name(cloud: Cloud, spec: Spec) -> str:
    """The bash tools' name, which repeats within a minute."""
    version = spec.ose_version.replace(".", "_")
    stem = f"{spec.release.image_stem}-test-img-{version}-{datetime.now():%H%M-%d-%b-%Y}"
    taken = {name for image in list_images(cloud) for name in (image.name, image.former_name)}
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _certify(
    cloud: Cloud,
    image: Image,
    spec: Spec,
    source: Image,
    digest: str,
    packages: list[str],
    token: str,
) -> None:
    """One update turns an unfinished snapshot into a candidate, and drops what it inherited."""
    build = image.new_record(
        release=spec.release.name,
        source=source.id,
        user=cloud.user_id,
        osc=__version__,
        digest=digest,
        at=stamp(cloud.now()),
        builder=token,
    )
    dropped = dict.fromkeys((METADATA_KEY, TEST, PROMOTION, FORMER_NAME))
    update_image(
        cloud,
        image,
        {BUILD: build, PACKAGES: " ".join(packages), "visibility": "private", **dropped},
    )
