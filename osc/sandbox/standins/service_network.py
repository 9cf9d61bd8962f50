"""curl, for the addresses that only a cluster's nodes can reach. It dials none of them."""

import re

from osc.sandbox.standins import downloads, platform, routing
from osc.sandbox.standins.calls import Call, CommandError


def curl(call: Call) -> None:
    url = re.fullmatch(r"(https?)://(\d+\.\d+\.\d+\.\d+):(\d+)(/.*)", call.argv[-1])
    master = platform.master_of(call.machine)
    if not (url and master and routing.is_internal(master, url[2])):
        downloads.curl(call)
        return
    scheme, address, port, path = url.groups()
    flags = ("--silent", "--show-error", "--include", "--insecure", "--noproxy=", "--max-time=")
    options = call.parse(*flags)
    with master.session():
        pod = routing.reach(master, call.machine, address)
    if not pod:
        raise CommandError(f"curl: (7) Failed connect to {address}:{port}; Connection refused", 7)
    if routing.speaks_tls(pod) != (scheme == "https"):
        raise CommandError("curl: (35) The other side speaks another protocol.", 35)
    reply = routing.answer(pod, path)
    if options.include:
        headers = [f"{name}: {value}" for name, value in reply.headers.items()]
        call.say("\r\n".join([f"HTTP/1.1 {reply.status}", *headers, ""]))
    call.say(str(reply.body))
