"""Tests an image by making a cluster from it."""

from dataclasses import replace

from osc.cloud.connection import Cloud
from osc.cloud.images import TEST, Image, update_image
from osc.model.errors import OscError
from osc.model.randomness import random_text
from osc.model.releases import Release
from osc.model.report import Report
from osc.model.settings import resolve
from osc.model.times import stamp
from osc.workflows.aftermath import removed_afterwards
from osc.workflows.context import Context
from osc.workflows.installation import Selection
from osc.workflows.provision import provision


def prove(context: Context, cloud: Cloud, image: Image, release: Release) -> None:
    """Provision a master and one node from the image, verify them, and delete them."""

    def record(result: str) -> None:
        update_image(cloud, image, {TEST: image.new_record(result=result, at=stamp(cloud.now()))})

    name = f"test-{random_text(8)}"
    given = context.given.overridden(
        name=name,
        image=image.id,
        num_nodes=1,
        num_masters=1,
        num_etcd=1,
        dns="bind",
        master="",
        nodes="",
        etcd="",
        load_balancer="",
        name_server="",
        **release.settings,
        ttl=resolve(context.given.about("expiry")).ttl or context.temporary_ttl_s,
    )
    trial = Report(context.report.progress, steps=context.report.steps)
    with removed_afterwards(context, context.directory(name)):
        try:
            provision(replace(context, report=trial, given=given, is_trial=True), Selection())
        except OscError as error:
            why = "it could not be tested (--skip-test does without)"
            if trial.state == "created":  # else the cloud or the settings failed, not the image
                record("failed")
                why = "its test failed"
            error.cause = f"{image.name} was not promoted, because {why}.\n{error.cause}"
            raise
        finally:
            context.report.checks = trial.checks
        record("passed")
