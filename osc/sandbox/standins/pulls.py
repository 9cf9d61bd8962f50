"""Asks a registry for an image, as a node's Docker and the master's importer do."""

from osc.sandbox.web import fetch


def pull_problem(image: str) -> str:
    """Docker's words for why the image cannot be had, if it cannot."""
    registry, _, path = image.partition("/")
    name, _, tag = path.partition(":")
    try:
        status, _ = fetch(f"http://{registry}/v2/{name}/manifests/{tag or 'latest'}")
    except OSError as error:
        return f"cannot pull {image}: {error}"
    return "" if status == 200 else f"Error: image {path} not found"
