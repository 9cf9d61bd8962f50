"""Builds an application from source, deploys it and fetches it, in a project of its own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from osc.model.randomness import random_text
from osc.openshift import evidence, images, routes, sample, streams
from osc.openshift.api import Api, path_of
from osc.openshift.builds import Build
from osc.openshift.deployments import Deployment
from osc.openshift.errors import NotYetError, UnmetError
from osc.openshift.waiting import Wait

_SLOW = 10  # a step that pulls images takes this many times as long as any other


@dataclass(frozen=True)
class SampleCheck:
    api: Api
    keep_log: Callable[[str], str]  # returns where it is kept, if anywhere
    remove_files: Callable[[str, Sequence[str]], None]  # the registry's, of a project and of blobs

    def build_and_fetch(self, wait: Wait) -> str:
        api, spec = self.api, self.api.cluster.spec
        builder = spec.s2i_builder or spec.release.s2i_builder
        if ":" not in builder:
            builder += ":latest"
        image = wait(lambda: streams.builder_image(api, builder))
        project = f"osc-s2i-{random_text(8).lower()}"
        with api.deleting_afterwards(path_of("projects", name=project)):
            try:
                wait(lambda: api.create(path_of("projectrequests"), "ProjectRequest", project))
                wait.for_new_object()(lambda: self._accounts_have_secrets(project))
                wait.for_new_object()(lambda: self._create_application(project, builder))
                self._build(project, wait)
                self._fetch(project, wait)
            except UnmetError as error:
                if "@" in image and not spec.release.docker.reads_schema_2:
                    error.remedy = (
                        f"{builder} names its image by a digest, which the registry may refuse. "
                        f"`osc install {spec.name}` makes it a tag."
                    )
                raise
            finally:
                with suppress(UnmetError):
                    if blobs := images.remove_pushed(api, project, sample.NAME):
                        self.remove_files(project, blobs)
        return f"{spec.s2i_repo} was built on {builder}, deployed and fetched"

    def _accounts_have_secrets(self, project: str) -> None:
        """A pod that starts before its account has the registry's secret never gets it."""
        for account in ("builder", "default"):
            if not self.api.get(path_of("serviceaccounts", project, account)).get(
                "imagePullSecrets"
            ):
                raise NotYetError(f"the {account} account has no secret for the registry")

    def _create_application(self, project: str, builder: str) -> None:
        for kind, spec in sample.objects(self.api.cluster, builder).items():
            self.api.create(path_of(f"{kind.lower()}s", project), kind, sample.NAME, spec=spec)

    def _fetch(self, project: str, wait: Wait) -> None:
        deployment = Deployment(self.api, sample.NAME, project)
        deployment.await_pod(wait.for_new_object(_SLOW))
        # A pod that dies at once passes for ready until its node reports again.
        watchful = replace(wait, watch=lambda: deployment.await_pod(wait))
        routes.application_answers(self.api, watchful, project, sample.NAME)

    def _build(self, project: str, wait: Wait) -> None:
        build, failure = Build(self.api, project, sample.NAME), None
        try:
            wait.for_new_object()(build.has_node)
            wait.for_new_object(_SLOW)(build.is_complete)
        except UnmetError as error:
            failure = error
        finally:  # on Ctrl-C too, which is how a build that hangs often ends
            log = build.log()
            place = self.keep_log(log)
        if failure:
            failure.add_evidence(
                evidence.end_of_log("the build", log) + build.last_events(failure.cause)
            )
            if log and place:
                failure.add_evidence([f"The whole log is in {place}."])
            raise failure
