"""yum and rpm."""

import configparser
from fnmatch import fnmatch

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.catalog import Package
from osc.sandbox.web import fetch

_LOCK = "/run/yum.pid"
_LOG = "/var/log/yum.log"


def rpm(call: Call) -> int:
    options = call.parse("-q|--query", "-a|--all", "--quiet", "--queryformat=", "--whatprovides")
    if not options.query:
        raise CommandError("rpm: only queries are supported")
    have = list(catalog.installed(call.files).values())
    missing = 0
    for wanted in map(str, have) if options.all else options.words:
        found = _provider(have, wanted) if options.whatprovides else _newest(have, wanted)
        missing += not found
        if not options.quiet:
            form = (options.queryformat or "%{NAME}-%{VERSION}").removesuffix("\\n")
            text = found and form.replace("%{NAME}", found.name).replace(
                "%{VERSION}", found.version
            )
            call.say(text or f"package {wanted} is not installed")
    return missing


def yum(call: Call) -> None:
    options = call.parse("-y|--assumeyes", "-q|--quiet")
    verb, *names = options.words or [""]
    if not options.assumeyes:
        raise CommandError("Exiting on user command")
    while call.files.exists(_LOCK):
        call.wait(0.1)
    with call.machine.package_lock:
        _transact(call, verb, names)


def _transact(call: Call, verb: str, names: list[str]) -> None:
    have = catalog.installed(call.files)
    if verb == "install":
        _install(call, names, have)
    elif verb == "update" and not names:
        offered = _offered(call.files)
        for package in have.values():
            if (newer := _newest([package, *offered], package.name)) and newer != package:
                _erase(call.files, package)
                _download(call.files, newer)
    elif verb == "list":
        known = [*have.values(), *_offered(call.files)]
        if not any(_newest(known, name) for name in names):
            raise CommandError("Error: No matching Packages to list")
    elif (verb, names) == ("clean", ["all"]):
        call.files.remove("/var/cache/yum")
    elif verb == "remove":
        for package in filter(None, map(have.get, names)):
            _erase(call.files, package)
    else:
        raise CommandError(f"No such command: {verb}.")


def _install(call: Call, names: list[str], have: dict[str, Package]) -> None:
    offered = _offered(call.files)
    chosen: dict[str, Package] = {}
    found = {name: _choice(list(have.values()), name) or _choice(offered, name) for name in names}
    for name, package in found.items():
        if package:
            chosen[package.name] = package
        else:
            call.say(f"No package {name} available.")
    if not chosen:
        raise CommandError("Error: Nothing to do")
    queue = list(chosen.values())
    for package in queue:
        for need in package.requires:
            if not _newest([*have.values(), *chosen.values()], need):
                if not (provider := _newest(offered, need)):
                    raise CommandError(f"Error: Package: {package}\n           Requires: {need}")
                chosen[provider.name] = provider
                queue.append(provider)
    for package in chosen.values():
        if package.name not in have:
            _download(call.files, package)


def _download(files: Filesystem, package: Package) -> None:
    catalog.unpack(files, package)
    files.write(_LOG, f"{files.read(_LOG)}Installed: {package}\n")


def _erase(files: Filesystem, package: Package) -> None:
    files.remove(f"{catalog.RPM_DATABASE}/{package}")
    for command in package.commands:
        files.remove(f"/usr/bin/{command}")


def _offered(files: Filesystem) -> list[Package]:
    """The packages of the enabled repos, less those that yum.conf excludes."""
    config = configparser.RawConfigParser()
    config.read_string(files.read("/etc/yum.conf"))
    for name in filter(lambda name: name.endswith(".repo"), files.names("/etc/yum.repos.d")):
        config.read_string(files.read(f"/etc/yum.repos.d/{name}"))
    repos = [s for s in config.sections() if s != "main" and config[s].getboolean("enabled", True)]
    if not repos:
        raise CommandError("There are no enabled repos.")
    names: set[str] = set()
    for repo in repos:
        if "baseurl" not in config[repo]:
            raise CommandError(f"Cannot find a valid baseurl for repo: {repo}")
        url = f"{config[repo]['baseurl']}/repodata/repomd.xml"
        try:
            proxy = config[repo].get("proxy") or config["main"].get("proxy", "")
            status, listing = fetch(url, "" if proxy == "_none_" else proxy)
        except OSError as error:
            raise CommandError(f"failure: repodata/repomd.xml from {repo}: {error}") from error
        if status != 200:
            raise CommandError(f"{url}: [Errno 14] HTTP Error {status}")
        names |= set(listing.decode().split())
    excluded = config["main"].get("exclude", "").split()
    return [
        package
        for package in catalog.PACKAGES
        if str(package) in names
        and not any(
            fnmatch(text, pattern) for pattern in excluded for text in (package.name, str(package))
        )
    ]


def _choice(packages: list[Package], wanted: str) -> Package | None:
    return _provider(packages, wanted) or _newest(packages, wanted)


def _provider(packages: list[Package], name: str) -> Package | None:
    successor = next((package.name for package in packages if name in package.replaces), name)
    return _newest([package for package in packages if package.name == successor], successor)


def _newest(packages: list[Package], wanted: str) -> Package | None:
    matches = [package for package in packages if wanted in (package.name, str(package))]
    return max(
        matches, key=lambda package: [int(n) for n in package.version.split(".")], default=None
    )
