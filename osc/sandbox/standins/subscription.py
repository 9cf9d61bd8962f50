"""subscription-manager. It takes any credentials, except a secret that starts with `wrong`."""

import re
import uuid
from fnmatch import fnmatch

from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError

_IDENTITY = "/etc/pki/consumer/cert.pem"
_POOL = "/etc/pki/entitlement/pool"
_REPOS = "/etc/yum.repos.d/redhat.repo"
_ALL_REPOS = (
    catalog.BASE,
    catalog.EXTRAS,
    catalog.ANSIBLE,
    *catalog.OSE.values(),
    "rhel-7-server-rt-rpms",
)
_DEFAULT_REPOS = (catalog.BASE, "rhel-7-server-rt-rpms")


def subscription_manager(call: Call) -> None:
    verb, arguments = (call.argv[1:] or [""])[0], call.argv[2:]
    verbs = {
        "identity": _identity,
        "attach": _attach,
        "list": _list,
        "repos": _repos,
        "unregister": _unregister,
    }
    if verb == "register":
        _register(call, arguments)
    elif verb == "config":
        call.parse("--server.proxy_hostname=", "--server.proxy_port=", arguments=arguments)
    elif verb == "clean":  # forgets the registration, without telling the portal
        _forget(call)
    elif verb not in verbs:
        raise CommandError("Usage: subscription-manager MODULE-NAME [MODULE-OPTIONS] [--help]", 64)
    elif not call.files.exists(_IDENTITY):
        raise CommandError("This system is not yet registered.")
    else:
        verbs[verb](call, arguments)


def _register(call: Call, arguments: list[str]) -> None:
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
    if options.activationkey:
        _attach(call, ["--auto"])


def _identity(call: Call, arguments: list[str]) -> None:
    call.parse(arguments=arguments)
    identity = call.files.read(_IDENTITY)
    if identity not in call.surroundings.mirror.subscribed:
        raise CommandError(f"Unit {identity} has been deleted", 70)
    call.say(f"system identity: {identity}\nname: {call.surroundings.mirror.subscribed[identity]}")


def _attach(call: Call, arguments: list[str]) -> None:
    options = call.parse("--auto", "--pool=", arguments=arguments)
    call.files.write(_POOL, options.pool or "0" * 32)
    _enable(call, set(_DEFAULT_REPOS))


def _list(call: Call, arguments: list[str]) -> None:
    call.parse("--consumed", arguments=arguments)
    pool = call.files.read(_POOL)
    call.say(f"Pool ID:           {pool}" if pool else "No consumed subscription pools to list")


def _repos(call: Call, arguments: list[str]) -> None:
    options = call.parse("--list-enabled", "--enable+", "--disable+", arguments=arguments)
    if not call.files.exists(_POOL):
        raise CommandError("This system has no repositories available through subscriptions.")
    enabled = set(re.findall(r"^\[(.*)\]", call.files.read(_REPOS), re.MULTILINE))
    for repo in options.enable or ():
        if repo not in _ALL_REPOS:
            raise CommandError(f"Error: {repo} is not a valid repository ID.")
        enabled.add(repo)
    enabled -= {
        repo for repo in enabled for pattern in options.disable or () if fnmatch(repo, pattern)
    }
    _enable(call, enabled)
    for repo in sorted(enabled) if options.list_enabled else ():
        call.say(f"Repo ID:   {repo}\nEnabled:   1\n")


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
    for path in (_IDENTITY, _POOL, _REPOS):
        call.files.remove(path)
