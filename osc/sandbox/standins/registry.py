"""A container registry that has the platform's images, in schema 1, and needs no login.

It has any other image too, unless its name holds `missing`.
"""

import re

from osc.sandbox.standins import catalog
from osc.sandbox.web import Request, Response, Route

_HEADERS = {"Docker-Distribution-API-Version": "registry/2.0"}
_LAYER = "sha256:" + "0" * 64
_PLATFORM = re.compile(r"openshift3/ose-.*|openshift/origin-.*")
_TAGS = {"v3.11", *(f"v{version}" for version in catalog.PLATFORM_VERSIONS)}


def _manifest(_: Request, name: str, tag: str) -> Response:
    if "missing" in name or (_PLATFORM.fullmatch(name) and tag not in _TAGS):
        error = {"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}
        return Response(404, {"errors": [error]}, _HEADERS)
    return Response(200, {"schemaVersion": 1, "fsLayers": [{"blobSum": _LAYER}]}, _HEADERS)


ROUTES: list[Route] = [
    ("GET", "/v2", lambda _: Response(200, {}, _HEADERS)),
    ("GET", r"/v2/(.+)/manifests/([^/]+)", _manifest),
    ("GET", rf"/v2/.+/blobs/{_LAYER}", lambda _: Response(200, b"", _HEADERS)),
]
