"""Images."""

from collections.abc import Iterable

from osc.sandbox.cloud.store import Object, Store, public
from osc.sandbox.web import Request, Response, Route

_ROOT = "/image/v2/images"
_PAGE = 25
_NOT_FILTERS = ("limit", "marker", "sort", "sort_key", "sort_dir")


class Glance:
    def __init__(self, store: Store, seeded: Iterable[str]) -> None:
        self._store = store
        for name in seeded:
            self.add({"name": name, "status": "active", "_contents": name})
        self.routes: list[Route] = [
            ("GET", _ROOT, self._list),
            ("POST", _ROOT, lambda request: Response(201, public(self.add(request.json)))),
            ("GET", f"{_ROOT}/([^/]+)", lambda _, i: Response(body=public(store.get("image", i)))),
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

    def _upload(self, _: Request, image_id: str) -> Response:
        self._store.get("image", image_id)["status"] = "active"
        return Response(204)

    def _delete(self, _: Request, image_id: str) -> Response:
        self._store.discard("image", [self._store.get("image", image_id)])
        return Response(204)
