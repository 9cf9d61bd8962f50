"""Images."""

from collections.abc import Iterable

from osc.sandbox.cloud.store import Object, Store, public
from osc.sandbox.web import HttpError, Request, Response, Route

_ROOT = "/image/v2/images"
_PAGE = 25
_NOT_FILTERS = ("limit", "marker", "sort", "sort_key", "sort_dir")
_READ_ONLY = ("id", "status", "owner", "created_at")
_BUILT_IN = (*_READ_ONLY, "name", "visibility", "min_disk", "min_ram", "tags")


def custom_properties(image: Object) -> Object:
    return {name: value for name, value in public(image).items() if name not in _BUILT_IN}


class Glance:
    def __init__(self, store: Store, seeded: Iterable[str]) -> None:
        self._store = store
        for name in seeded:
            self.add({"name": name, "status": "active", "_contents": name})
        self.routes: list[Route] = [
            ("GET", _ROOT, self._list),
            ("POST", _ROOT, lambda request: Response(201, public(self.add(request.json)))),
            ("GET", f"{_ROOT}/([^/]+)", self._show),
            ("PATCH", f"{_ROOT}/([^/]+)", self._patch),
            ("PUT", f"{_ROOT}/([^/]+)/file", self._upload),
            ("DELETE", f"{_ROOT}/([^/]+)", self._delete),
        ]

    def add(self, fields: Object) -> Object:
        defaults = {
            "status": "queued",
            "visibility": "shared",
            "min_disk": 0,
            "min_ram": 0,
            "tags": [],
        }
        image = self._store.add("image", **defaults | {"_contents": "", **fields})
        image["owner"] = image.pop("project_id")
        return image

    def _list(self, request: Request) -> Response:
        filters = {name: value for name, value in request.query.items() if name not in _NOT_FILTERS}
        body = self._store.page(
            request, "images", self._store.where("image", **filters)[::-1], _PAGE
        ).body
        if links := body.pop("images_links", None):
            body["next"] = links[0]["href"].removeprefix(f"{self._store.url}/image")
        return Response(body=body)

    def _show(self, _: Request, image_id: str) -> Response:
        image = self._store.get("image", image_id)
        response = Response(body=public(image))
        if image["status"] == "saving":  # a snapshot is done once someone has had to wait for it
            image["status"] = "active"
        return response

    def _patch(self, request: Request, image_id: str) -> Response:
        if request.headers.get("content-type") != "application/openstack-images-v2.1-json-patch":
            raise HttpError(415, "Unrecognized Content-Type")
        image = self._store.get("image", image_id)
        draft = dict(image)
        for operation in request.json:
            name = operation["path"].removeprefix("/")
            if name in _READ_ONLY:
                raise HttpError(403, f"Attribute '{name}' is read-only.")
            if operation["op"] != "add" and name not in draft:
                raise HttpError(409, f"Property {name} does not exist.")
            draft.pop(name, None)
            draft |= {} if operation["op"] == "remove" else {name: operation["value"]}
        if draft["visibility"] == "public" != image["visibility"]:
            raise HttpError(
                403, "You are not authorized to complete publicize_image action.<br /><br />"
            )
        image.clear()
        image |= draft
        return Response(body=public(image))

    def _upload(self, _: Request, image_id: str) -> Response:
        self._store.get("image", image_id)["status"] = "active"
        return Response(204)

    def _delete(self, _: Request, image_id: str) -> Response:
        self._store.discard("image", [self._store.get("image", image_id)])
        return Response(204)
