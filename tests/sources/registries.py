"""The real registry, in the ways that a site may run it, and fronts that make it like others."""

import base64
import gzip
import hashlib
import io
import json
import subprocess
import tarfile
import time
from contextlib import ExitStack, contextmanager

import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from osc.sandbox.standins import pki
from osc.sandbox.web import Response
from tests.real.guests import CACHE
from tests.sources.servers import serving, unused_port

# Docker distrusts nothing in 127.0.0.0/8, so this name stands for IPv6's loopback address.
NAME, ADDRESS = "registry.test", "::1"
LOGIN = base64.b64encode(b"123|robot:s3cret").decode()
REPOSITORY = "openshift3/ose-pod"
_SCHEMA_2 = "application/vnd.docker.distribution.manifest.v2+json"
_LIST = "application/vnd.docker.distribution.manifest.list.v2+json"
_OCI = "application/vnd.oci.image.manifest.v1+json"
_V1_ID = "a" * 64


class Registries:
    """Each of `authorities` has the same images. Hosts trust `ca`, and not `other_ca`."""

    def __init__(self, directory, stack):
        self._directory, self._stack = directory, stack
        self.ca, self.other_ca = pki.issue("site"), pki.issue("other")
        self._trusted, untrusted = self._certificate(self.ca), self._certificate(self.other_ca)
        self._plain = self._start("127.0.0.1")
        _push_images(f"http://{self._plain}/v2/{REPOSITORY}")
        passwords = directory / "htpasswd"
        subprocess.run(["htpasswd", "-Bbc", passwords, "123|robot", "s3cret"], check=True)
        basic = {"htpasswd": {"realm": "site", "path": str(passwords)}}
        barrier = stack.enter_context(serving(lambda _: Response(403, "Not from here")))
        self.authorities = {
            "plain on loopback": self._plain,
            "untrusted on loopback": self._start("127.0.0.1", untrusted),
            "plain": self._start(ADDRESS),
            "trusted": self._start(ADDRESS, self._trusted),
            "untrusted": self._start(ADDRESS, untrusted),
            "basic": self._start(ADDRESS, self._trusted, basic),
            "token": self._with_tokens("token", needs_login=True),
            "open token": self._with_tokens("token"),
            "OAuth token": self._with_tokens("access_token"),
            "schema 2 only": self._front(lambda request: self._forward(request, _SCHEMA_2)),
            "no version header": self._front(self._without_version),
            "layers elsewhere": self._front(lambda r: self._moving_layers(r, self._plain)),
            "layers blocked": self._front(lambda r: self._moving_layers(r, f"127.0.0.1:{barrier}")),
            "first API": self._front(_first_api),
            "web site": self._front(lambda _: Response(body="<h1>Welcome</h1>")),
            "closed": f"{NAME}:{unused_port(ADDRESS)}",
            "listed as insecure": self._start(ADDRESS),
            "own CA": self._start(ADDRESS, untrusted),
            "wrong own CA": self._start(ADDRESS, self._trusted),
        }

    def _certificate(self, ca):
        path = self._directory / f"{len(list(self._directory.iterdir()))}.pem"
        path.write_text("".join(pki.issue(NAME, ca, [NAME])))
        return str(path)

    def _start(self, address, certificate=None, auth=None):
        port, is_named = unused_port(address), address == ADDRESS
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self._directory / "images")}},
            "http": {"addr": f"[{address}]:{port}"},
            **({"auth": auth} if auth else {}),
        }
        if certificate:
            config["http"]["tls"] = {"certificate": certificate, "key": certificate}
        path, log = self._directory / f"{port}.json", self._directory / f"{port}.log"
        path.write_text(json.dumps(config))
        program = CACHE / "docker-registry/usr/bin/docker-registry"
        with log.open("w") as output:
            process = subprocess.Popen([program, "serve", path], stdout=output, stderr=output)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        while "listening on" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.02)
        return f"{NAME if is_named else address}:{port}"

    def _front(self, application):
        return f"{NAME}:{self._stack.enter_context(serving(application, ADDRESS, self._trusted))}"

    def _with_tokens(self, field, needs_login=False):
        def grant(request):
            if needs_login and request.headers.get("authorization") != f"Basic {LOGIN}":
                error = {"code": "UNAUTHORIZED", "message": "Please log in with your account"}
                return Response(401, {"errors": [error]})
            name = request.query["scope"].split(":")[1]
            return Response(body={field: _token(self.ca, request.query["service"], name)})

        bundle = self._directory / "issuer.pem"
        bundle.write_text(self.ca.certificate)
        realm = f"https://{self._front(grant)}/auth?site=1"
        auth = {
            "realm": realm,
            "service": "a site",
            "issuer": "site",
            "rootcertbundle": str(bundle),
        }
        return self._start(ADDRESS, self._trusted, {"token": auth})

    def _forward(self, request, accept=""):
        """Given an `accept`, it converts nothing, like distribution 3."""
        headers = {"Accept": accept or request.headers.get("accept")}
        reply = _SESSION.get(f"http://{self._plain}{request.path}", headers=headers)
        kept = {n: v for n, v in reply.headers.items() if n.startswith(("Docker-", "Content-T"))}
        return Response(reply.status_code, reply.content, kept)

    def _without_version(self, request):
        reply = self._forward(request, _SCHEMA_2 if "accept" in request.headers else "")
        reply.headers.pop("Docker-Distribution-Api-Version")
        return reply

    def _moving_layers(self, request, server):
        if "/blobs/" in request.path:
            return Response(307, headers={"Location": f"http://{server}{request.path}"})
        return self._forward(request)


