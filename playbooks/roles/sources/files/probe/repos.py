"""Asks yum itself, so that variables, proxies, excludes, obsoletes and keys all count."""

import glob
import os
import re

from programs import SourceError, run

# By default yum tries a silent server ten times.
_YUM = ["yum", "--debuglevel=2", "--setopt=retries=2", "--setopt=timeout=25"]
_CACHED_INDEXES = "/var/cache/yum/*/*/osc-*/repomd.xml"
_TLS_PACKAGES = ["nss", "curl", "libcurl", "ca-certificates"]
_CHOICE = re.compile(r"^---> Package (\S+)\.\w+ \d+:([^-\s]+)\S* will be (?:installed|an )", re.M)
_FETCH_FAILURE = re.compile(r"^.*(?:\[Errno |Cannot (?:find|retrieve) ).*", re.M)
_KEY_FAILURE = re.compile(r"^.*(?:GPG key|GPG Keys|Public key|public key|not signed).*", re.M)


class Yum(object):
    def __init__(self, excluded):
        # type: (list[str]) -> None
        self._command = _YUM + ["--exclude=" + pattern for pattern in excluded]
        self._chosen = {}  # type: dict[str, str]

    def resolve(self, packages, has_own_repos):
        # type: (list[str], bool) -> None
        """Raise unless yum could install all of these."""
        wanted = missing(packages)
        if not (wanted or has_own_repos):
            return
        # With a copy of a repo's index, yum would not notice that its address is new, or dead.
        for path in glob.glob(_CACHED_INDEXES):
            os.remove(path)
        action = ["install"] + wanted if wanted else ["makecache", "fast"]
        trial = ["--assumeno", "--setopt=autosavets=0"]
        status, output, errors = run(self._command + trial + action)
        said = output + errors
        absent = re.findall(r"^No package \S+ available.*", said, re.M)
        if absent:
            raise SourceError("repos: the enabled repos lack what is needed:" + _quoted(absent))
        if status and "exiting on user command" not in said.lower():
            raise _failure(said, errors)
        self._chosen = dict(_CHOICE.findall(said))

    def version_of(self, name):
        # type: (str) -> str
        """The version that `resolve` would install, or else the one that is installed."""
        if name in self._chosen:
            return self._chosen[name]
        status, output, _ = run(["rpm", "--query", "--queryformat=%{VERSION}\\n", name])
        if status:
            raise SourceError("repos: no enabled repo has %s." % name)
        return output.split()[-1]

    def check_signature(self, package):
        # type: (str) -> None
        """Only a transaction makes yum fetch keys. The download is kept for the real one."""
        if missing([package]):
            self._transact("--setopt=tsflags=test", "--setopt=keepcache=1", "install", package)

    def install(self, package):
        # type: (str) -> bool
        if not missing([package]):
            return False
        self._transact("install", package)
        return True

    def update_tls(self):
        # type: () -> bool
        """Return whether anything was newer."""
        query = ["rpm", "--query"] + _TLS_PACKAGES
        before = run(query)
        run(self._command + ["--assumeyes", "update"] + _TLS_PACKAGES)
        return run(query) != before

    def _transact(self, *arguments):
        # type: (*str) -> None
        status, output, errors = run(self._command + ["--assumeyes"] + list(arguments))
        if status:
            raise _failure(output + errors, errors)


def missing(packages):
    # type: (list[str]) -> list[str]
    status, output, errors = run(["rpm", "--query"] + packages) if packages else (0, "", "")
    unknown = re.findall(r"^package (\S+) is not installed", output, re.M)
    if status and not unknown:
        raise SourceError("rpm failed: " + errors.strip())
    if not unknown:
        return []
    # A package that was renamed is known only by what it provides.
    output = run(["rpm", "--query", "--whatprovides"] + unknown)[1]
    return re.findall(r"^no package provides (\S+)", output, re.M)


def _failure(said, errors):
    # type: (str, str) -> SourceError
    if _KEY_FAILURE.search(errors):
        retrievals = re.findall(r"^Retrieving key from .*", said, re.M)[-1:]
        lines = retrievals + _KEY_FAILURE.findall(errors)
        return SourceError("repo_keys: yum cannot check a package's signature:" + _quoted(lines))
    if _FETCH_FAILURE.search(errors):
        lines = _FETCH_FAILURE.findall(errors)
        return SourceError("repos: cannot fetch what yum needs:" + _quoted(lines))
    return SourceError("repos: yum cannot install the packages:" + _quoted(errors.splitlines()))


def _quoted(lines):
    # type: (list[str]) -> str
    distinct = sorted({line for line in lines if line.strip()}, key=lines.index)
    return "".join("\n  " + line.strip() for line in distinct[:8])
