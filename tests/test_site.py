"""What sites differ in: sources, a proxy, CAs, files and identity providers; and drift."""

import base64
import io
import json
import re
import shlex
import tarfile

import pytest

from osc.hosts import needs
from osc.model.cluster import Cluster, Host, Role
from osc.model.materials import Materials
from osc.model.releases import RELEASES
from osc.model.spec import Spec
from osc.sandbox.standins import pki, registry
from osc.sandbox.standins.revisions import REVISIONS
from osc.sandbox.web import Response, dispatch, fetch
from tests.sources.servers import serving
from tests.test_subscriptions import files_holding

LDAP = """
identity_providers:
  - name: corp
    kind: LDAPPasswordIdentityProvider
    url: ldap://ldap.corp.test/ou=users?uid
    bindPassword: 90817263
    insecure: false
"""


def installer_archive(path, ref, *, says_commit=True):
    commit = REVISIONS[ref].commit
    with tarfile.open(
        path, "w:gz", pax_headers={"comment": commit} if says_commit else {}
    ) as archive:
        playbook = tarfile.TarInfo(f"openshift-ansible/{next(iter(REVISIONS[ref].playbooks))}")
        playbook.size = len(commit)
        archive.addfile(playbook, io.BytesIO(commit.encode()))


def test_what_only_the_master_lacks_stops_every_host_before_its_packages(sandbox):
    """On CentOS too, which has no key of Red Hat's; and with a login, which shows nowhere."""
    login = base64.b64encode(b"me:s3cret").decode()

    def closed_registry(request):
        if request.headers.get("authorization") != f"Basic {login}":
            return Response(401, headers={"WWW-Authenticate": 'Basic realm="site"'})
        if "control-plane" in request.path:
            return Response(404, {"errors": [{"message": "it was withdrawn"}]})
        return dispatch(registry.ROUTES, request)

    with serving(closed_registry) as port:
        osc = sandbox.osc.having(
            OSC_REGISTRY=f"127.0.0.1:{port}",
            OSC_REGISTRY_USERNAME="me",
            OSC_REGISTRY_PASSWORD="s3cret",
        )
        flags = ("--name=a", "-v=3.11", "--num-nodes=1", "--image=centos-7", "--debug")
        result = osc("provision", *flags, status=44)
    assert "On master.ose.example.com, " in result.stderr
    assert "registry: cannot pull openshift3/ose-control-plane:v3.11" in result.stderr
    assert "HTTP 404 Not Found: it was withdrawn" in result.stderr
    said = osc.on_host("a", "node2", "grep gpgkey /etc/yum.repos.d/osc.repo; rpm -q wget", status=1)
    assert said.splitlines() == [
        "gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-7",
        "package wget is not installed",
    ]
    assert login not in result.output
    assert files_holding(login, osc.home) == []


def test_under_selinux_an_old_docker_must_start_a_container(sandbox):
    def replace(program, script):
        text, path = shlex.quote(f"#!/bin/sh\n{script}"), f"/usr/bin/{program}"
        osc.on_host("a", "master", f"mv {path} /opt; echo {text} >{path}; chmod +x {path}")

    osc = sandbox.osc
    sandbox.create("a", "--num-nodes=1", "--image=rhel-7")
    replace("getenforce", "echo Enforcing")
    osc("install", "a", "--actions=prep")
    assert "ose-pod" in osc.on_host("a", "master", "cat /var/lib/docker/repositories")
    osc.on_host("a", "master", "systemctl is-active docker", status=3)

    replace(
        "docker", '[ $1 != run ] || { echo "permission denied" >&2; exit 1; }; /opt/docker "$@"'
    )
    error = osc("install", "a", "--actions=prep", "--force", status=44).stderr
    assert "permission denied" in error
    assert re.search(r"Docker cannot run \S+/ose-pod:v3.0.2 here", error)


@pytest.mark.parametrize(
    ("release", "variables", "images"),
    [
        ("3.0", {}, "pod:v$version deployer:v$version"),
        (
            "okd-3.11",
            {"openshift_image_tag": "3.11.1", "openshift_console_install": False},
            "pod:v$version deployer:v$version node:v3.11.1 pod:v3.11.1 deployer:v3.11.1 "
            "haproxy-router:v3.11.1 docker-registry:v3.11.1 control-plane:v3.11.1 "
            "web-console:v3.11.1 quay.io/coreos/etcd:v3.2.32",
        ),
    ],
)
def test_a_master_asks_for_the_images_that_its_variables_leave_it(release, variables, images):
    spec = Spec(**RELEASES[release].settings, registry="mirror:5000")
    master = Host("master", "master", (Role.MASTER,), {})
    asked = needs.of_host(master, Cluster(spec, (master,)), Materials(variables))["images"]
    stem = f"mirror:5000/{spec.release.image_path}"
    assert [image.removeprefix(stem) for image in asked] == images.split()


@pytest.mark.exhaustive
def test_a_disconnected_site_needs_only_its_own_sources(sandbox):
    home, env = sandbox.osc.home, sandbox.osc.env
    (home / "ansible.tgz").write_bytes(fetch(env["OSC_ANSIBLE_URL"].partition("#")[0])[1])
    # These fall back on their defaults, on the internet, which a rehearsal cannot reach.
    osc = sandbox.osc.having(OSC_INSTALLER_URL="", OSC_ANSIBLE_URL="")
    command = ("provision", "--name=a", "--num-nodes=1", "--image=rhel-7")
    archives = ("--installer-archive=installer.tgz", "--ansible-archive=ansible.tgz")
    installer_archive(home / "installer.tgz", "master")
    assert "is of commit a2dc715e5" in osc(*command, *archives, status=2).stderr
    error = osc(*command, status=44).stderr
    assert "ansible_url: cannot fetch" in error
    assert "installer_url: cannot fetch" in error

    installer_archive(home / "installer.tgz", "v3.0.2-2")
    osc(*command, *archives)
    assert osc("verify", "a", "--s2i", "--json").failed_checks == []
    streams = osc.on_host("a", "master", "oc get imagestreams -n openshift -o json")
    assert f"{env['OSC_REGISTRY']}/openshift3/ruby" in streams


