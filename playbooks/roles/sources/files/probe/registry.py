"""Asks a registry for an image in the way that the release's Docker will, short of its layers."""

import base64
import re

import docker_host
import web
from programs import SourceError

try:
    from urllib.parse import urlencode, urljoin, urlsplit
except ImportError:
    from urllib import urlencode

    from urlparse import urljoin, urlsplit

_SCHEMA_2_TYPES = [
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v1+prettyjws",
    "application/json",
]
_MOST_REDIRECTS = 10


class LoginError(SourceError):
    pass


class Registry(object):
    def __init__(self, name, docker, login, insecure, scratch):
        # type: (str, dict, str, list[str], str) -> None
        """Raises SourceError if Docker could not talk to it at all."""
        self._docker, self._login = docker, login
        # With schema 2 came other changes: in trust, in tokens, and in the use of the first API.
        self._is_recent = docker["reads_schema_2"]
        self._has_served_a_layer = False
        self._options = ["--user-agent", "docker/" + docker["version"]]
        is_local = docker_host.is_among(name, [docker_host.LOOPBACK])
        is_insecure = is_local or docker_host.is_among(name, insecure)
        if is_local:
            self._options += ["--noproxy", "*"]
        if is_insecure:
            self._options += ["--insecure"]
        else:
            self._options += docker_host.trust_options(name, self._is_recent, scratch)
        self._url = "https://" + name
        try:
            self._ping = self._get(self._url + "/v2/")
        except SourceError:
            if not is_insecure:
                raise
            self._url = "http://" + name
            self._ping = self._get(self._url + "/v2/")

    def check(self, repository, tag):
        # type: (str, str) -> None
        """Raises SourceError unless Docker could pull it."""
        speaks_v2 = "registry/2.0" in self._ping.header("Docker-Distribution-API-Version").split()
        try:
            if not (speaks_v2 or self._is_recent):
                raise SourceError("/v2/ is not a registry's API: " + _words(self._ping))
            self._check_v2(repository, tag)
        except SourceError as error:
            # An older Docker tries the first API after any failure.
            if (speaks_v2 and self._is_recent) or not self._is_in_v1(repository, tag):
                raise error

    def _check_v2(self, repository, tag):
        # type: (str, str) -> None
        base, login = "%s/v2/%s" % (self._url, repository), self._authorization(repository)
        manifest = self._manifest("%s/manifests/%s" % (base, tag), login)
        if "manifests" in manifest:
            manifest = self._manifest("%s/manifests/%s" % (base, _for_amd64(manifest)), login)
        layers = manifest.get("fsLayers") or manifest.get("layers")
        if not layers:
            raise SourceError("its manifest names no layers")
        # Layers often come from another server, which a firewall may hide. One will show that.
        if not self._has_served_a_layer:
            digest = layers[0].get("blobSum") or layers[0].get("digest")
            self._require("%s/blobs/%s" % (base, digest), login, ["Range: bytes=0-0"])
            self._has_served_a_layer = True

    def _manifest(self, url, login):
        # type: (str, str) -> dict
        accepted = ["Accept: " + kind for kind in _SCHEMA_2_TYPES] if self._is_recent else []
        reply = self._require(url, login, accepted)
        manifest, kind = reply.json(), reply.header("Content-Type").partition(";")[0]
        if not self._is_recent and manifest.get("schemaVersion") == 2:
            raise SourceError(
                "the registry has it only in schema 2, and Docker %s reads only schema 1"
                % self._docker["version"]
            )
        if not manifest or (self._is_recent and kind and kind not in _SCHEMA_2_TYPES):
            raise SourceError("Docker %s cannot read %s" % (self._docker["version"], kind or "it"))
        return manifest

    def _authorization(self, repository):
        # type: (str) -> str
        challenge = self._ping.header("WWW-Authenticate") if self._ping.status == 401 else ""
        if not re.search(r"(?i)\bbearer ", challenge):
            return self._basic_login() if challenge else ""
        fields = {
            name.lower(): quoted or bare
            for name, quoted, bare in re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', challenge)
        }
        query = [("scope", "repository:%s:%s" % (repository, self._docker["token_actions"]))]
        if fields.get("service"):
            query.append(("service", fields["service"]))
        if self._login:
            query.append(("account", base64.b64decode(self._login).partition(b":")[0]))
        realm = fields.get("realm", "")
        url = realm + ("&" if "?" in realm else "?") + urlencode(query)
        grant = self._require(url, self._basic_login()).json()
        token = grant.get("token")
        if self._is_recent:
            token = grant.get("access_token") or token
        if not token:
            raise SourceError("%s gave no token that Docker reads" % realm)
        return "Bearer " + token

    def _basic_login(self):
        # type: () -> str
        return "Basic " + self._login if self._login else ""

    def _is_in_v1(self, repository, tag):
        # type: (str, str) -> bool
        path, login = "/v1/repositories/" + repository, self._basic_login()
        try:
            index = self._require(self._url + path + "/images", login, ["X-Docker-Token: true"])
            server = index.header("X-Docker-Endpoints").split(",")[0].strip()
            url = "%s://%s" % (urlsplit(self._url).scheme, server) if server else self._url
            token = index.header("X-Docker-Token")
            found = self._require(url + path + "/tags/" + tag, "Token " + token if token else login)
        except SourceError:
            return False
        return bool(re.match(r'\s*"[0-9a-f]{64}"', found.body))

    def _require(self, url, login, headers=()):
        # type: (str, str, list[str]) -> web.Reply
        reply = self._get(url, login, headers)
        if not reply.is_success:
            raise (LoginError if reply.status == 401 else SourceError)(_words(reply))
        return reply

    def _get(self, url, login="", headers=()):
        # type: (str, str, list[str]) -> web.Reply
        """Follows redirects itself, since an old curl would take the login to another server."""
        origin = urlsplit(url)[:2]
        for _ in range(_MOST_REDIRECTS):
            if urlsplit(url).scheme not in ("http", "https"):
                raise SourceError("it points to %s, which is not HTTP" % url.partition("?")[0])
            sent = list(headers)
            if not any(header.startswith("Accept:") for header in sent):
                sent.append("Accept:")  # which takes curl's own away
            if login and urlsplit(url)[:2] == origin:
                sent.append("Authorization: " + login)
            reply = web.get(url, self._options, sent)
            if not (300 <= reply.status < 400 and reply.header("Location")):
                return reply
            url = urljoin(url, reply.header("Location"))
        raise SourceError("it redirects without end")


def _for_amd64(manifest_list):
    # type: (dict) -> str
    for entry in manifest_list["manifests"]:
        platform = entry.get("platform", {})
        if (platform.get("os"), platform.get("architecture")) == ("linux", "amd64"):
            return entry["digest"]
    raise SourceError("it has no image for linux/amd64")


def _words(reply):
    # type: (web.Reply) -> str
    errors = reply.json().get("errors")
    if isinstance(errors, list) and all(isinstance(error, dict) for error in errors):
        text = "; ".join(error.get("message") or error.get("code") or "" for error in errors)
    else:
        text = re.sub(r"<[^>]*>", " ", reply.body)
    text = " ".join(text.encode("ascii", "replace").decode("ascii").split())[:300]
    return "HTTP " + reply.status_line + (": " + text if text else "")
