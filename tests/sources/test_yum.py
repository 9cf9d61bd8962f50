"""yum and rpm, on the stand-ins and on the real ones, and what the probe makes of them."""

import os
import subprocess
from dataclasses import dataclass

import pytest
import yaml

from osc.model.files import PLAYBOOKS
from osc.model.releases import RELEASES
from osc.sandbox.standins import catalog
from tests.sources.hosts import must, private_root, rehearsal_host, supplied
from tests.sources.probe import INSTALL_RECORD, probe
from tests.sources.servers import files_of, serving

pytestmark = pytest.mark.real
NAMES = {"python2-crypto", "wget", "etcd", "lvm2", "docker", "docker-selinux"}
OFFERED = [
    package
    for package in catalog.PACKAGES
    if package.name in NAMES
    or (package.repo == catalog.OSE["3.0"] and "master" not in str(package))
]
TOO_NEW = RELEASES["3.0"].excluded_packages


def build_rpms(repo, work):
    env = os.environ | {"GNUPGHOME": str(work)}

    def run(*command):
        return subprocess.run(command, env=env, check=True, capture_output=True).stdout

    for name, file in (("signer", "KEY"), ("stranger", "OTHER-KEY")):
        run("gpg", "--batch", "--passphrase=", "--quick-gen-key", name, "rsa2048", "sign", "never")
        (repo.parent / file).write_bytes(run("gpg", "--armor", "--export", name))
    for package in (*OFFERED, catalog.Package("redhat-release", "7.2", "")):
        needs = [need.replace("-1.", " = 1.") for need in package.requires]
        is_system = package.name == "redhat-release"
        lines = [
            f"Name: {package.name}\nVersion: {package.version}\nRelease: 1.el7",
            "Summary: empty\nLicense: none\nBuildArch: noarch",
            *(f"Requires: {need}" for need in needs),
            *(f"Provides: {old}\nObsoletes: {old}" for old in package.replaces),
            "Provides: system-release(releasever) = 7Server" if is_system else "",
            "%description\n%files",
        ]
        (work / "spec").write_text("\n".join(lines))
        macros = (f"_topdir {work}", f"_rpmdir {repo}", "_binary_payload w1.gzdio")
        run("rpmbuild", "-bb", *(f"--define={macro}" for macro in macros), work / "spec")
    macros = ("--define=_gpg_name signer", "--define=__gpg /usr/bin/gpg")
    run("rpmsign", "--addsign", *macros, *repo.glob("noarch/*"))
    run("gpgconf", "--kill", "gpg-agent")
    run("createrepo_c", repo)


@pytest.fixture(
    scope="module", params=["stand-in", pytest.param("yum", marks=pytest.mark.upstream)]
)
def site(request, tmp_path_factory):
    """Which yum, and the URL under which its repo and keys are."""
    directory = tmp_path_factory.mktemp("site")
    (repo := directory / "7Server").mkdir()
    if request.param == "yum":
        supplied("yum")
        build_rpms(repo, tmp_path_factory.mktemp("build"))
    else:
        (repo / "repodata").mkdir()
        (repo / "repodata/repomd.xml").write_text("\n".join(map(str, OFFERED)))
        (directory / "KEY").write_text("a key")
    with serving(files_of(directory)) as port:
        yield request.param, f"http://127.0.0.1:{port}"


@dataclass
class Host:
    run: object
    url: str
    is_real: bool

    def use(self, path="7Server", keys=("KEY",)):
        urls = " ".join(key if ":" in key else f"{self.url}/{key}" for key in keys)
        text = f"[osc-1]\nname=osc\nbaseurl={self.url}/{path}\ngpgcheck=1\ngpgkey={urls}\n"
        must(self.run, f"echo '{text}' >/etc/yum.repos.d/osc.repo")

    def version(self, name):
        status, output = self.run(f"rpm --query --queryformat=%{{VERSION}} {name}")
        return None if status else output.strip()

    def install_as_the_role_does(self, names):
        _, task = yaml.safe_load((PLAYBOOKS / "roles/packages/tasks/main.yml").read_text())
        script = task["ansible.builtin.shell"].partition("\n")[2]
        return self.run(f"set -- {names}\n{script}")


@pytest.fixture
def host(site, tmp_path):
    kind, url = site
    is_real = kind == "yum"
    place = (
        private_root(tmp_path / "host", supplied("yum"))
        if is_real
        else rehearsal_host(tmp_path, "127.71")
    )
    with place as run:
        if is_real:
            system = f"{url}/7Server/noarch/redhat-release-7.2-1.el7.noarch.rpm"
            must(run, f"curl -so /run/system.rpm {system} && rpm --install /run/system.rpm")
        host = Host(run, url, is_real)
        host.use()
        yield host


