"""As much of Candlepin, the subscription portal, as subscription-manager needs to enable repos."""

import base64
import json
import uuid
import zlib
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from osc.sandbox.standins import catalog
from osc.sandbox.web import HttpError, Response, dispatch

POOL = "8a85"
_RED_HAT, _RHEL = "1.3.6.1.4.1.2312.9", "69"
_KEY = rsa.generate_private_key(65537, 2048)
_KEY_TEXT = _KEY.private_bytes(
    serialization.Encoding.PEM,
    serialization.PrivateFormat.TraditionalOpenSSL,
    serialization.NoEncryption(),
).decode()
_OF_RHEL = {catalog.BASE: True, catalog.EXTRAS: False, "rhel-7-server-rt-rpms": True}
_WITH_OPENSHIFT = _OF_RHEL | dict.fromkeys(catalog.OSE.values(), False)


def _certificate(name, serial, extensions):
    subject, now = (
        x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(
        subject, subject, _KEY.public_key(), serial, now - timedelta(1), now + timedelta(30)
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(_KEY, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def _texts(by_number):
    return [
        x509.UnrecognizedExtension(
            x509.ObjectIdentifier(f"{_RED_HAT}.{number}"), bytes([12, len(text)]) + text.encode()
        )
        for number, text in by_number.items()
    ]


def product_certificate():
    fields = {1: "Red Hat Enterprise Linux Server", 2: "7.2", 3: "x86_64", 4: "rhel-7-server"}
    texts = {f"1.{_RHEL}.{number}": text for number, text in fields.items()}
    return _certificate("product", 1, _texts(texts))


def _entitlement(serial, pool, repos):
    """With no pool, the one certificate of Simple Content Access."""
    content = [
        {"type": "yum", "name": label, "label": label, "path": f"/{label}", "enabled": is_enabled}
        for label, is_enabled in repos.items()
    ]
    data = {
        "subscription": {"name": "A subscription"},
        "order": {},
        "pool": {"id": pool} if pool else {},
        "products": [{"id": _RHEL if pool else "content_access", "name": "", "content": content}],
    }
    payload = base64.encodebytes(zlib.compress(json.dumps(data).encode())).decode()
    text = _certificate("e", serial, _texts({6: "3.4", 8: "Basic" if pool else "OrgLevel"}))
    text += f"-----BEGIN ENTITLEMENT DATA-----\n{payload}-----END ENTITLEMENT DATA-----\n"
    return {"key": _KEY_TEXT, "cert": text, "serial": {"serial": serial, "id": serial}}


class Candlepin:
    """One organisation. Without Simple Content Access, only POOL gives OpenShift."""

    def __init__(self, has_simple_access):
        self.has_simple_access, self.consumer, self._overrides = has_simple_access, None, {}
        self._entitlements = [_entitlement(1, "", _WITH_OPENSHIFT)] if has_simple_access else []
        mode = "org_environment" if has_simple_access else "entitlement"
        self._owner = {"key": "007", "displayName": "007", "contentAccessMode": mode}

    def __call__(self, request):
        own = "/subscription/consumers/[^/]+"
        routes = [
            ("GET", "/subscription", lambda _: [{"rel": "content_overrides", "href": "/"}]),
            ("GET", "/subscription/status", self._status),
            ("GET", "/subscription/users/[^/]+/owners", self._owners),
            ("POST", "/subscription/consumers", self._register),
            ("GET", own, lambda _: self.consumer),
            ("PUT", own, lambda _: b""),
            ("DELETE", own, self._unregister),
            ("GET", f"{own}/owner", lambda _: self._owner),
            ("GET", f"{own}/release", lambda _: {"releaseVer": None}),
            ("GET", f"{own}/compliance", self._compliance),
            ("GET", f"{own}/certificates", lambda _: self._entitlements),
            ("GET", f"{own}/certificates/serials", self._serials),
            ("GET", f"{own}/accessible_content", lambda _: Response(304)),
            ("GET", f"{own}/entitlements", lambda _: []),
            ("POST", f"{own}/entitlements", self._bind),
            ("GET", f"{own}/content_overrides", lambda _: list(self._overrides.values())),
            ("PUT", f"{own}/content_overrides", self._override),
        ]
        try:
            answer = dispatch(routes, request)
        except HttpError as error:
            answer = Response(error.status, {"displayMessage": error.message})
        return answer if isinstance(answer, Response) else Response(body=answer)

    def _status(self, _):
        return {"version": "4", "release": "1", "rulesVersion": "5", "managerCapabilities": []}

    def _owners(self, request):
        login = base64.b64decode(request.headers["authorization"].split()[1])
        if b":wrong" in login:
            raise HttpError(401, "Invalid username or password.")
        return [self._owner]

    def _register(self, request):
        if request.query.get("activation_keys", "").startswith("wrong"):
            raise HttpError(400, "None of the activation keys specified exist for this org.")
        identity, name = str(uuid.uuid4()), request.json["name"]
        names = [
            x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, n)]) for n in (identity, name)
        ]
        text = _certificate(
            identity, 9, [x509.SubjectAlternativeName(map(x509.DirectoryName, names))]
        )
        certificate = {"key": _KEY_TEXT, "cert": text, "serial": {"serial": 9}}
        self.consumer = {"uuid": identity, "name": name, "idCert": certificate, "serviceLevel": ""}
        self.consumer |= {"owner": self._owner, "installedProducts": [], "autoheal": True}
        return self.consumer

    def _unregister(self, _):
        self.consumer = None
        return Response(204)

    def _serials(self, _):
        return [entitlement["serial"] for entitlement in self._entitlements]

    def _compliance(self, _):
        is_covered = bool(self._entitlements) and not self.has_simple_access
        is_lacking = not self._entitlements
        return {
            "status": "valid" if is_covered else "invalid" if is_lacking else "disabled",
            "compliant": not is_lacking,
            "compliantProducts": {_RHEL: []} if is_covered else {},
            "nonCompliantProducts": [_RHEL] if is_lacking else [],
            "partiallyCompliantProducts": {},
            "partialStacks": {},
            "compliantUntil": None,
            "reasons": [],
        }

    def _bind(self, request):
        if self.has_simple_access:
            raise HttpError(400, "Attach is ignored under simple content access")
        if (pool := request.query.get("pool", "rhel")) not in (POOL, "rhel"):
            raise HttpError(404, f"Pool with id {pool} could not be found.")
        repos = _WITH_OPENSHIFT if pool == POOL else _OF_RHEL
        self._entitlements.append(_entitlement(len(self._entitlements) + 1, pool, repos))
        return [{"pool": {"id": pool, "productName": "A subscription"}}]

    def _override(self, request):
        self._overrides |= {(new["contentLabel"], new["name"]): new for new in request.json}
        return list(self._overrides.values())
