"""Image streams and images, in the shapes that each release's master gives them."""

import json
import subprocess

import pytest

from osc.hosts.registry_files import removal_script
from osc.openshift.images import own_blobs
from osc.openshift.stream_tags import IMPORT_ENDED, import_failure, may_have, to_pull_by_tag

RUBY = "mirror.test:5000/openshift3/ruby"
DONE = "2016-01-01T00:00:00Z"
NOT_FOUND = 'the repository "openshift3/ruby" was not found'
FOLLOWER = {"name": "newest", "from": {"kind": "ImageStreamTag", "name": "latest"}}
WHOLE_REPOSITORY = {"dockerImageRepository": RUBY, "tags": [{"name": "latest"}, FOLLOWER]}
REFUSED = {
    "items": None,
    "conditions": [{"type": "ImportSuccess", "status": "False", "message": "no"}],
}
EMPTY_LAYER = "sha256:a3ed95caeb02ffe68cdd9fd84406680ae93d633cb16422d00e8a7c22955b46d4"


def single(image=f"{RUBY}:latest"):
    return {"tags": [{"name": "latest", "from": {"kind": "DockerImage", "name": image}}, FOLLOWER]}


def imported(reference):
    return {"items": [{"image": "sha256:1", "dockerImageReference": reference}]}


def stream(spec, ending, latest=None):
    return {
        "metadata": {"annotations": {IMPORT_ENDED: ending} if ending else None},
        "spec": spec,
        "status": {"tags": [{"tag": "latest", **latest}] if latest else None},
    }


@pytest.mark.parametrize("tag", ["latest", "newest"])
@pytest.mark.parametrize(
    ("subject", "failure"),
    [
        (stream(single(), ""), ""),
        (stream(single(), DONE), ""),
        (stream(WHOLE_REPOSITORY, NOT_FOUND), NOT_FOUND),
        (stream(single(), DONE, REFUSED), "no"),
        (stream(single(), "", REFUSED), ""),  # it is being tried again
    ],
)
def test_a_failed_import_is_told_from_one_that_is_under_way(subject, tag, failure):
    assert import_failure(subject, tag) == failure


def test_the_failure_of_another_tag_does_not_count():
    assert import_failure(stream(single(), NOT_FOUND, imported(f"{RUBY}:latest")), "latest") == ""


def test_only_a_whole_repository_may_bring_a_tag_that_is_not_listed():
    assert may_have(stream(WHOLE_REPOSITORY, ""), "9")
    assert not may_have(stream(single(), ""), "9")


@pytest.mark.parametrize(
    ("subject", "is_changed"),
    [
        (stream(single(), DONE, imported(f"{RUBY}@sha256:1")), True),
        (stream(WHOLE_REPOSITORY, DONE, imported(f"{RUBY}@sha256:1")), True),
        (stream(WHOLE_REPOSITORY, DONE), True),
        (stream(WHOLE_REPOSITORY, NOT_FOUND), False),
        (stream(single(), DONE, imported(f"{RUBY}:latest")), False),
        (stream(single(), DONE, REFUSED), False),
        (stream(single(f"{RUBY}@sha256:1"), DONE, imported(f"{RUBY}@sha256:1")), False),
        (stream(single("other.test/a/b:latest"), DONE, imported("other.test/a/b@sha256:1")), False),
    ],
)
def test_which_tags_are_made_to_pull_by_tag(subject, is_changed):
    expected = {"latest": f"{RUBY}:latest"} if is_changed else {}
    assert to_pull_by_tag(subject, "mirror.test:5000") == expected


def schema_1(*top_first):
    manifest = {"fsLayers": [{"blobSum": layer} for layer in top_first]}
    return {"dockerImageManifest": json.dumps(manifest), "dockerImageMetadata": {"Id": "f" * 64}}


@pytest.mark.parametrize(
    ("image", "blobs"),
    [
        (schema_1("app", "ruby"), ["app"]),
        (schema_1(EMPTY_LAYER, "app", "ruby"), ["app"]),
        (
            {
                "dockerImageLayers": [{"name": "ruby"}, {"name": "app"}],
                "dockerImageMetadata": {"Id": "sha256:configuration"},
            },
            ["app", "sha256:configuration"],
        ),
        ({}, []),
    ],
)
def test_only_what_the_build_added_is_its_own(image, blobs):
    assert own_blobs(image) == blobs


def test_a_projects_files_go_from_the_registry_but_none_that_another_links(tmp_path):
    root = tmp_path / "docker/registry/v2"
    own, shared, builder, manifest = (letter * 64 for letter in "abcd")
    links = {
        own: ["check/app/_layers"],
        shared: ["check/app/_layers", "user/app/_layers"],
        builder: ["check/app/_layers"],
        manifest: ["check/app/_manifests/revisions"],
    }
    for digits, places in links.items():
        (root / "blobs/sha256" / digits[:2] / digits).mkdir(parents=True)
        for place in places:
            (directory := root / "repositories" / place / "sha256" / digits).mkdir(parents=True)
            (directory / "link").write_text(f"sha256:{digits}")
    blobs = [f"sha256:{own}", f"sha256:{shared}", "sha256:..", "; false"]
    subprocess.run(["sh", "-ec", removal_script(str(tmp_path), "check", blobs)], check=True)
    assert sorted(path.name for path in root.glob("blobs/*/*/*")) == [shared, builder]
    assert [path.name for path in root.glob("repositories/*")] == ["user"]
