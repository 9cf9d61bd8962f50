"""yum and rpm."""

from fnmatch import fnmatch
from typing import Any

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.catalog import Package
from osc.sandbox.standins.repos import Repos

_LOCK = "/run/yum.pid"
_LOG = "/var/log/yum.log"


def rpm(call: Call) -> int:
    options = call.parse("-q|--query", "-a|--all", "--quiet", "--queryformat=", "--whatprovides")
    if not options.query:
        raise CommandError("rpm: only queries are supported")
    have = list(catalog.installed(call.files).values())
    form = (options.queryformat or "%{NAME}-%{VERSION}").removesuffix("\\n")
    missing = 0
    for wanted in map(str, have) if options.all else options.words:
        if options.whatprovides:
            found, text = _provider(have, wanted), f"no package provides {wanted}"
        else:  # unlike yum, it takes no pattern
            found = None if "*" in wanted else _newest(have, wanted)
            text = f"package {wanted} is not installed"
        if found:
            text = form.replace("%{NAME}", found.name).replace("%{VERSION}", found.version)
        else:
            missing += 1
        if not options.quiet:
            call.say(text)
    return missing


def yum(call: Call) -> int | None:
    options = call.parse(
        "-y|--assumeyes", "--assumeno", "-q|--quiet", "--debuglevel=", "--setopt+", "--exclude+"
    )
    if not (options.assumeyes or options.assumeno):
        raise CommandError("Exiting on user command")
    while call.files.exists(_LOCK):
        call.wait(0.1)
    with call.machine.package_lock:
        return _transact(call, options)


def _transact(call: Call, options: Any) -> int | None:
    verb, *names = options.words or [""]
    have = catalog.installed(call.files)
    if (verb, names) == ("clean", ["all"]):
        call.files.remove("/var/cache/yum")
        return None
    if verb == "remove":
        for package in filter(None, map(have.get, names)):
            _erase(call.files, package)
        return None
    if verb not in ("install", "update", "list", "makecache"):
        raise CommandError(f"No such command: {verb}.")
    repos = Repos(call.files, options.exclude or ())
    if verb == "install":
        return _install(call, options, repos, _resolve(call, names, have, repos.offered))
    if verb == "update":
        kept = [package for package in have.values() if not names or package.name in names]
        newest = [_newest([package, *repos.offered], package.name) for package in kept]
        return _install(call, options, repos, [new for new in newest if new and new not in kept])
    if verb == "list" and not any(_newest([*have.values(), *repos.offered], n) for n in names):
        raise CommandError("Error: No matching Packages to list")
    return None


def _resolve(
    call: Call, names: list[str], have: dict[str, Package], offered: list[Package]
) -> list[Package]:
    chosen: dict[str, Package] = {}
    for name in names:
        if package := _choice(list(have.values()), name) or _choice(offered, name):
            chosen[package.name] = package
        else:
            call.say(f"No package {name} available.")
    if not chosen:
        raise CommandError("Error: Nothing to do")
    queue = list(chosen.values())
    for package in queue:
        for need in package.requires:
            if not _choice([*have.values(), *chosen.values()], need):
                if not (provider := _choice(offered, need)):
                    raise CommandError(f"Error: Package: {package}\n           Requires: {need}")
                chosen[provider.name] = provider
                queue.append(provider)
    return [package for package in chosen.values() if package.name not in have]


def _install(call: Call, options: Any, repos: Repos, packages: list[Package]) -> int:
    for package in () if options.quiet else packages:
        call.say(f"---> Package {package.name}.x86_64 0:{package.version}-1 will be installed")
    if packages and options.assumeno:
        call.say("Exiting on user command")
        return 1
    for package in packages:
        repos.check_signature(package, call)
    have = catalog.installed(call.files)
    for package in () if "tsflags=test" in (options.setopt or ()) else packages:
        if older := have.get(package.name):
            _erase(call.files, older)
        catalog.unpack(call.files, package)
        call.files.write(_LOG, f"{call.files.read(_LOG)}Installed: {package}\n")
    return 0


def _erase(files: Filesystem, package: Package) -> None:
    files.remove(f"{catalog.RPM_DATABASE}/{package}")
    for command in package.commands:
        files.remove(f"/usr/bin/{command}")


def _choice(packages: list[Package], wanted: str) -> Package | None:
    return _provider(packages, wanted) or _newest(packages, wanted)


def _provider(packages: list[Package], name: str) -> Package | None:
    successor = next((package.name for package in packages if name in package.replaces), name)
    return _newest([package for package in packages if package.name == successor], successor)


def _newest(packages: list[Package], wanted: str) -> Package | None:
    matches = [p for p in packages if wanted == p.name or fnmatch(str(p), wanted)]
    return max(
        matches, key=lambda package: [int(n) for n in package.version.split(".")], default=None
    )
