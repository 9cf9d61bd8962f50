"""What the cloud's services share: their objects, paged lists and quotas."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from osc.sandbox.web import HttpError, Request, Response

Object = dict[str, Any]
_LARGEST_PAGE = 1000


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def public(item: Object) -> Object:
    """Keys that start with `_` are the sandbox's own."""
    return {key: value for key, value in item.items() if not key.startswith("_")}


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        self.project_id = uuid.uuid4().hex
        self.user_id = uuid.uuid4().hex
        self.quotas: dict[str, int] = defaultdict(lambda: -1)
        self._objects: dict[str, dict[str, Object]] = defaultdict(dict)

    def add(self, kind: str, **fields: Any) -> Object:
        item = {
            "id": str(uuid.uuid4()),
            "project_id": self.project_id,
            "created_at": now(),
            **fields,
        }
        self._objects[kind][item["id"]] = item
        return item

    def where(self, kind: str, **fields: Any) -> list[Object]:
        return [item for item in self._objects[kind].values() if fields.items() <= item.items()]

    def get(self, kind: str, item_id: str, status: int = 404) -> Object:
        if item_id not in self._objects[kind]:
            raise HttpError(status, f"{kind.capitalize()} {item_id} could not be found.")
        return self._objects[kind][item_id]

    def discard(self, kind: str, items: Iterable[Object]) -> None:
        for item in items:
            self._objects[kind].pop(item["id"], None)

    def exceeds(self, quota: str, total: int) -> bool:
        return 0 <= self.quotas[quota] < total

    def set_quotas(self, request: Request, *_: str) -> Response:
        """A rehearsal's user is also its administrator."""
        ((_, limits),) = request.json.items()
        self.quotas.update({name: int(value) for name, value in limits.items() if name != "force"})
        return Response(body=request.json)

    def page(
        self, request: Request, key: str, items: list[Object], size: int = _LARGEST_PAGE
    ) -> Response:
        ids = [item["id"] for item in items]
        marker = request.query.get("marker")
        if marker and marker not in ids:
            raise HttpError(400, f"marker [{marker}] not found")
        start = ids.index(marker) + 1 if marker else 0
        end = start + min(int(request.query.get("limit", size)), _LARGEST_PAGE)
        body: Object = {key: [public(item) for item in items[start:end]]}
        if end < len(items):
            following = f"{request.path}?{urlencode(request.query | {'marker': ids[end - 1]})}"
            body[f"{key}_links"] = [{"rel": "next", "href": self.url + following}]
        return Response(body=body)

    def versions(self, path: str, version: str, microversion: str = "") -> Response:
        entry = {
            "id": version,
            "status": "CURRENT",
            "links": [{"rel": "self", "href": self.url + path}],
        }
        if microversion:
            entry |= {"min_version": version.removeprefix("v"), "version": microversion}
        return Response(body={"versions": [entry]})
