"""Images, and the properties that osc keeps on them.

A snapshot inherits its source's properties, so each that matters names the image that it is
about, and counts only on that image.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from osc.cloud.connection import Cloud, RequestError, checked
from osc.cloud.rest import Fields, list_pages
from osc.model.releases import System

# image=ID release=3.1 source=ID user=ID osc=VERSION digest=… at=TIME builder=TOKEN
BUILD = "osc_build"
PACKAGES = "osc_packages"
TEST = "osc_test"  # image=ID result=passed|failed at=TIME
PROMOTION = "osc_promotion"  # image=ID release=3.1 generation=N [previous=ID]
FORMER_NAME = "osc_former_name"  # what a promoted image was called as a candidate

Record = Mapping[str, str]


@dataclass(frozen=True)
class Image:
    id: str
    name: str
    status: str
    is_ours: bool  # the project's own, and so ours to change
    owner: str
    created_at: str
    visibility: str
    min_disk_gb: int
    min_ram_mb: int
    system: str  # what its metadata says that it holds, such as "rhel 7.2"
    properties: Mapping[str, str]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    def record(self, name: str) -> Record:
        words = str(self.properties.get(name, "")).split()
        fields = dict(word.split("=", 1) for word in words if "=" in word)
        return fields if fields.get("image") == self.id else {}

    def new_record(self, **fields: str) -> str:
        return " ".join(
            f"{key}={value}" for key, value in {"image": self.id, **fields}.items() if value
        )

    @property
    def release(self) -> str | None:
        return (self.record(BUILD) or self.record(PROMOTION)).get("release")

    @property
    def generation(self) -> int | None:
        text = self.record(PROMOTION).get("generation", "")
        return int(text) if text.isdecimal() else None

    @property
    def former_name(self) -> str | None:
        return self.properties.get(FORMER_NAME) if self.record(PROMOTION) else None

    def is_stock(self, system: System) -> bool:
        derived = self.properties.get("image_type") == "snapshot" or self.release
        texts = (self.name, self.system)
        says_so = any(re.search(rf"({system.pattern})\D*7", text, re.IGNORECASE) for text in texts)
        return (
            says_so and not derived and not self.name.startswith("ose") and self.status == "active"
        )


def list_images(cloud: Cloud) -> list[Image]:
    found = list_pages(cloud, "images", "image", "images", "", {"limit": 1000})
    images = (_image(cloud, item) for item in found)
    # An administrator is shown other projects' private images too.
    return [image for image in images if image.is_ours or image.visibility != "private"]


def read_image(cloud: Cloud, image_id: str) -> Image | None:
    try:
        item = cloud.call(
            f"read the image {image_id}",
            lambda: checked(cloud.sdk.image.get(f"/images/{image_id}")).json(),
        )
    except RequestError as error:
        if error.status == 404:
            return None
        raise
    return _image(cloud, item)


def update_image(cloud: Cloud, image: Image, changes: Mapping[str, str | None]) -> None:
    """Set properties, and remove those given as None, all in one request or not at all."""

    def patch() -> None:
        # A second `remove` of one property is an error, so each try looks at what is left.
        has_removals = None in changes.values()
        latest = (has_removals and read_image(cloud, image.id)) or image
        operations = [
            {"op": "remove", "path": f"/{name}"}
            if value is None
            else {"op": "add", "path": f"/{name}", "value": value}
            for name, value in changes.items()
            if value is not None or name in latest.properties
        ]
        headers = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
        checked(cloud.sdk.image.patch(f"/images/{image.id}", json=operations, headers=headers))

    cloud.call(f"update the image {image}", patch)


def delete_image(cloud: Cloud, image: Image) -> None:
    cloud.call(f"delete the image {image}", lambda: cloud.sdk.image.delete_image(image.id))


def _image(cloud: Cloud, item: Fields) -> Image:
    return Image(
        id=item["id"],
        name=item["name"] or "",
        status=item["status"],
        is_ours=item["owner"] == cloud.project.id,
        owner=item["owner"] or "",
        created_at=item["created_at"],
        visibility=item["visibility"],
        min_disk_gb=item["min_disk"] or 0,
        min_ram_mb=item["min_ram"] or 0,
        system=f"{item.get('os_distro', '')} {item.get('os_version', '')}",
        properties={
            name: text for name, text in item.items() if name.startswith(("osc", "image_type"))
        },
    )
