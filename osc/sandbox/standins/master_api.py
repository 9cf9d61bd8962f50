"""The master's HTTP API: health, login, and its objects."""

import base64
import re
import secrets

import bcrypt

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins import builds, image_streams
from osc.sandbox.standins.cluster_objects import KINDS, new
from osc.sandbox.standins.master import Master
from osc.sandbox.web import HttpError, Request, Response

_OBJECT = re.compile(
    r"/(o?api)/v1(?:/namespaces/([^/]+)(?=/))?/([a-z]+)(?:/([^/]+))?(?:/([a-z]+))?"
)
_OPENSHIFT_KINDS = (
    "buildconfigs", "builds", "deploymentconfigs", "images", "imagestreammappings", "imagestreams",
    "projectrequests", "projects", "routes", "templates",
)  # fmt: skip


def answer(master: Master, files: Filesystem, request: Request) -> Response:
    with master.session():
        if request.path in ("/healthz", "/healthz/ready"):
            return Response(body="ok")
        if request.path.startswith("/console"):
            return Response(body="This is a rehearsal cluster. It has no console.\n")
        if request.path == "/oauth/authorize":
            return _log_in(master, files, request)
        if request.path == "/oapi/v1/users/~":
            return _own_user(master, request)
        if not request.has_client_certificate:
            raise HttpError(403, f'User "system:anonymous" cannot use {request.path}')
        return _objects(master, request)


def _log_in(master: Master, files: Filesystem, request: Request) -> Response:
    if request.query != {"response_type": "token", "client_id": "openshift-challenging-client"}:
        raise HttpError(400, "unauthorized_client")
    credentials = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic "))
    user, _, password = credentials.decode().partition(":")
    for provider in master.config["oauthConfig"]["identityProviders"]:
        if provider["provider"]["kind"] != "HTPasswdPasswordIdentityProvider":
            continue  # nothing else is within a rehearsal's reach
        entries = dict(
            line.split(":", 1) for line in files.read(provider["provider"]["file"]).splitlines()
        )
        if provider["challenge"] and user in entries:
            if not entries[user].startswith(("$2y$", "$2a$")):
                return Response(500)
            if bcrypt.checkpw(password.encode(), entries[user].encode()):
                master.tokens[token := secrets.token_urlsafe(32)] = user
                target = f"{master.config['masterPublicURL']}/oauth/token/implicit"
                return Response(
                    302, headers={"Location": f"{target}#access_token={token}&token_type=bearer"}
                )
    if "x-csrf-token" not in request.headers:
        return Response(
            401, headers={"Warning": '199 OpenShift "A non-empty X-CSRF-Token is required"'}
        )
    return Response(401, headers={"WWW-Authenticate": 'Basic realm="openshift"'})


def _own_user(master: Master, request: Request) -> Response:
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    if token not in master.tokens:
        raise HttpError(401, "Unauthorized")
    return Response(body=new("User", master.tokens[token]))


def _objects(master: Master, request: Request) -> Response:
    match = _OBJECT.fullmatch(request.path)
    if not match or (match[1] == "oapi") != (match[3] in _OPENSHIFT_KINDS):
        raise HttpError(404, "the server could not find the requested resource")
    _, namespace, kind, name, part = match.groups()
    match request.method, kind, bool(name), part:
        case "POST", "projectrequests", False, None:
            return Response(
                201, master.create("", new("Namespace", request.json["metadata"]["name"]))
            )
        case "DELETE", "projects", True, None:
            master.delete("namespaces", "", name)
        case "POST", "buildconfigs", True, "instantiate":
            return Response(201, builds.start(master, namespace, name))
        case "POST", "deploymentconfigs", True, "instantiate" if master.release == "3.11":
            master.get(kind, namespace, name)["status"]["latestVersion"] += 1
        case "POST", "imagestreammappings", False, None:
            mapping = request.json
            stream = master.get("imagestreams", namespace, mapping["metadata"]["name"])
            image_streams.add_image(master, stream, mapping["tag"], mapping["image"])
        case "GET", "pods", True, "log":
            return Response(body=master.logs.get((namespace, name), ""))
        case "GET", _, False, None if kind in KINDS:
            return Response(body={"kind": "List", "items": master.items(kind, namespace)})
        case "GET", _, True, None:
            return Response(body=master.get(kind, namespace, name))
        case "POST", _, False, None:
            return Response(201, master.create(namespace, request.json))
        case "PUT", _, True, None:
            return Response(body=master.create(namespace, request.json, replace=True))
        case "DELETE", _, True, None:
            master.delete(kind, namespace, name)
        case _:
            raise HttpError(404, "the server could not find the requested resource")
    return Response(body={"kind": "Status", "status": "Success"})
