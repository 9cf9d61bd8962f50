"""What an image stream says of its tags and of their import. Pure."""

import re

from osc.openshift.api import Object, annotations_of, condition_of

# The time at which the import ended. Before Origin 1.2 a final error takes its place.
IMPORT_ENDED = "openshift.io/image.dockerRepositoryCheck"
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+Z")


def sources(stream: Object) -> dict[str, str]:
    """For each tag that the stream lists and imports, the image that it is imported from."""
    repository, found = stream["spec"].get("dockerImageRepository"), {}
    for name, tag in _spec_tags(stream).items():
        origin = tag.get("from") or {}
        if origin.get("kind") == "DockerImage" and not tag.get("reference"):
            found[name] = origin["name"]
        elif repository and not origin:
            found[name] = f"{repository}:{name}"
    return found


def may_have(stream: Object, tag: str) -> bool:
    """A stream of a whole repository gets tags that it does not list."""
    is_known = tag in _spec_tags(stream) or bool(_status(stream, tag))
    return is_known or bool(stream["spec"].get("dockerImageRepository"))


def newest(stream: Object, tag: str) -> Object | None:
    """What the tag stands for now. A tag whose import failed is listed too, but with no items."""
    return next(iter(_status(stream, tag).get("items") or ()), None)


def import_failure(stream: Object, tag: str) -> str:
    """Why the tag, or the one that it follows, stands for no image and never will."""
    if newest(stream, tag):
        return ""
    origin = _spec_tags(stream).get(tag, {}).get("from") or {}
    if origin.get("kind") == "ImageStreamTag":
        tag = origin["name"].rpartition(":")[2]
    if not (ending := annotations_of(stream).get(IMPORT_ENDED)):
        return ""  # any condition is of an earlier try
    condition = condition_of(_status(stream, tag), "ImportSuccess")
    if condition.get("status") == "False":
        return str(condition.get("message") or condition.get("reason"))
    return "" if _TIME.fullmatch(ending) else ending


def to_pull_by_tag(stream: Object, registry: str) -> dict[str, str]:
    """The tags from this registry that builds cannot use as they are, each with its source."""
    is_whole_repository, found = bool(stream["spec"].get("dockerImageRepository")), {}
    for tag, source in sources(stream).items():
        if "@" in source or not source.startswith(f"{registry}/"):
            continue
        if image := newest(stream, tag):
            if image["dockerImageReference"].startswith(f"{source.rpartition(':')[0]}@"):
                found[tag] = source
        # Origin 1.0 reads one page of a repository's tags and stops at the first bad one, so it
        # may never get to the one that matters.
        elif is_whole_repository and tag == "latest" and not import_failure(stream, tag):
            found[tag] = source
    return found


def _spec_tags(stream: Object) -> dict[str, Object]:
    return {tag["name"]: tag for tag in stream["spec"].get("tags") or ()}


def _status(stream: Object, tag: str) -> Object:
    listed = (stream.get("status") or {}).get("tags") or ()
    return next((entry for entry in listed if entry["tag"] == tag), {})
