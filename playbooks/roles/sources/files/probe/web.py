"""HTTP through curl, since RHEL 7.1's Python cannot name the server in a TLS handshake."""

import json
import re

from programs import SourceError, run

CURL = ["curl", "--silent", "--show-error", "--globoff", "--max-time", "25"]
_TOO_LARGE = 63  # curl's status for a reply that passes --max-filesize


class Reply(object):
    def __init__(self, text):
        # type: (str) -> None
        head, self.body = "", text
        # A proxy's answer to CONNECT comes first.
        while self.body.startswith("HTTP/"):
            head, _, self.body = self.body.partition("\r\n\r\n")
        self.status_line = " ".join(head.partition("\r\n")[0].split()[1:])
        self.status = int(self.status_line[:3] or 0)
        self._head = head

    @property
    def is_success(self):
        # type: () -> bool
        return 200 <= self.status < 300

    def header(self, name):
        # type: (str) -> str
        return ", ".join(re.findall(r"(?im)^%s:[ \t]*([^\r\n]*)" % name, self._head))

    def json(self):
        # type: () -> dict
        """Empty unless the body is an object."""
        try:
            value = json.loads(self.body)
        except ValueError:
            return {}
        return value if isinstance(value, dict) else {}


def get(url, options, headers):
    # type: (str, list[str], list[str]) -> Reply
    """One request. The headers go by standard input, since they may hold a secret."""
    config = "".join("header = %s\n" % json.dumps(header) for header in headers)
    limit = ["--max-filesize", str(4 << 20)]
    argv = CURL + limit + options + ["--include", "--config", "-", "--url", url]
    status, output, errors = run(argv, config)
    if status == _TOO_LARGE:
        return Reply(output or "HTTP/1.1 200 OK")
    if status:
        raise SourceError(errors.strip().partition("\n")[0])
    return Reply(output)
