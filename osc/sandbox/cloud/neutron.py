"""Networks, ports, floating IPs and security groups."""

from collections.abc import Callable
from ipaddress import IPv4Network, ip_address, ip_network
from typing import Any

from osc.sandbox.cloud.store import Object, Store, public
from osc.sandbox.web import HttpError, Request, Response, Route

_ROOT = "/network/v2.0"
_COLLECTION = "(networks|subnets|routers|ports|floatingips|security-groups|security-group-rules)"
_COUNTED = ("port", "floatingip", "security_group", "security_group_rule")
_RULE_FIELDS = (
    "security_group_id", "direction", "ethertype", "protocol", "port_range_min", "port_range_max",
    "remote_ip_prefix", "remote_group_id",
)  # fmt: skip
_MTU = 1450


def _kind(collection: str) -> str:
    return collection.replace("-", "_").removesuffix("s")


class Neutron:
    def __init__(self, store: Store, private: IPv4Network, external: IPv4Network) -> None:
        self._store = store
        self.on_public_ip: Callable[[Object, str], None] = lambda port, address: None
        for name, cidr in (("private", private), ("public", external)):
            fields: Object = {"router:external": cidr is external, "_cidr": cidr}
            network = store.add("network", name=name, mtu=_MTU, shared=False, **fields)
            if cidr is private:  # a member does not see an external network's subnets
                store.add("subnet", network_id=network["id"], cidr=str(cidr), ip_version=4)
            else:
                network["project_id"] = "operator"
                gateway = {
                    "network_id": network["id"],
                    "external_fixed_ips": [{"ip_address": str(cidr[1])}],
                }
                store.add("router", name="router", external_gateway_info=gateway)
        self._default_group = self._security_group({"name": "default"})
        self.routes: list[Route] = [
            ("GET", f"{_ROOT}/quotas/[^/]+/details", self._quotas),
            ("PUT", f"{_ROOT}/quotas/[^/]+", store.set_quotas),
            ("GET", f"{_ROOT}/{_COLLECTION}", self._list),
            ("POST", f"{_ROOT}/{_COLLECTION}", self._create),
            ("GET", f"{_ROOT}/{_COLLECTION}/([^/]+)", self._show),
            ("PUT", f"{_ROOT}/(floatingips|security-groups)/([^/]+)", self._update),
            ("DELETE", f"{_ROOT}/{_COLLECTION}/([^/]+)", self._delete),
        ]

    def admits(self, port: Object, number: int) -> bool:
        """Whether the port's groups let in TCP from this machine."""
        return any(
            rule["security_group_id"] in port["security_groups"]
            and (rule["port_range_min"] or 0) <= number <= (rule["port_range_max"] or 65535)
            and ip_address("127.0.0.1") in ip_network(rule["remote_ip_prefix"] or "0.0.0.0/0")
            for rule in self._store.where(
                "security_group_rule", direction="ingress", protocol="tcp", remote_group_id=None
            )
        )

    def _view(self, kind: str, item: Object) -> Object:
        if kind == "security_group":
            rules = self._store.where("security_group_rule", security_group_id=item["id"])
            return item | {"security_group_rules": rules}
        return public(item)

    def _list(self, request: Request, collection: str) -> Response:
        kind = _kind(collection)
        items = [
            self._view(kind, item)
            for item in self._store.where(kind)
            if all(str(item.get(name, value)) == value for name, value in request.query.items())
        ]
        return self._store.page(request, f"{kind}s", items)

    def _show(self, _: Request, collection: str, item_id: str) -> Response:
        kind = _kind(collection)
        return Response(body={kind: self._view(kind, self._store.get(kind, item_id))})

    def _create(self, request: Request, collection: str) -> Response:
        kind = _kind(collection)
        if kind not in _COUNTED:
            raise HttpError(403, f"The sandbox's {collection} are fixed.")
        wanted = request.json.get(f"{kind}s") or [request.json[kind]]
        if self._store.exceeds(kind, len(self._store.where(kind)) + len(wanted)):
            raise HttpError(409, f"Quota exceeded for resources: ['{kind}'].")
        if kind != "port" and any("tags" in fields for fields in wanted):
            raise HttpError(400, "Attribute 'tags' not allowed in POST")
        if len({fields.get("security_group_id") for fields in wanted}) > 1:
            raise HttpError(400, "Only allowed to update rules for one security profile at a time")
        if any(len(fields.get("description", "")) > 255 for fields in wanted):
            raise HttpError(400, "Invalid input for description: it exceeds maximum length of 255.")
        make: Callable[[Object], Object] = getattr(self, f"_{kind}")
        made = [self._view(kind, make(fields)) for fields in wanted]
        return Response(201, {f"{kind}s": made} if f"{kind}s" in request.json else {kind: made[0]})

    def _add(self, kind: str, fields: Object, **own: Any) -> Object:
        return self._store.add(kind, description=fields.get("description", ""), **own)

    def _security_group(self, fields: Object) -> Object:
        group = self._add("security_group", fields, name=fields["name"])
        for ethertype in ("IPv4", "IPv6"):
            self._security_group_rule(
                {"security_group_id": group["id"], "direction": "egress", "ethertype": ethertype}
            )
        return group

    def _security_group_rule(self, fields: Object) -> Object:
        rule = {name: fields.get(name) for name in _RULE_FIELDS} | {
            "ethertype": fields.get("ethertype", "IPv4")
        }
        self._store.get("security_group", fields["security_group_id"])
        if twins := self._store.where("security_group_rule", **rule):
            raise HttpError(
                409, f"Security group rule already exists. Rule id is {twins[0]['id']}."
            )
        return self._add("security_group_rule", fields, **rule)

    def _port(self, fields: Object) -> Object:
        groups = fields.get("security_groups", [self._default_group["id"]])
        for group_id in groups:
            self._store.get("security_group", group_id)
        address = self._free_address(fields["network_id"])
        return self._add(
            "port",
            fields,
            name=fields.get("name", ""),
            network_id=fields["network_id"],
            security_groups=groups,
            fixed_ips=[{"ip_address": address}],
            device_id="",
            device_owner="",
            status="DOWN",
            _address=address,
        )

    def _floatingip(self, fields: Object) -> Object:
        network_id = fields["floating_network_id"]
        if not self._store.get("network", network_id)["router:external"]:
            raise HttpError(400, f"Network {network_id} is not a valid external network.")
        address = self._free_address(network_id)
        self._require_free_port(fields.get("port_id"))
        item = self._add(
            "floatingip", fields, floating_ip_address=address, port_id=None, _address=address
        )
        self._attach(item, fields.get("port_id"))
        return item

    def _free_address(self, network_id: str) -> str:
        """The lowest, so that addresses are soon reused, as they are in a busy cloud."""
        taken = {
            item["_address"] for kind in ("port", "floatingip") for item in self._store.where(kind)
        }
        cidr = self._store.get("network", network_id)["_cidr"]
        return next(
            str(ip) for ip in cidr.hosts() if str(ip) not in taken and 10 <= ip.packed[3] < 255
        )

    def _require_free_port(self, port_id: str | None) -> None:
        if port_id and self._store.where(
            "floatingip", port_id=self._store.get("port", port_id)["id"]
        ):
            raise HttpError(409, f"Port {port_id} already has a floating IP.")

    def _attach(self, address: Object, port_id: str | None) -> None:
        if address["port_id"]:
            self.on_public_ip(self._store.get("port", address["port_id"]), "")
        address["port_id"] = port_id
        if port_id:
            self.on_public_ip(self._store.get("port", port_id), address["_address"])

    def _update(self, request: Request, collection: str, item_id: str) -> Response:
        kind = _kind(collection)
        item, changes = self._store.get(kind, item_id), request.json[kind]
        if changes.get("port_id", item.get("port_id")) != item.get("port_id"):
            self._require_free_port(changes["port_id"])
            self._attach(item, changes["port_id"])
        item |= {name: changes[name] for name in ("name", "description") if name in changes}
        return self._show(request, collection, item_id)

    def _delete(self, _: Request, collection: str, item_id: str) -> Response:
        kind, store = _kind(collection), self._store
        item = store.get(kind, item_id)
        if kind == "security_group":
            if any(item_id in port["security_groups"] for port in store.where("port")):
                raise HttpError(409, f"Security Group {item_id} in use.")
            for field in ("security_group_id", "remote_group_id"):
                store.discard(
                    "security_group_rule", store.where("security_group_rule", **{field: item_id})
                )
        for address in (
            [item] if kind == "floatingip" else store.where("floatingip", port_id=item_id)
        ):
            self._attach(address, None)
        store.discard(kind, [item])
        return Response(204)

    def _quotas(self, _: Request) -> Response:
        store = self._store
        usage = {
            k: {"limit": store.quotas[k], "used": len(store.where(k)), "reserved": 0}
            for k in _COUNTED
        }
        return Response(body={"quota": usage})
