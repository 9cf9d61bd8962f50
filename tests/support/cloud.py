"""A cloud under test, and what a person could do to it behind osc's back."""

from dataclasses import dataclass
from functools import cached_property

import openstack
import openstack.config

from tests.support.cli import Osc, eventually

_QUOTAS = {
    "compute": ("instances", "cores", "ram"),
    "network": ("port", "floatingip", "security_group", "security_group_rule", "router", "network"),
    "block_storage": ("volumes", "gigabytes"),
}


@dataclass
class Cloud:
    osc: Osc
    image: str  # one that servers can boot from
    admin_name: str

    def connect(self, name):
        files = [self.osc.env["OS_CLIENT_CONFIG_FILE"]]
        config = openstack.config.OpenStackConfig(
            config_files=files, secure_files=files, load_envvars=False
        )
        connection = openstack.connection.Connection(config=config.get_one(name, api_timeout=120))
        connection.session.session.trust_env = False
        return connection

    @cached_property
    def sdk(self):
        return self.connect(self.osc.env["OS_CLOUD"])

    @cached_property
    def admin(self):
        return self.connect(self.admin_name)

    def create(self, name, *flags, **options):
        """The cloud half of `provision`, for a master and one node unless flags say otherwise."""
        common = ("--no-install", f"--name={name}", f"--image={self.image}", "--num-nodes=1")
        return self.osc("provision", *common, *flags, **options)

    def census(self):
        def listed(service, path):  # as plain JSON: the SDK's objects are slow to build
            items, url = [], path
            while url:
                page = service.get(url, raise_exc=True).json()
                key = path.replace("-", "_")
                items += page[key]
                links = {link["rel"]: link["href"] for link in page.get(f"{key}_links", ())}
                url = page[key] and links.get("next")
            return items

        neutron = self.sdk.network
        groups = listed(neutron, "security-groups")
        found = {
            "servers": listed(self.sdk.compute, "servers"),
            "volumes": listed(self.sdk.block_storage, "volumes"),
            "ports": listed(neutron, "ports"),
            "addresses": listed(neutron, "floatingips"),
            "groups": groups,
            "rules": [rule for group in groups for rule in group["security_group_rules"]],
            "keys": self.sdk.compute.keypairs(),
        }
        return {kind: {item["id"] for item in items} for kind, items in found.items()}

    def added_since(self, before):
        return {
            kind: len(ids - before[kind])
            for kind, ids in self.census().items()
            if ids - before[kind]
        }

    def server(self, name):
        (server,) = [server for server in self.sdk.compute.servers() if server.name == name]
        return server

    def port(self, name):
        (port,) = self.sdk.network.ports(name=name)
        return port

    def network_id(self, name):
        return next(self.sdk.network.networks(name=name)).id

    def await_server(self, server_id, status):
        eventually(lambda: self.sdk.compute.get_server(server_id).status == status)

    def remove_server(self, name):
        server = self.server(name)
        self.sdk.compute.delete_server(server)
        eventually(lambda: server.id not in {s.id for s in self.sdk.compute.servers(details=False)})
        volumes = self.sdk.block_storage.volumes
        eventually(lambda: not [v for v in volumes() if (v.name or "").startswith(f"{name}-")])

    def new_image(self, name, *, active=True, **properties):
        """One that osc did not build."""
        fields = {"name": name, "disk_format": "raw", "container_format": "bare", **properties}
        image = self.sdk.image.post("/images", json=fields, raise_exc=True).json()
        if active:
            headers = {"Content-Type": "application/octet-stream"}
            self.sdk.image.put(
                f"/images/{image['id']}/file", data=bytes(16), headers=headers, raise_exc=True
            )
        return image["id"]

    def images(self):
        """All that Glance says of each image, by ID."""
        listing = self.sdk.image.get("/images?limit=1000", raise_exc=True).json()
        return {image["id"]: image for image in listing["images"]}

    def rename_image(self, image_id, name):
        self.sdk.image.patch(
            f"/images/{image_id}",
            json=[{"op": "replace", "path": "/name", "value": name}],
            headers={"Content-Type": "application/openstack-images-v2.1-json-patch"},
            raise_exc=True,
        )

    def new_volume(self):
        volume = self.sdk.block_storage.create_volume(size=1, name="by-hand")
        eventually(lambda: self.sdk.block_storage.get_volume(volume.id).status == "available")
        return volume

    def set_quotas(self, default=None, **limits):
        project = self.sdk.current_project_id
        for service, names in _QUOTAS.items():
            chosen = {
                n: limits.get(n, default) for n in names if limits.get(n, default) is not None
            }
            path, key = (
                ("quotas", "quota") if service == "network" else ("os-quota-sets", "quota_set")
            )
            if chosen:
                getattr(self.admin, service).put(
                    f"/{path}/{project}", json={key: chosen}, raise_exc=True
                )
