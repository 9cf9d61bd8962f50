"""curl and git, which reach nothing but loopback."""

import json
import posixpath

from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.catalog import PLAYBOOK
from osc.sandbox.web import fetch


def curl(call: Call) -> None:
    flags = ("-s|--silent", "-S|--show-error", "-L|--location", "-k|--insecure", "-f|--fail")
    options = call.parse(*flags, "-m|--max-time=", "-o|--output=")
    if len(options.words) != 1:
        raise CommandError("curl: give one URL", 2)
    try:
        status, body = fetch(options.words[0])
    except OSError as error:
        raise CommandError(f"curl: (7) {error}", 7) from error
    if options.fail and status >= 400:
        raise CommandError(f"curl: (22) The requested URL returned error: {status}", 22)
    if not options.output:
        call.say(body.decode(errors="replace"))
    elif options.output != "/dev/null":
        call.files.write(call.absolute(options.output), "")
        call.files.path(call.absolute(options.output)).write_bytes(body)


def git(call: Call) -> None:
    options = call.parse("-q|--quiet", "-b|--branch=", "--git-dir=")
    match options.words:
        case ["clone", url, directory]:
            ref = options.branch or "master"
            if not (commit := remote_refs(url).get(ref)):
                raise CommandError(f"fatal: Remote branch {ref} not found in upstream origin", 128)
            for name in (".git/HEAD", PLAYBOOK):
                call.files.write(posixpath.join(call.absolute(directory), name), commit)
        case ["rev-parse", "HEAD"]:
            if not (commit := call.files.read(f"{call.absolute(options.git_dir or '.git')}/HEAD")):
                raise CommandError("fatal: Not a git repository", 128)
            call.say(commit)
        case _:
            raise CommandError(f"git: {' '.join(options.words)!r} is not a git command.")


def remote_refs(url: str) -> dict[str, str]:
    try:
        status, body = fetch(f"{url}/info/refs")
    except OSError as error:
        raise CommandError(f"fatal: unable to access '{url}': {error}", 128) from error
    if status != 200:
        raise CommandError(f"fatal: repository '{url}' not found", 128)
    refs: dict[str, str] = json.loads(body)
    return refs
