"""The outside world, on loopback: repos, git, a container registry and a subscription portal."""

import gzip
import hashlib
import io
import tarfile

from osc.sandbox.machines.filesystem import STAND_IN
from osc.sandbox.standins import catalog, registry
from osc.sandbox.standins.revisions import REVISIONS
from osc.sandbox.web import HttpError, Request, Response, Route

_ANSIBLE = "ansible-1.9.4"
# A build checks out its ref after a whole clone, so any commit of the history will do.
_SAMPLE_TIP = "589edb77933152fa062a461f3359cd733ac9ddf3"
_SAMPLE_COMMITS = (_SAMPLE_TIP, "938681d870774e78ca1f159051bfef4f98626e7e")


class Mirror:
    def __init__(self, authority: str) -> None:
        self.authority = authority  # ADDRESS:PORT
        self.url = f"http://{authority}/mirror"
        self.subscribed: dict[str, str] = {}  # the systems' names, by ID
        self._ansible = _ansible_archive()
        self.routes: list[Route] = [
            ("GET", r"/mirror/repos/([^/]+)/repodata/repomd\.xml", self._repo),
            ("GET", r"/mirror/git/([^/]+)\.git/info/refs", self._refs),
            ("GET", rf"/mirror/{_ANSIBLE}\.tar\.gz", lambda _: Response(body=self._ansible)),
            (
                "GET",
                "/mirror/subscriptions",
                lambda _: Response(body=sorted(self.subscribed.values())),
            ),
            *registry.ROUTES,
        ]

    def settings(self) -> dict[str, str]:
        """The variables that make osc download from here."""
        checksum = hashlib.sha256(self._ansible).hexdigest()
        return {
            "OSC_REPOS": f"{self.url}/repos/ose-{{ose_version}}",
            "OSC_REGISTRY": self.authority,
            "OSC_INSTALLER_URL": f"{self.url}/git/openshift-ansible.git",
            "OSC_ANSIBLE_URL": f"{self.url}/{_ANSIBLE}.tar.gz#sha256={checksum}",
            "OSC_S2I_REPO": f"{self.url}/git/ruby-ex.git",
        }

    def _repo(self, _: Request, name: str) -> Response:
        """One of Red Hat's repos by its ID; or, as `ose-3.X`, all that a release needs."""
        own = catalog.OSE.get(name.removeprefix("ose-"))
        repos = [catalog.BASE, catalog.EXTRAS, own] if own else [name]
        repos += [catalog.ANSIBLE, catalog.OKD] if name == "ose-3.11" else []
        if packages := [str(package) for package in catalog.PACKAGES if package.repo in repos]:
            return Response(body="\n".join(packages))
        raise HttpError(404, f"There is no repo {name}.")

    def _refs(self, _: Request, name: str) -> Response:
        if name == "openshift-ansible":
            return Response(body={ref: revision.commit for ref, revision in REVISIONS.items()})
        if name == "ruby-ex":
            return Response(body={"master": _SAMPLE_TIP} | {c: c for c in _SAMPLE_COMMITS})
        raise HttpError(404, f"There is no repository {name}.")


def _ansible_archive() -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        program = tarfile.TarInfo(f"{_ANSIBLE}/bin/ansible-playbook")
        program.type, program.linkname = tarfile.SYMTYPE, STAND_IN
        archive.addfile(program)
        archive.addfile(tarfile.TarInfo(f"{_ANSIBLE}/lib/ansible/__init__.py"))
    return gzip.compress(data.getvalue(), mtime=0)
