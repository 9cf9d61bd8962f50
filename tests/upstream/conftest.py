import os
from dataclasses import dataclass

import pytest

from osc.model.releases import RELEASES, Release
from tests.conftest import running_sandbox
from tests.support.cli import Osc, Result
from tests.upstream.site.launch import running_site
from tests.upstream.site.network import OUTSIDE
from tests.upstream.site.programs import PLATFORMS, VARIABLE

REAL = (pytest.mark.real, pytest.mark.upstream)
PATIENCE = "--verify-timeout=10m"
VARIABLES = "vars: {osm_default_node_selector: region=primary}"


@dataclass
class Cluster:
    osc: Osc
    install: Result
    release: Release
    is_real: bool

    @property
    def name(self):
        return self.install.json["id"]

    def shell(self, command, status=0):
        return self.osc("ssh", self.name, "--", command, status=status).output


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """An osc that runs where the lab's servers are real hosts."""
    if not os.environ.get(VARIABLE):
        pytest.skip(f"needs {VARIABLE}; see tests/upstream/README.md")
    with running_site(Osc(tmp_path_factory.mktemp("site"), timeout_s=3600)) as osc:
        yield osc


def require(release):
    platform = PLATFORMS[release]
    if not platform.is_supplied:
        pytest.skip(f"needs {platform.origin} and {platform.docker}")
    return platform


@pytest.fixture(
    scope="package",
    params=["sandbox", *(pytest.param(release, marks=REAL) for release in PLATFORMS)],
)
def cluster(request, tmp_path_factory):
    """A master and a node, made from stock hosts by one command."""
    flags = ("--num-nodes=1", "--config=osc.yml", "--json")
    if request.param == "sandbox":
        with running_sandbox(tmp_path_factory.mktemp("home"), with_hosts=True) as cloud:
            (cloud.osc.home / "osc.yml").write_text(VARIABLES)
            result = cloud.osc("provision", "--name=a", "-v=3.1", *flags)
            yield Cluster(cloud.osc, result, RELEASES["3.1"], is_real=False)
        return
    osc = request.getfixturevalue("site")
    platform, name = require(request.param), f"real-{request.param.replace('.', '-')}"
    # 3.11 has no regions, and its default selector already keeps pods off the master.
    variables = "" if RELEASES[request.param].installs_hosted else VARIABLES
    (osc.home / "osc.yml").write_text(f"allow_from: [{OUTSIDE}/32]\n{variables}")
    try:
        result = osc("provision", f"--name={name}", *platform.flags, *flags)
        yield Cluster(osc, result, RELEASES[request.param], is_real=True)
    finally:
        osc("delete", name)
