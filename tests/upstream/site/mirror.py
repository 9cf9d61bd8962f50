"""All that hosts download: yum repos, git repositories, Ansible, and a real container registry."""

import functools
import json
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import urllib3

from osc.model.releases import ENTERPRISE, RELEASES
from tests.support.cli import eventually
from tests.upstream.site import el7, enterprise, okd, registry, rpms
from tests.upstream.site.network import MIRROR, OUTSIDE
from tests.upstream.site.programs import DEBIAN, PLATFORMS, PROGRAMS
from tests.upstream.site.trees import MADE, Link, lay, made, run

_ANSIBLE = "ansible-1.9.4.tar.gz"
_FOR_PUSHES = "127.0.0.1:5001"


def publish(directory):
    """Fill the mirror's directory and its registry, for each release whose programs are there."""
    repos = {"base": el7.base(), "extras": el7.extras()}
    images = []
    for platform in PLATFORMS.values():
        if platform.is_supplied:
            release = RELEASES[platform.release]
            product = enterprise if release.distribution == ENTERPRISE else okd
            repos[f"ose-{release.version}"] = product.packages(platform)
            images += product.images(platform)
    served = {f"repos/{name}": Link(rpms.repo(name, held)) for name, held in repos.items()}
    shutil.rmtree(directory / "mirror", ignore_errors=True)
    lay(directory / "mirror", served | {_ANSIBLE: Link(DEBIAN / _ANSIBLE)})
    with _registry(directory, "pushes", {"addr": _FOR_PUSHES}) as process:
        try:
            eventually(lambda: _answers(f"http://{_FOR_PUSHES}/v2/"))
            for image in images:
                registry.push(image, f"http://{_FOR_PUSHES}")
        finally:
            process.kill()


def start_mirror(directory):
    """Return the settings that make osc download from it."""
    publish(directory)
    handler = functools.partial(_FilesAndGit, directory=directory / "mirror")
    server = ThreadingHTTPServer((OUTSIDE, 80), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    pki = made("pki", _make_certificates)
    tls = {"certificate": f"{pki}/mirror.crt", "key": f"{pki}/mirror.key"}
    _registry(directory, "registry", {"addr": f"{OUTSIDE}:5000", "tls": tls})

    checksum = run("sha256sum", DEBIAN / _ANSIBLE).split()[0]
    names = ("base", "extras", "ose-{ose_version}")
    return {
        "OSC_REPOS": ",".join(f"http://{MIRROR}/repos/{name}" for name in names),
        "OSC_REGISTRY": f"{MIRROR}:5000",
        "OSC_CA_FILES": f"{pki}/ca.crt",
        "OSC_INSTALLER_URL": f"http://{MIRROR}/git/openshift-ansible.git",
        "OSC_ANSIBLE_URL": f"http://{MIRROR}/{_ANSIBLE}#sha256={checksum}",
        "OSC_S2I_REPO": f"http://{MIRROR}/git/ruby-ex.git",
    }


def _answers(url):
    try:
        return urllib3.request("GET", url, retries=False)
    except urllib3.exceptions.HTTPError:
        return None


def _registry(directory, name, http):
    storage = {"filesystem": {"rootdirectory": str(MADE / "registry")}}
    config = directory / f"{name}.json"
    config.write_text(json.dumps({"version": "0.1", "storage": storage, "http": http}))
    with (directory / f"{name}.log").open("w") as log:
        program = DEBIAN / "registry/usr/bin/docker-registry"
        return subprocess.Popen([program, "serve", config], stdout=log, stderr=log)


def _make_certificates(directory):
    new = ("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "3650")
    run(*new, "-subj", "/CN=site", "-keyout", "ca.key", "-out", "ca.crt", cwd=directory)
    run(
        *(*new, "-subj", f"/CN={MIRROR}", "-keyout", "mirror.key", "-out", "mirror.crt"),
        *("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", f"subjectAltName=DNS:{MIRROR}"),
        *("-addext", "basicConstraints=CA:FALSE"),
        cwd=directory,
    )


class _FilesAndGit(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/git/"):
            self.do_POST()
        else:
            super().do_GET()

    def do_POST(self):
        url = urlsplit(self.path)
        environment = {
            "GIT_PROJECT_ROOT": PROGRAMS,
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = subprocess.run(
            ["git", "http-backend"], env=environment, input=body, capture_output=True
        ).stdout
        status = reply[8:11] if reply.startswith(b"Status: ") else b"200"
        self.log_request(status.decode())
        self.wfile.write(b"HTTP/1.0 %s\r\n%s" % (status, reply))