_SESSION = requests.Session()
_SESSION.trust_env = False


@contextmanager
def running_registries(directory):
    with ExitStack() as stack:
        yield Registries(directory, stack)


def _layer():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("pod"))
    return data.getvalue()


def _digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _push_images(url):
    """The tags v1, in schema 2; oci; and list and arm, which are lists of manifests."""

    def blob(kind, data):
        location = _SESSION.post(f"{url}/blobs/uploads/").headers["Location"]
        _SESSION.put(location, data, params={"digest": _digest(data)}).raise_for_status()
        return {"mediaType": kind, "size": len(data), "digest": _digest(data)}

    def manifest(tag, kind, **fields):
        data = json.dumps({"schemaVersion": 2, "mediaType": kind, **fields}).encode()
        _SESSION.put(
            f"{url}/manifests/{tag}", data, headers={"Content-Type": kind}
        ).raise_for_status()
        return {"mediaType": kind, "size": len(data), "digest": _digest(data)}

    platform = {"architecture": "amd64", "os": "linux"}
    rootfs = {"type": "layers", "diff_ids": [_digest(_layer())]}
    config = json.dumps({**platform, "rootfs": rootfs, "history": [{}], "config": {}}).encode()
    layer = gzip.compress(_layer())
    image = manifest(
        "v1",
        _SCHEMA_2,
        config=blob("application/vnd.docker.container.image.v1+json", config),
        layers=[blob("application/vnd.docker.image.rootfs.diff.tar.gzip", layer)],
    )
    manifest(
        "oci",
        _OCI,
        config=blob("application/vnd.oci.image.config.v1+json", config),
        layers=[blob("application/vnd.oci.image.layer.v1.tar+gzip", layer)],
    )
    manifest("list", _LIST, manifests=[image | {"platform": platform}])
    manifest("arm", _LIST, manifests=[image | {"platform": platform | {"architecture": "arm"}}])


def _first_api(request):
    answers = {
        "/v1/_ping": {},
        f"/v1/repositories/{REPOSITORY}/images": [{"id": _V1_ID}],
        f"/v1/repositories/{REPOSITORY}/tags/v1": json.dumps(_V1_ID),
        f"/v1/images/{_V1_ID}/ancestry": [_V1_ID],
        f"/v1/images/{_V1_ID}/json": {"id": _V1_ID, "created": "2015-01-01T00:00:00Z"},
        f"/v1/images/{_V1_ID}/layer": _layer(),
    }
    return Response(body=answers[request.path]) if request.path in answers else Response(404)


def _token(issuer, service, repository):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    certificate = x509.load_pem_x509_certificate(issuer.certificate.encode())
    chain = [base64.b64encode(certificate.public_bytes(serialization.Encoding.DER)).decode()]
    claims = {
        "iss": "site",
        "aud": service,
        "exp": int(time.time()) + 600,
        "access": [{"type": "repository", "name": repository, "actions": ["pull"]}],
    }
    parts = ({"alg": "ES256", "x5c": chain}, claims)
    signed = ".".join(encoded(json.dumps(part).encode()) for part in parts)
    key = serialization.load_pem_private_key(issuer.key.encode(), None)
    numbers = utils.decode_dss_signature(key.sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
    return f"{signed}.{encoded(b''.join(number.to_bytes(32) for number in numbers))}"
