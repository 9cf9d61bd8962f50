"""Servers, flavors and key pairs."""

import base64
import re
import time
from functools import partial

from osc.sandbox.cloud.glance import Glance, custom_properties
from osc.sandbox.cloud.neutron import Neutron
from osc.sandbox.cloud.store import Object, Store, now, public
from osc.sandbox.datacenter import Datacenter
from osc.sandbox.machines.cloud_init import Instance
from osc.sandbox.web import HttpError, Request, Response, Route

_ROOT = "/compute/v2.1"
_SERVER = f"{_ROOT}/servers/([^/]+)"
# Cores, MB of memory, GB of disk. No compute host has room for the last.
_FLAVORS = {
    "m1.tiny": (1, 512, 20),
    "m1.small": (1, 2048, 20),
    "m1.medium": (2, 4096, 40),
    "m1.large": (4, 8192, 80),
    "m1.impossible": (4, 8192, 10_000_000),
}
_LARGEST_DISK_GB = 1000
_LONGEST_USER_DATA = 65535
_BUILD_S = 0.1
_LAUNCHED = "OS-SRV-USG:launched_at"
_ZONE = "nova"


class Nova:
    def __init__(
        self, store: Store, neutron: Neutron, glance: Glance, datacenter: Datacenter
    ) -> None:
        self._glance = glance
        self._store, self._neutron, self._datacenter = store, neutron, datacenter
        neutron.on_public_ip = self._on_public_ip
        for name, (vcpus, ram, disk) in _FLAVORS.items():
            store.add("flavor", name=name, vcpus=vcpus, ram=ram, disk=disk)
        zones = {"availabilityZoneInfo": [{"zoneName": _ZONE, "zoneState": {"available": True}}]}
        self.routes: list[Route] = [
            (
                "GET",
                f"{_ROOT}/flavors(?:/detail)?",
                lambda r: store.page(r, "flavors", store.where("flavor")),
            ),
            ("GET", f"{_ROOT}/os-availability-zone", lambda _: Response(body=zones)),
            ("GET", f"{_ROOT}/os-keypairs", self._key_pairs),
            ("POST", f"{_ROOT}/os-keypairs", self._import_key_pair),
            ("GET", f"{_ROOT}/limits", self._limits),
            ("PUT", f"{_ROOT}/os-quota-sets/[^/]+", store.set_quotas),
            ("GET", f"{_ROOT}/servers(/detail)?", self._list),
            ("POST", f"{_ROOT}/servers", self._create),
            ("GET", _SERVER, self._show),
            ("DELETE", _SERVER, self._delete),
            ("POST", f"{_SERVER}/action", self._act),
            ("POST", f"{_SERVER}/os-volume_attachments", self._attach_later),
        ]

    def _key_pairs(self, _: Request) -> Response:
        return Response(
            body={"keypairs": [{"keypair": key} for key in self._store.where("keypair")]}
        )

    def _import_key_pair(self, request: Request) -> Response:
        return Response(201, {"keypair": self._store.add("keypair", **request.json["keypair"])})

    def _usage(self, *more: Object) -> dict[str, int]:
        flavors = [*(server["_flavor"] for server in self._store.where("server")), *more]
        return {
            "instances": len(flavors),
            "cores": sum(flavor["vcpus"] for flavor in flavors),
            "ram": sum(flavor["ram"] for flavor in flavors),
        }

    def _limits(self, _: Request) -> Response:
        names = {
            "instances": ("Instances", "Instances"),
            "cores": ("Cores", "Cores"),
            "ram": ("RAMSize", "RAM"),
        }
        absolute: dict[str, int] = {}
        for quota, used in self._usage().items():
            absolute |= {
                f"maxTotal{names[quota][0]}": self._store.quotas[quota],
                f"total{names[quota][1]}Used": used,
            }
        return Response(body={"limits": {"rate": [], "absolute": absolute}})

    def _servers(self) -> list[Object]:
        for server in self._store.where("server", status="BUILD"):
            if time.monotonic() > server["_built_at"]:
                self._finish_building(server)
        return self._store.where("server")

    def _list(self, request: Request, detail: str | None) -> Response:
        servers = [
            {
                key: value
                for key, value in server.items()
                if key != "fault" and (detail or key in ("id", "name"))
            }
            for server in self._servers()
            if re.search(request.query.get("name", ""), server["name"], re.IGNORECASE)
            and request.query.get("status", server["status"]) == server["status"]
        ]
        return self._store.page(request, "servers", servers)

    def _show(self, _: Request, server_id: str) -> Response:
        self._servers()
        return Response(body={"server": public(self._store.get("server", server_id))})

    def _create(self, request: Request) -> Response:
        fields, store = request.json["server"], self._store
        flavor = store.get("flavor", fields["flavorRef"], 400)
        (port,) = [
            store.get("port", network.get("port", ""), 400) for network in fields["networks"]
        ]
        if port["device_id"]:
            raise HttpError(409, f"Port {port['id']} is still in use.")
        if len(fields.get("user_data", "")) > _LONGEST_USER_DATA:
            raise HttpError(
                400, f"Invalid input for user_data: '{fields['user_data']}' is too long"
            )
        key_pairs = store.where("keypair", name=fields.get("key_name"))
        if fields.get("key_name") and not key_pairs:
            raise HttpError(400, "Invalid key_name provided.")
        if fields.get("availability_zone", _ZONE) != _ZONE:
            raise HttpError(400, "The requested availability zone is not available")
        image, disks = self._disks(fields, flavor)
        for quota, total in self._usage(flavor).items():
            if store.exceeds(quota, total):
                raise HttpError(403, f"Quota exceeded for {quota}")
        server = store.add(
            "server",
            name=fields["name"],
            status="BUILD",
            created=now(),
            metadata=fields.get("metadata", {}),
            image={"id": fields["imageRef"]} if fields.get("imageRef") else "",
            key_name=fields.get("key_name"),
            flavor={"id": flavor["id"], "original_name": flavor["name"]},
            addresses={},
            _flavor=flavor,
            _image=dict(image),
            _port=port,
            _built_at=time.monotonic() + _BUILD_S,
        )
        for disk in disks:
            self._attach(server, disk["uuid"], disk.get("delete_on_termination", False))
        server["_instance"] = Instance(
            server["id"],
            server["name"],
            port["_address"],
            base64.b64decode(fields.get("user_data", "")).decode(),
            key_pairs[0]["public_key"] if key_pairs else "",
            [disk["uuid"] for disk in disks if disk["boot_index"] != 0],
            flavor["ram"],
        )
        return Response(202, {"server": {"id": server["id"]}})

    def _disks(self, fields: Object, flavor: Object) -> tuple[Object, list[Object]]:
        """The image that the server will run, and the mappings of its volumes."""
        mappings = fields.get("block_device_mapping_v2", [])
        roots = [mapping for mapping in mappings if mapping["boot_index"] == 0]
        if len(roots) != bool(mappings):
            raise HttpError(
                400,
                "Boot sequence for the instance and image/block device mapping "
                "combination is not valid.",
            )
        disks = [mapping for mapping in mappings if mapping["source_type"] == "volume"]
        for disk in disks:
            if self._store.get("volume", disk["uuid"], 400)["status"] != "available":
                raise HttpError(400, f"Invalid volume: {disk['uuid']} is not available.")
        if roots and roots[0] in disks:
            if not (image := self._store.get("volume", roots[0]["uuid"])["_image"]):
                raise HttpError(400, f"Block Device {roots[0]['uuid']} is not bootable.")
            return image, disks
        image = self._store.get("image", fields.get("imageRef", ""), 400)
        if image["status"] != "active":
            raise HttpError(400, f"Image {image['id']} is not active.")
        if image["min_disk"] > flavor["disk"]:
            raise HttpError(
                400, "Flavor's disk is smaller than the minimum size specified in image metadata."
            )
        return image, disks

    def _finish_building(self, server: Object) -> None:
        if server["_flavor"]["disk"] > _LARGEST_DISK_GB:
            server |= {
                "status": "ERROR",
                "fault": {"code": 500, "message": "No valid host was found. "},
            }
            return
        port = server["_port"]
        port |= {"device_id": server["id"], "device_owner": "compute:nova", "status": "ACTIVE"}
        server |= {"status": "ACTIVE", _LAUNCHED: now()}
        self._datacenter.create(
            server["_instance"], server["_image"]["_contents"], partial(self._neutron.admits, port)
        )
        for address in self._store.where("floatingip", port_id=port["id"]):
            self._on_public_ip(port, address["_address"])

    def _on_public_ip(self, port: Object, address: str) -> None:
        if port["device_id"]:
            self._datacenter.set_public_ip(port["device_id"], address)

    def _attach(self, server: Object, volume_id: str, dies_with_server: bool) -> None:
        volume = self._store.get("volume", volume_id)
        volume |= {
            "status": "in-use",
            "attachments": [{"server_id": server["id"]}],
            "_dies": dies_with_server,
        }

    def _attach_later(self, request: Request, server_id: str) -> Response:
        volume_id = request.json["volumeAttachment"]["volumeId"]
        self._attach(self._store.get("server", server_id), volume_id, dies_with_server=False)
        return Response(
            body={
                "volumeAttachment": {"id": volume_id, "serverId": server_id, "volumeId": volume_id}
            }
        )

    def _act(self, request: Request, server_id: str) -> Response:
        server = self._store.get("server", server_id)
        (action,) = request.json
        if action == "createImage":
            return self._snapshot(server, request.json[action])
        if action == "os-getConsoleOutput":
            if _LAUNCHED not in server:
                raise HttpError(409, f"Instance {server_id} is not ready")
            return Response(body={"output": f"A rehearsal host\n\n{server['name']} login: "})
        needed = {"os-stop": "ACTIVE", "reboot": "ACTIVE", "os-start": "SHUTOFF"}
        if action not in needed:
            raise HttpError(400, f"There is no such action: {action}")
        if server["status"] != needed[action]:
            raise HttpError(
                409, f"Cannot '{action}' instance {server_id} while it is {server['status']}"
            )
        if action != "os-start":
            self._datacenter.power_off(server_id)
        if action != "os-stop":
            self._datacenter.power_on(server_id)
        server["status"] = "SHUTOFF" if action == "os-stop" else "ACTIVE"
        return Response(202)

    def _snapshot(self, server: Object, fields: Object) -> Response:
        image = self._glance.add(
            {
                **{
                    name: value[:255] for name, value in custom_properties(server["_image"]).items()
                },
                **fields.get("metadata", {}),
                "name": fields["name"],
                "status": "saving",
                "visibility": "private",
                "min_disk": server["_flavor"]["disk"],
                "image_type": "snapshot",
                "base_image_ref": server["_image"]["id"],
            }
        )
        image["_contents"] = self._datacenter.snapshot(server["id"], image["id"])
        return Response(
            202, headers={"Location": f"{self._store.url}/image/v2/images/{image['id']}"}
        )

    def _delete(self, _: Request, server_id: str) -> Response:
        store = self._store
        store.discard("server", [store.get("server", server_id)])
        self._datacenter.destroy(server_id)
        for port in store.where("port", device_id=server_id):
            port |= {"device_id": "", "device_owner": "", "status": "DOWN"}
        attached = store.where("volume", attachments=[{"server_id": server_id}])
        for volume in attached:
            volume |= {"status": "available", "attachments": []}
        store.discard("volume", [volume for volume in attached if volume["_dies"]])
        return Response(204)
