"""Lists, creates and deletes resources as plain JSON, through the SDK's sessions.

The SDK's own objects take milliseconds each to build, which in a busy project is most of a run.
"""

from typing import Any
from urllib.parse import parse_qs, urlsplit

from osc.cloud.connection import Cloud, checked
from osc.cloud.resources import Kind

Fields = dict[str, Any]
# The service, and the collection's name in it.
_COLLECTIONS = {
    Kind.GROUP: ("network", "security_groups"),
    Kind.RULE: ("network", "security_group_rules"),
    Kind.PORT: ("network", "ports"),
    Kind.ADDRESS: ("network", "floatingips"),
    Kind.SERVER: ("compute", "servers"),
    Kind.VOLUME: ("block_storage", "volumes"),
}


def list_all(cloud: Cloud, kind: Kind, *, details: bool = True, **query: Any) -> list[Fields]:
    service, collection = _COLLECTIONS[kind]
    if service == "network":
        query["project_id"] = cloud.project.id  # an administrator sees all projects
    suffix = "/detail" if details and service != "network" else ""
    return list_pages(cloud, f"{kind}s", service, collection, suffix, query)


def list_pages(
    cloud: Cloud, what: str, service: str, collection: str, suffix: str, query: Fields
) -> list[Fields]:
    def read() -> list[Fields]:
        items, parameters = [], query
        while True:
            reply = getattr(cloud.sdk, service).get(_path(collection) + suffix, params=parameters)
            page = checked(reply).json()
            items += page[collection]
            links = {link["rel"]: link["href"] for link in page.get(f"{collection}_links", ())}
            if not (page[collection] and (following := page.get("next") or links.get("next"))):
                return items
            # Only its query: behind a proxy, a link can name an address that is not for us.
            parameters = query | parse_qs(urlsplit(following).query)

    return cloud.call(f"list {what}", read)


def create(cloud: Cloud, kind: Kind, what: str, fields: Fields | list[Fields]) -> list[Fields]:
    """Neutron takes a list in one request."""
    service, collection = _COLLECTIONS[kind]
    key = collection if isinstance(fields, list) else collection.removesuffix("s")

    def send() -> Any:
        reply = getattr(cloud.sdk, service).post(_path(collection), json={key: fields})
        return checked(reply).json()[key]

    made = cloud.call(f"create {what}", send, repeatable=False)
    return made if isinstance(made, list) else [made]


def delete(cloud: Cloud, kind: Kind, what: str, item_id: str) -> None:
    """One that is gone already will do."""
    service, collection = _COLLECTIONS[kind]

    def send() -> None:
        reply = getattr(cloud.sdk, service).delete(f"{_path(collection)}/{item_id}")
        if reply.status_code != 404:
            checked(reply)

    cloud.call(f"delete {what}", send)


def _path(collection: str) -> str:
    return "/" + collection.replace("_", "-")
