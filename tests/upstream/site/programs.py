"""Where the old programs are, which only the person who runs this tier can supply."""

import os
from dataclasses import dataclass
from pathlib import Path

from osc.model.releases import RELEASES
from tests.support.cli import ROOT

VARIABLE = "OSC_TEST_PROGRAMS"
PROGRAMS = Path(os.environ.get(VARIABLE, "")).absolute()
INSTALLER = PROGRAMS / "git/openshift-ansible.git"
CACHE = (ROOT / ".cache").resolve()
DEBIAN = CACHE / "upstream"  # filled by tests/upstream/install
FILES = Path(__file__).with_name("files")


@dataclass(frozen=True)
class Platform:
    """What stands for one release of the product."""

    release: str
    version: str  # of its RPMs and images, which its program must report too
    origin_version: str
    docker_version: str
    stock_image: str = "rhel-7.9"

    @property
    def origin(self):
        return PROGRAMS / f"origin-{self.origin_version}"

    @property
    def docker(self):
        return PROGRAMS / f"docker-{self.docker_version}"

    @property
    def flags(self):
        """What picks its release, and a stock image for it."""
        return (*RELEASES[self.release].flags.split(), f"--image={self.stock_image}")

    @property
    def is_supplied(self):
        return (self.origin / "source").is_dir() and (self.docker / "docker").exists()

    def source(self, name):
        """The file of this name that is nearest the top of Origin's source."""
        return min((self.origin / "source").rglob(name), key=lambda path: len(path.parts))


PLATFORMS = {
    platform.release: platform
    for platform in (
        Platform("3.0", "3.0.2.0", "1.0", "1.8.2"),
        Platform("3.1", "3.1.1.6", "1.1", "1.8.2"),
        Platform("3.2", "3.2.1.15", "1.2", "1.9.1"),
        Platform("okd-3.11", "3.11.0", "3.11", "1.13.1", "centos-7.9"),
    )
}
