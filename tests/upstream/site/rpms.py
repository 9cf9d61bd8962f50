"""Packs files as signed RPMs, and those as yum repos."""

import functools
import os
import shutil
from dataclasses import dataclass, field, replace

from tests.upstream.site.programs import DEBIAN, FILES
from tests.upstream.site.trees import lay, made, run

_SIGNER = "packages@mirror.test"
# What rpm 4.11 can read, and none of the rewriting that rpmbuild would do to programs.
_MACROS = """
%define _binary_payload w1.gzdio
%define __os_install_post %{nil}
%define _build_id_links none
"""


@dataclass(frozen=True)
class Rpm:
    name: str
    version: str  # [EPOCH:]VERSION-RELEASE
    requires: str = ""
    provides: str = ""
    obsoletes: str = ""
    files: dict = field(default_factory=dict)  # besides those in files/NAME
    from_debian: tuple = ()  # paths that a host has only once this is installed
    before: str = ""  # its scripts
    after: str = ""

    def build(self):
        own = {"/": FILES / self.name} if (FILES / self.name).exists() else {}
        debian = {path: DEBIAN / "host" / path.lstrip("/") for path in self.from_debian}
        files = debian | own | self.files
        pack = functools.partial(self._pack, files)
        inputs = (replace(self, files={}), files, public_key())
        return next(made(f"{self.name}-{self.version}", pack, *inputs).glob("*.rpm"))

    def _pack(self, files, directory):
        root = directory / "root"
        root.mkdir()
        lay(root, files)
        epoch, _, rest = self.version.rpartition(":")
        version, release = rest.split("-")
        tags = {
            "Name": self.name,
            "Epoch": epoch,
            "Version": version,
            "Release": release,
            "Summary": self.name,
            "License": "none",
            "AutoReqProv": "no",
            "Requires": self.requires,
            "Provides": self.provides,
            "Obsoletes": self.obsoletes,
        }
        sections = {"description": self.name, "pre": self.before, "post": self.after}
        (directory / "spec").write_text(
            _MACROS
            + "".join(f"{tag}: {value}\n" for tag, value in tags.items() if value)
            + "".join(f"%{name}\n{text}\n" for name, text in sections.items() if text)
            + "\n".join(["%files", *_listing(root)])
        )
        places = [f"--define=_{name} {directory}" for name in ("topdir", "rpmdir")]
        run("rpmbuild", "-bb", "--noclean", f"--buildroot={root}", *places, directory / "spec")
        (package,) = directory.glob("*/*.rpm")
        signer = [f"--define=_gpg_name {_SIGNER}", f"--define=_gpg_path {_keyring()}"]
        run("rpmsign", "--addsign", "--define=__gpg /usr/bin/gpg", *signer, package)
        package.rename(directory / package.name)
        shutil.rmtree(root)


def _listing(root):
    for parent, directories, names in os.walk(root):
        inside = parent.removeprefix(str(root))
        links = [name for name in directories if os.path.islink(f"{parent}/{name}")]  # noqa: PTH114
        if inside and not directories and not names:
            yield f'%dir "{inside}"'
        kind = "%config(noreplace) " if inside.startswith("/etc") else ""
        yield from (f'{kind}"{inside}/{name}"' for name in names + links)


@functools.cache
def _keyring():
    def make(directory):
        directory.chmod(0o700)
        gpg = ("gpg", f"--homedir={directory}", "--batch", "--passphrase=")
        run(*gpg, "--quick-generate-key", _SIGNER, "rsa2048", "sign", "never")
        (directory / "public").write_text(run(*gpg, "--armor", "--export"))
        run("gpgconf", f"--homedir={directory}", "--kill", "all")

    return made("keyring", make)


def public_key():
    return (_keyring() / "public").read_text()


def repo(name, rpms):
    packages = [rpm.build() for rpm in rpms]

    def make(directory):
        for package in packages:
            os.link(package, directory / package.name)
        run("createrepo_c", "--database", directory)

    return made(f"repo-{name}", make, *map(str, packages))
