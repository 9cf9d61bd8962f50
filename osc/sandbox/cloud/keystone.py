"""Identity: one user, in one project."""

import secrets
from datetime import UTC, datetime, timedelta

from osc.sandbox.cloud.store import Store
from osc.sandbox.web import HttpError, Request, Response, Route

NAME = "sandbox"  # of the user, the project, the key pair and the cloud


class Keystone:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.password = secrets.token_urlsafe(16)
        self._tokens: set[str] = set()
        self.routes: list[Route] = [
            ("GET", "/identity(?:/v3)?", lambda _: store.versions("/identity/v3", "v3.14")),
            ("POST", "/identity/v3/auth/tokens", self._log_in),
        ]

    def require_token(self, request: Request) -> None:
        if request.headers.get("x-auth-token") not in self._tokens:
            raise HttpError(401, "The request you have made requires authentication.")

    def _log_in(self, request: Request) -> Response:
        user = request.json["auth"]["identity"].get("password", {}).get("user", {})
        if (user.get("name"), user.get("password")) != (NAME, self.password):
            raise HttpError(401, "The request you have made requires authentication.")
        self._tokens.add(token := secrets.token_urlsafe(32))
        store, domain = self._store, {"id": "default", "name": "Default"}
        paths = {
            "identity": "/identity/v3",
            "compute": "/compute/v2.1",
            "network": "/network",
            "image": "/image",
            "block-storage": f"/volume/v3/{store.project_id}",
        }
        endpoint = {"interface": "public", "region": "RegionOne", "region_id": "RegionOne"}
        body = {
            "methods": ["password"],
            "expires_at": (datetime.now(UTC) + timedelta(hours=1)).isoformat(),
            "user": {"id": store.user_id, "name": NAME, "domain": domain},
            "project": {"id": store.project_id, "name": NAME, "domain": domain},
            "roles": [{"id": "member", "name": "member"}],
            "catalog": [
                {"type": kind, "name": kind, "endpoints": [endpoint | {"url": store.url + path}]}
                for kind, path in paths.items()
            ],
        }
        return Response(201, {"token": body}, {"X-Subject-Token": token})
