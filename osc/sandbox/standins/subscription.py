"""RHEL 7.2's subscription-manager.

It takes any credentials, except a secret that starts with `wrong`. An account has Simple Content
Access, unless its user's or organisation's name starts with `pools`.
"""

import re
import uuid
from collections.abc import Callable

from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError

_IDENTITY = "/etc/pki/consumer/cert.pem"
_ENTITLEMENTS = "/etc/pki/entitlement"
_SIMPLE_ACCESS, _ONLY_RHEL = "Not Available", "rhel"  # as the IDs of pools
_REPOS = "/etc/yum.repos.d/redhat.repo"
_ALL_REPOS = (
    catalog.BASE,
    catalog.EXTRAS,
    catalog.ANSIBLE,
    *catalog.OSE.values(),
    "rhel-7-server-rt-rpms",
)
_DEFAULT_REPOS = (catalog.BASE, "rhel-7-server-rt-rpms")


def subscription_manager(call: Call) -> int | None:
    verb, arguments = (call.argv[1:] or [""])[0], call.argv[2:]
    verbs: dict[str, Callable[[Call, list[str]], int | None]] = {
        "identity": _identity,
        "attach": _attach,
        "list": _list,
        "repos": _repos,
        "unregister": _unregister,
    }
    if verb == "register":
        return _register(call, arguments)
    if verb == "config":
        call.parse("--server.proxy_hostname=", "--server.proxy_port=", arguments=arguments)
        settings = (word.removeprefix("--server.").replace("=", " = ", 1) for word in arguments)
        call.files.write("/etc/rhsm/rhsm.conf", "".join(f"{line}\n" for line in settings))
    elif verb == "clean":  # forgets the registration, without telling the portal
        _forget(call)
    elif verb not in verbs:
        raise CommandError("Usage: subscription-manager MODULE-NAME [MODULE-OPTIONS] [--help]", 64)
    elif not call.files.exists(_IDENTITY):
        raise CommandError("This system is not yet registered.")
    else:
        return verbs[verb](call, arguments)
    return None


def _register(call: Call, arguments: list[str]) -> int:
    flags = ("--name=", "--org=", "--username=", "--password=", "--activationkey=")
    options = call.parse(*flags, arguments=arguments)
    if options.activationkey and (options.username or not options.org):
        raise CommandError("Error: Activation keys need --org, and no user credentials.", 64)
    secret = options.activationkey or (options.username and options.password)
    if not secret or secret.startswith("wrong"):
        raise CommandError("Invalid username or password, or activation key.", 70)
    if call.files.exists(_IDENTITY):
        raise CommandError("This system is already registered. Use --force to override", 64)
    identity = str(uuid.uuid4())
    call.surroundings.mirror.subscribed[identity] = (
        options.name or call.files.read("/etc/hostname").strip()
    )
    call.files.write(_IDENTITY, identity, 0o640)
    call.say(f"The system has been registered with ID: {identity}")
    if not (options.org or options.username).startswith("pools"):
        _entitle(call, _SIMPLE_ACCESS)
    return _nothing_subscribed(call) if options.activationkey else 0


def _nothing_subscribed(call: Call) -> int:
    call.say("Unable to find available subscriptions for all your installed products.")
    return 1


def _entitle(call: Call, pool: str) -> None:
    if not call.files.names(_ENTITLEMENTS):
        _enable(call, set(_DEFAULT_REPOS))
    call.files.write(f"{_ENTITLEMENTS}/{pool}", "")


def _identity(call: Call, arguments: list[str]) -> None:
    call.parse(arguments=arguments)
    identity = call.files.read(_IDENTITY)
    if identity not in call.surroundings.mirror.subscribed:
        raise CommandError(f"Unit {identity} has been deleted", 70)
    name = call.surroundings.mirror.subscribed[identity]
    call.say(f"system identity: {identity}\nname: {identity}, {name}")


def _attach(call: Call, arguments: list[str]) -> int:
    options = call.parse("--auto", "--pool=", arguments=arguments)
    if _SIMPLE_ACCESS not in call.files.names(_ENTITLEMENTS):
        _entitle(call, options.pool or _ONLY_RHEL)
        call.say("Successfully attached" if options.pool else "Status:       Subscribed")
        return 0
    if not options.pool:
        return _nothing_subscribed(call)
    call.say("Attach is ignored under simple content access")
    return 1


def _list(call: Call, arguments: list[str]) -> None:
    call.parse("--consumed", arguments=arguments)
    lines = [f"Pool ID:             {pool}" for pool in call.files.names(_ENTITLEMENTS)]
    call.say("\n".join(lines) or "No consumed subscription pools to list")


def _repos(call: Call, arguments: list[str]) -> int:
    options = call.parse("--list-enabled", "--enable+", "--disable+", arguments=arguments)
    pools = set(call.files.names(_ENTITLEMENTS))
    given = [repo for repo in _ALL_REPOS if pools - {_ONLY_RHEL} or (pools and "ose" not in repo)]
    enabled = set(re.findall(r"^\[(.*)\]", call.files.read(_REPOS), re.MULTILINE))
    unknown = [repo for repo in options.enable or () if repo not in given]
    for repo in unknown:
        call.say(f"Error: {repo} is not a valid repository ID.")
    enabled = (enabled | {*(options.enable or ())}) - {*unknown, *(options.disable or ())}
    _enable(call, enabled)
    for repo in sorted(enabled) if options.list_enabled else ():
        call.say(f"Repo ID:   {repo}\nEnabled:   1\n")
    if options.list_enabled and not given:
        call.say("This system has no repositories available through subscriptions.")
    return 1 if unknown else 0


def _enable(call: Call, repos: set[str]) -> None:
    url = call.surroundings.mirror.url
    call.files.write(
        _REPOS, "".join(f"[{r}]\nbaseurl={url}/repos/{r}\nenabled=1\n" for r in sorted(repos))
    )


def _unregister(call: Call, arguments: list[str]) -> None:
    call.parse(arguments=arguments)
    call.surroundings.mirror.subscribed.pop(call.files.read(_IDENTITY), None)
    _forget(call)
    call.say("System has been unregistered.")


def _forget(call: Call) -> None:
    for path in (_IDENTITY, _ENTITLEMENTS, _REPOS):
        call.files.remove(path)