@pytest.mark.exhaustive
def test_the_hosts_download_through_the_proxy_and_the_cluster_is_exempt(sandbox, proxy):
    osc, url = sandbox.osc, proxy.env["http_proxy"]
    flags = (f"--http-proxy={url}", "--no-proxy=.corp.test")
    hosts = osc("provision", "--name=a", "--num-nodes=1", *flags, "--json").json["hosts"]
    for download in ("repomd.xml", "ansible-1.9.4.tar.gz", "info/refs"):
        assert [line for line in proxy.requests if download in line]
    drop_in = "/etc/systemd/system/docker.service.d/osc-proxy.conf"
    settings = dict(
        re.findall(r'Environment="(\w+)=(.*)"', osc.on_host("a", "node2", f"cat {drop_in}"))
    )
    registry = json.loads(osc.on_host("a", "master", "oc get service docker-registry -o json"))
    own = {name for host in hosts for name in (host["hostname"], host["private_ip"])}
    assert settings["HTTPS_PROXY"] == url
    assert {".corp.test", registry["spec"]["clusterIP"], *own} <= set(
        settings["NO_PROXY"].split(",")
    )

    osc("install", "a", "--http-proxy=")
    assert "proxy" not in osc.on_host(
        "a", "node2", f"cat /etc/yum.conf /etc/yum.repos.d/*; test ! -e {drop_in}"
    )


@pytest.mark.exhaustive
def test_files_and_cas_arrive_and_a_change_to_either_is_drift_on_just_their_hosts(sandbox):
    osc, site = sandbox.osc, sandbox.osc.home / "site"
    site.mkdir()
    ca = pki.issue("corp")
    (site / "ca.pem").write_text(ca.certificate + ca.key)
    (site / "logo {{ x }}.bin").write_bytes(b"\xff\x00{{ 1 }}")
    (site / "hook").write_text("one")
    (site / "hook").chmod(0o750)
    (site / "osc.yml").write_text(
        "name: a\nnum_nodes: 1\nca_files: ca.pem\nmaster_files: ['logo {{ x }}.bin:/opt/new/']\n"
        "node_files:\n  - hook:/opt/hook\n"
    )
    osc("provision", "--config=site/osc.yml")
    assert (
        osc.on_host("a", "master", "cd /opt/new; ls; base64 *")
        == "logo {{ x }}.bin\n/wB7eyAxIH19\n"
    )
    assert osc.on_host("a", "node2", "stat -c %a /opt/hook; ls /opt") == "750\nhook\n"
    assert osc.on_host("a", "node2", "cat /etc/pki/tls/certs/ca-bundle.crt") == ca.certificate

    (site / "ca.pem").write_bytes(f"# Ours\n{ca.certificate}".replace("\n", "\r\n").encode())
    (site / "hook").touch()
    osc("status", "a", "--check")
    (site / "logo {{ x }}.bin").write_bytes(b"new")
    status = osc("status", "a", "--check", "--json", status=3).json
    changed = {
        "phase": "prep",
        "hosts": ["master.ose.example.com"],
        "detail": "changed since it ran: master_files",
    }
    assert status["drift"] == [changed]

    # The drift clears only if its phase succeeds.
    osc("install", "a", f"--repos={osc.env['OSC_REPOS']}x", status=44)
    osc("status", "a", "--check", status=3)
    assert osc("install", "a", "--json").changed == ["prep"]
    osc("status", "a", "--check")

    (site / "osc.yml").write_text(
        "users: [joe, alice, kim]\nvars: {osm_host_subnet_length: 9}\ndomain: b.test"
    )
    output = osc("status", "a", "--config=site/osc.yml").stdout
    assert "Phases: prep done, dns done, install due, post due" in output
    assert "install: changed since it ran: inventory, vars " in output
    assert "post: changed since it ran: users" in output
    assert "domain: cannot change from ose.example.com to b.test" in output
    (site / "ca.pem").unlink()
    assert "ca.pem: No such file" in osc("status", "a", "--check", status=3).stdout


@pytest.mark.exhaustive
def test_another_identity_provider_replaces_the_users_and_keeps_its_secret(sandbox):
    osc = sandbox.osc
    (osc.home / "osc.yml").write_text(LDAP)
    result = osc("provision", "--name=a", "--num-nodes=1", "--config=osc.yml", "--json", "--debug")
    assert [check["name"] for check in result.json["checks"]] == [
        "api",
        "nodes",
        "registry",
        "router",
        "services",
        "route",
    ]
    inventory = osc.on_host("a", "master", "cat /etc/ansible/hosts")
    assert "'bindPassword': '90817263', 'insecure': False}]" in inventory
    assert "HTPasswd" not in inventory
    assert osc("credentials", "a", "--json").json["users"] == {}
    shown = osc("validate", "--name=a").output + osc("validate", "--name=a", "--json").output
    assert "LDAPPassword" in shown
    assert "90817263" not in result.output + shown
    assert "90817263" not in osc.on_host("a", "master", "cat /var/lib/osc/phases/*")
