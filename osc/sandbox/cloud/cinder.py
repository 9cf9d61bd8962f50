"""Volumes."""

from osc.sandbox.cloud.store import Object, Store, public
from osc.sandbox.web import HttpError, Request, Response, Route

_ROOT = "/volume/v3/[0-9a-f]+"


class Cinder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.routes: list[Route] = [
            ("GET", f"{_ROOT}/limits", self._limits),
            ("PUT", f"{_ROOT}/os-quota-sets/[^/]+", store.set_quotas),
            (
                "GET",
                f"{_ROOT}/volumes(?:/detail)?",
                lambda r: store.page(r, "volumes", self._volumes()),
            ),
            ("POST", f"{_ROOT}/volumes", self._create),
            ("GET", f"{_ROOT}/volumes/([^/]+)", self._show),
            ("DELETE", f"{_ROOT}/volumes/([^/]+)", self._delete),
        ]

    def _volumes(self) -> list[Object]:
        """A new volume is ready by the time that anyone looks."""
        for volume in self._store.where("volume", status="creating"):
            volume["status"] = "available"
        return self._store.where("volume")

    def _gigabytes(self) -> int:
        return sum(volume["size"] for volume in self._store.where("volume"))

    def _show(self, _: Request, volume_id: str) -> Response:
        self._volumes()
        return Response(body={"volume": public(self._store.get("volume", volume_id))})

    def _create(self, request: Request) -> Response:
        fields, store = request.json["volume"], self._store
        totals = {
            "volumes": len(store.where("volume")) + 1,
            "gigabytes": self._gigabytes() + fields["size"],
        }
        for quota, total in totals.items():
            if store.exceeds(quota, total):
                raise HttpError(413, f"VolumeLimitExceeded: exceeded for quota '{quota}'.")
        image = store.get("image", fields["imageRef"], 400) if fields.get("imageRef") else None
        volume = store.add(
            "volume",
            name=fields.get("name"),
            size=fields["size"],
            metadata=fields.get("metadata", {}),
            status="creating",
            attachments=[],
            bootable=str(bool(image)).lower(),
            _image=image,
        )
        return Response(202, {"volume": public(volume)})

    def _delete(self, _: Request, volume_id: str) -> Response:
        volume = self._store.get("volume", volume_id)
        if volume["status"] != "available":
            raise HttpError(400, "Invalid volume: Volume status must be available or error.")
        self._store.discard("volume", [volume])
        return Response(202)

    def _limits(self, _: Request) -> Response:
        absolute = {
            "maxTotalVolumes": self._store.quotas["volumes"],
            "totalVolumesUsed": len(self._store.where("volume")),
            "maxTotalVolumeGigabytes": self._store.quotas["gigabytes"],
            "totalGigabytesUsed": self._gigabytes(),
        }
        return Response(body={"limits": {"rate": [], "absolute": absolute}})