def test_a_renamed_package_is_known_only_by_what_it_provides(host):
    assert probe(host.run, packages=["python-crypto"]) == {"changed": False, "version": ""}
    assert host.install_as_the_role_does("python-crypto")[1].endswith("changed\n")
    assert (host.version("python-crypto"), host.version("python2-crypto")) == (None, "2.6.1")
    host.use("gone")
    assert host.install_as_the_role_does("python-crypto") == (0, "")
    assert probe(host.run, packages=["python-crypto"])["changed"] is False


def test_yum_succeeds_without_a_package_that_no_repo_has_and_osc_does_not(host):
    refusal = probe(host.run, packages=["wget", "absent"], later_packages=["docker-1.7.1"])
    assert refusal.splitlines() == [
        "repos: the enabled repos lack what is needed:",
        "  No package absent available.",
        "  No package docker-1.7.1 available.",
    ]
    assert host.version("wget") is None
    must(host.run, "yum --assumeyes install wget absent")
    status, output = host.install_as_the_role_does("lvm2 absent")
    assert (status, "repos: yum did not install absent." in output) == (1, True)


def test_the_probe_learns_the_version_and_heeds_the_excludes(host):
    node = {"later_packages": ["openshift-node"], "platform_package": "openshift-node"}
    assert probe(host.run, excluded_packages=TOO_NEW, **node)["version"] == "3.0.2"
    assert "Requires: docker" in probe(host.run, excluded_packages=["docker*"], **node)

    must(host.run, f"sed -i -e /^exclude/d -e '1a exclude={' '.join(TOO_NEW)}' /etc/yum.conf")
    must(host.run, "yum --assumeyes install openshift-node && yum --assumeyes update")
    assert (host.version("docker"), host.version("docker-selinux")) == ("1.8.2", "1.8.2")
    assert probe(host.run, **node)["version"] == "3.0.2"


@pytest.mark.parametrize(("baked", "version"), [("wget", "2.1.1"), ("etcd", "3.3.11")])
def test_a_baked_etcd_would_outlast_the_installers_choice(host, baked, version):
    must(host.run, f"yum --assumeyes install {baked}")
    assert probe(host.run, later_packages=[RELEASES["3.0"].etcd_package])["changed"] is False
    host.run("yum --assumeyes install 'etcd-2.*'")
    assert host.version("etcd") == version
    assert "etcd" not in RELEASES["3.0"].baked_packages


def test_keys_count_only_until_the_host_has_the_right_one(host):
    absent = "file:///etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-7"
    refusals = {
        (): "you do not have any GPG public keys installed",
        (absent, "KEY"): "GPG key retrieval failed",
        ("gone",): "HTTP Error 404",
    }
    if host.is_real:  # to the stand-in, any key is the right one
        refusals[("OTHER-KEY",)] = "Public key for openshift-3.0.2"
    for keys, words in refusals.items():
        host.use(keys=keys)
        refusal = probe(host.run, signed_package="openshift")
        assert (refusal.startswith("repo_keys: "), words in refusal) == (True, True), refusal
        assert "repo_keys: " in host.install_as_the_role_does("wget")[1]
    for keys in (["KEY"], ["gone"]):
        host.use(keys=keys)
        assert probe(host.run, signed_package="openshift")["changed"] is False
    assert host.version("openshift") is None


def test_a_repo_is_asked_afresh_with_yums_own_variables(host):
    host.use("$releasever")
    assert probe(host.run, packages=["wget"], has_own_repos=True)["changed"] is False
    host.use("$releasever/$basearch")
    for packages in (["wget"], []):
        refusal = probe(host.run, packages=packages, has_own_repos=True)
        assert refusal.startswith("repos: cannot fetch")
        assert "/7Server/x86_64/repodata/repomd.xml: [Errno 14] HTTP Error 404" in refusal


def test_an_installed_host_is_not_asked_for_what_the_installer_fetched(host):
    needs = {"later_packages": ["absent"], "images": ["127.0.0.1:1/a/b:c"], "has_own_repos": True}
    assert "No package absent" in probe(host.run, **needs)
    must(host.run, f"touch {INSTALL_RECORD}")
    assert probe(host.run, **needs)["changed"] is False
