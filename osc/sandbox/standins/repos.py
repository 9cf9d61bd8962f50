"""The repos that a host's yum has enabled: what they offer, and the keys that they name."""

import configparser
from collections.abc import Iterable
from fnmatch import fnmatch

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.catalog import Package
from osc.sandbox.web import fetch

_IMPORTED_KEY = "/var/lib/yum/imported-key"
_VARIABLES = {"$releasever": "7Server", "$basearch": "x86_64"}


class Repos:
    def __init__(self, files: Filesystem, excluded: Iterable[str]) -> None:
        self._files, self._config = files, configparser.RawConfigParser()
        self._config.read_string(files.read("/etc/yum.conf"))
        for name in filter(lambda name: name.endswith(".repo"), files.names("/etc/yum.repos.d")):
            self._config.read_string(files.read(f"/etc/yum.repos.d/{name}"))
        enabled = [
            name
            for name in self._config.sections()
            if name != "main" and self._config[name].getboolean("enabled", True)
        ]
        if not enabled:
            raise CommandError("There are no enabled repos.")
        self._repo_of = {name: repo for repo in enabled for name in self._listing(repo)}
        patterns = [*self._config["main"].get("exclude", "").split(), *excluded]
        self.offered = [
            package
            for package in catalog.PACKAGES
            if str(package) in self._repo_of
            and not any(fnmatch(text, p) for p in patterns for text in (package.name, str(package)))
        ]

    def check_signature(self, package: Package, call: Call) -> None:
        """Any key will do. Until it has one, yum reads all that the repo names."""
        repo = self._repo_of[str(package)]
        if self._config[repo].get("gpgcheck") != "1" or self._files.exists(_IMPORTED_KEY):
            return
        if not (urls := self._config[repo].get("gpgkey", "").split()):
            raise CommandError("However, you do not have any GPG public keys installed.")
        for url in urls:
            call.say(f"Retrieving key from {url}")
            try:
                self._get(repo, url)
            except OSError as error:
                raise CommandError(f"GPG key retrieval failed: [Errno 14] {error}") from error
        self._files.write(_IMPORTED_KEY, "")

    def _listing(self, repo: str) -> list[str]:
        if "baseurl" not in self._config[repo]:
            raise CommandError(f"Cannot find a valid baseurl for repo: {repo}")
        url = f"{self._config[repo]['baseurl']}/repodata/repomd.xml"
        for name, value in _VARIABLES.items():
            url = url.replace(name, value)
        try:
            return self._get(repo, url).split()
        except OSError as error:
            raise CommandError(f"{url}: [Errno 14] {error}") from error

    def _get(self, repo: str, url: str) -> str:
        if (path := url.removeprefix("file://")) != url:
            if not self._files.exists(path):
                raise OSError(f'curl#37 - "Couldn\'t open file {path}"')
            return self._files.read(path)
        proxy = self._config[repo].get("proxy") or self._config["main"].get("proxy", "")
        status, body = fetch(url, "" if proxy == "_none_" else proxy)
        if status != 200:
            raise OSError(f"HTTP Error {status}")
        return body.decode(errors="replace")
