"""curl and git, which reach nothing but loopback, and the CAs that they trust."""

import json
from urllib.parse import urlsplit

from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.revisions import playbook_files
from osc.sandbox.web import exchange, fetch

_ANCHORS = "/etc/pki/ca-trust/source/anchors"


def _proxy(call: Call, url: str) -> str:
    is_exempt = urlsplit(url).hostname in call.environment.get("no_proxy", "").split(",")
    return "" if is_exempt else call.environment.get("http_proxy", "")


def update_ca_trust(call: Call) -> None:
    if call.parse().words not in ([], ["extract"]):
        raise CommandError("update-ca-trust: unknown command")
    anchors = [f"{_ANCHORS}/{name}" for name in call.files.names(_ANCHORS)]
    call.files.write("/etc/pki/tls/certs/ca-bundle.crt", "".join(map(call.files.read, anchors)))


def curl(call: Call) -> None:
    flags = ("-s|--silent", "-S|--show-error", "-L|--location", "-k|--insecure", "-f|--fail")
    limits = ("-m|--max-time=", "--max-filesize=", "--range=", "--globoff", "--noproxy=")
    request = ("--url=", "--user-agent=", "--config=", "--cacert=")
    options = call.parse(*flags, *limits, *request, "-o|--output=", "--include")
    urls = [*options.words, *filter(None, [options.url])]
    if len(urls) != 1:
        raise CommandError("curl: give one URL", 2)
    config = call.read_input() if options.config == "-" else ""
    lines = [json.loads(line.removeprefix("header = ")) for line in config.splitlines()]
    headers = [
        (name, value) for name, _, value in (line.partition(": ") for line in lines) if value
    ]
    try:
        reply, body = exchange(urls[0], "" if options.noproxy else _proxy(call, urls[0]), headers)
    except OSError as error:
        raise CommandError(f"curl: (7) {error}", 7) from error
    if options.fail and reply.status >= 400:
        raise CommandError(f"curl: (22) The requested URL returned error: {reply.status}", 22)
    head = ""
    if options.include:
        fields = "".join(f"{name}: {value}\r\n" for name, value in reply.getheaders())
        head = f"HTTP/1.1 {reply.status} {reply.reason}\r\n{fields}\r\n"
    if not options.output:
        call.say(head + body.decode(errors="replace"))
    elif options.output != "/dev/null":
        call.files.write(call.absolute(options.output), "")
        call.files.path(call.absolute(options.output)).write_bytes(body)


def git(call: Call) -> None:
    options = call.parse("-q|--quiet", "-b|--branch=", "--git-dir=", "--depth=", "-c=")
    match options.words:
        case ["clone", url, directory]:
            ref = options.branch or "master"
            if not (commit := remote_refs(url, _proxy(call, url)).get(ref)):
                raise CommandError(f"fatal: Remote branch {ref} not found in upstream origin", 128)
            root = call.absolute(directory)
            for path in (f"{root}/.git/HEAD", *playbook_files(root, ref)):
                call.files.write(path, commit)
        case ["ls-remote", url, *patterns]:
            for ref, commit in remote_refs(url, _proxy(call, url)).items():
                name = "refs/heads/master" if ref == "master" else f"refs/tags/{ref}^{{}}"
                if name in patterns:
                    call.say(f"{commit}\t{name}")
        case ["rev-parse", "HEAD"]:
            if not (commit := call.files.read(f"{call.absolute(options.git_dir or '.git')}/HEAD")):
                raise CommandError("fatal: Not a git repository", 128)
            call.say(commit)
        case _:
            raise CommandError(f"git: {' '.join(options.words)!r} is not a git command.")


def remote_refs(url: str, proxy: str = "") -> dict[str, str]:
    try:
        status, body = fetch(f"{url}/info/refs", proxy)
    except OSError as error:
        raise CommandError(f"fatal: unable to access '{url}': {error}", 128) from error
    if status != 200:
        raise CommandError(f"fatal: repository '{url}' not found", 128)
    refs: dict[str, str] = json.loads(body)
    return refs
