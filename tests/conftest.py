import os
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.cli import ROOT, Osc
from tests.support.cloud import Cloud
from tests.support.proxy import Proxy

settings.register_profile("osc", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("osc")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep on one worker the tests that share something that is slow to start."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "lab" in item.fixturenames or parameters.get("cloud") == "lab":
            item.add_marker(pytest.mark.xdist_group("lab"))
            if item.get_closest_marker("exhaustive_on_lab"):
                item.add_marker(pytest.mark.exhaustive)
        elif "cluster" in item.fixturenames and item.path.parent.name == "upstream":
            item.add_marker(pytest.mark.xdist_group("upstream"))
        elif {"module_sandbox", "kubernetes", "cluster"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_terminal_summary(terminalreporter):
    """The figures of docs/reliability.md."""
    figures = Counter()
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            figures.update(dict(report.user_properties))
    for name, count in sorted(figures.items()):
        terminalreporter.write_line(f"{name}: {count}")


@contextmanager
def running_sandbox(home, *, with_hosts, program=Osc.program):
    osc = Osc(home, program=program)
    try:
        said = osc("sandbox", "up").stderr
        if with_hosts and "Only --no-install" in said:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(said.splitlines()[1])
        rehearsal = osc.in_sandbox()
        yield Cloud(rehearsal, "rhel-7", "sandbox")
        log_file = Path(rehearsal.env["OSC_STATE_DIR"]).with_name("log")
        log = subprocess.check_output([*program[:-1], "cat", log_file], text=True)
        assert "Traceback" not in log, log
    finally:
        osc("sandbox", "down")


@pytest.fixture
def offline(tmp_path):
    """osc with no cloud at all."""
    return Osc(tmp_path)


@pytest.fixture
def sandbox_cloud(tmp_path):
    """A sandbox of which only the cloud half is needed."""
    with running_sandbox(tmp_path, with_hosts=False) as cloud:
        yield cloud


@pytest.fixture
def sandbox(tmp_path):
    with running_sandbox(tmp_path, with_hosts=True) as cloud:
        yield cloud


@pytest.fixture(scope="module")
def module_sandbox(tmp_path_factory):
    with running_sandbox(tmp_path_factory.mktemp("home"), with_hosts=True) as cloud:
        yield cloud


@pytest.fixture(scope="session")
def lab_directory():
    """Starts the real OpenStack, beside any lab that a developer has running."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    env = os.environ | {"LAB_DIR": str(cache / "osc-test-lab"), "LAB_PORT": "15100"}
    lab = ROOT / "tests/lab/openstack-lab"
    subprocess.run([lab, "up"], env=env, check=True)
    yield Path(env["LAB_DIR"])
    subprocess.run([lab, "down"], env=env, check=True)


@pytest.fixture
def lab(lab_directory, tmp_path):
    env = {
        "OS_CLIENT_CONFIG_FILE": str(lab_directory / "clouds.yaml"),
        "OS_CLOUD": "demo",
        "OSC_STATE_DIR": str(tmp_path / "state"),
    }
    cloud = Cloud(Osc(tmp_path, env), "centos7", "admin")
    yield cloud
    cloud.set_quotas(default=-1)
    if left := [cluster["id"] for cluster in cloud.osc("list", "--json").json["clusters"]]:
        cloud.osc("delete", *left, OSC_STATE_DIR=tmp_path / "none")
    for image in cloud.images().values():
        if image["owner"] == cloud.sdk.current_project_id:
            cloud.sdk.image.delete_image(image["id"])


@pytest.fixture(params=["sandbox_cloud", pytest.param("lab", marks=pytest.mark.real)])
def cloud(request):
    """The sandbox's cloud and the real one in turn, so that the first cannot drift."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy():
    proxy = Proxy()
    yield proxy
    proxy.close()
