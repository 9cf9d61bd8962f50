"""Asks each source for what this host's yum, git, curl and Docker will ask of it."""

import json
import os
import re
import sys

import docker_host
from programs import SourceError, run
from registry import LoginError, Registry
from repos import Yum
from web import CURL

_TLS_FAILURE = re.compile(r"curl: \((35|60)\)|SSL|[Cc]ertificate|protocol version")
_GIT = ["timeout", "50", "git", "-c", "core.askPass=true"]  # so that it asks for no password
_TIMED_OUT = 124


def archive_problems(archive):
    # type: (dict) -> list[str]
    if not archive or os.path.exists(archive["root"]):
        return []
    options = ["--location", "--fail", "--range", "0-0", "--output", "/dev/null"]
    status, _, errors = run(CURL + options + ["--url", archive["url"]])
    if not status:
        return []
    return [
        "ansible_url: cannot fetch %s: %s\n  Name a mirror, or give ansible_archive."
        % (archive["url"], errors.strip().partition("\n")[0])
    ]


def checkout_problems(checkout):
    # type: (dict) -> list[str]
    if not checkout:
        return []
    url, ref, pin = checkout["url"], checkout["ref"], checkout["commit"]
    # In the order in which a clone looks. A tag's commit is listed under the second name.
    names = ["refs/heads/" + ref, "refs/tags/%s^{}" % ref, "refs/tags/" + ref]
    status, output, errors = run(_GIT + ["ls-remote", url] + names)
    commits = dict(line.split()[::-1] for line in output.splitlines())
    found = next((commits[name] for name in names if name in commits), "")
    if status:
        words = "no answer" if status == _TIMED_OUT else " ".join(errors.split())
        problem = "cannot fetch %s: %s" % (url, words)
    elif not found:
        problem = "%s has no tag %s." % (url, ref)
    elif found != pin:
        problem = "%s is commit %s, not %s." % (ref, found, pin)
    else:
        return []
    return ["installer_url: %s\n  Name a mirror, or give installer_archive." % problem]


def image_problems(images, sources, logins, scratch):
    # type: (list[str], dict, dict, str) -> list[str]
    insecure, problems = sources["insecure_registries"] + docker_host.insecure_registries(), []
    for name in sorted({image.partition("/")[0] for image in images}):
        login = logins.get(name, {}).get("auth") or docker_host.stored_login(name)
        try:
            registry = Registry(name, sources["docker"], login, insecure, scratch)
        except SourceError as error:
            problems.append("registry: cannot reach %s: %s\n  %s" % (name, error, _remedy(error)))
            continue
        paths = [image.partition("/")[2] for image in images if image.startswith(name + "/")]
        problems += _pull_problems(registry, name, paths)
    return problems


def _pull_problems(registry, name, paths):
    # type: (Registry, str, list[str]) -> list[str]
    alike = {}  # type: dict[str, list[str]]
    for path in paths:
        try:
            registry.check(*path.split(":"))
        except LoginError as error:
            # One try is enough, and more could lock the account.
            return [
                "registry: %s refuses the login for %s: %s\n  Check registry_username and "
                "registry_password, or name a mirror that has the image." % (name, path, error)
            ]
        except SourceError as error:
            alike.setdefault("%s\n  %s" % (error, _remedy(error)), []).append(path)
            if "curl: (28)" in "%s" % error:  # each of the rest would take as long
                break
    return [
        "registry: cannot pull %s from %s: %s" % (", ".join(failed), name, words)
        for words, failed in sorted(alike.items())
    ]


def _remedy(error):
    # type: (SourceError) -> str
    words = "%s" % error
    if "curl: (60)" in words:
        return "Give its CA with ca_files."
    if re.search(r"curl: \((35|51)\)", words):
        return "Docker needs HTTPS there, with a certificate for that name."
    return "Name a mirror with registry."


def probe(sources, saved_images, install_record, logins, scratch):
    # type: (dict, str, str, dict, str) -> dict
    yum, platform = Yum(sources["excluded_packages"]), sources["platform_package"]
    if os.path.exists(install_record):  # nothing that the installer fetched is needed again
        yum.resolve(sources["packages"], sources["has_own_repos"])
        return {"changed": False, "version": ""}
    yum.resolve(sources["packages"] + sources["later_packages"], sources["has_own_repos"])
    version = yum.version_of(platform) if platform else ""
    images = [image.replace("$version", version) for image in sources["images"]]
    images = docker_host.lacking(images, saved_images)
    checkout = sources["checkout"]
    if checkout and os.path.exists(checkout["root"]):
        checkout = {}
    changed = bool(checkout) and yum.install("git")

    def download_problems():
        # type: () -> list[str]
        return (
            image_problems(images, sources, logins, scratch)
            + archive_problems(sources["ansible_archive"])
            + checkout_problems(checkout)
        )

    problems = download_problems()
    # RHEL 7.1 and 7.2 do not offer TLS 1.2, and any old image lacks today's CAs.
    if any(map(_TLS_FAILURE.search, problems)) and yum.update_tls():
        changed, problems = True, download_problems()
    if problems:
        raise SourceError("\n".join(problems))
    if sources["signed_package"]:
        yum.check_signature(sources["signed_package"])
    return {"changed": changed, "version": version}


def main(request, scratch):
    # type: (dict, str) -> None
    logins = request["docker_config"].get("auths", {})
    sources, archive = request["sources"], request["saved_images"]
    try:
        print(json.dumps(probe(sources, archive, request["install_record"], logins, scratch)))
    except SourceError as error:
        sys.exit(str(error))
