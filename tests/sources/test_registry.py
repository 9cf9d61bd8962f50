"""The probe refuses an image exactly where the release's Docker cannot pull it."""

import base64
import json
import shlex
from functools import partial

import pytest

from osc.model.releases import RELEASES
from tests.real.guests import PYTHON2
from tests.sources.hosts import must, private_root, supplied
from tests.sources.probe import ARCHIVE, probe
from tests.sources.registries import ADDRESS, LOGIN, NAME, REPOSITORY, running_registries

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("registries")]
WRONG = base64.b64encode(b"123|robot:wrong").decode()
BUNDLE = "/etc/pki/tls/certs/ca-bundle.crt"
PULLS = None
UNTRUSTED = "Give its CA with ca_files"
NOT_V2 = "/v2/ is not a registry's API"

# The registry, the tag and the login; what the probe says for Docker 1.8 and 1.9, and for 1.13.
CASES = [
    ("trusted", "v1", "", PULLS, PULLS),
    ("trusted", "v2", "", *2 * [": manifest unknown"]),
    ("trusted", "oci", "", *2 * ["accept header does not support OCI"]),
    ("trusted", "list", "", PULLS, PULLS),
    ("trusted", "arm", "", "manifest unknown", "no image for linux/amd64"),
    ("untrusted", "v1", "", UNTRUSTED, UNTRUSTED),
    ("untrusted on loopback", "v1", "", PULLS, PULLS),
    ("plain", "v1", "", *2 * ["Docker needs HTTPS"]),
    ("plain on loopback", "v1", "", PULLS, PULLS),
    ("listed as insecure", "v1", "", PULLS, PULLS),
    ("own CA", "v1", "", PULLS, PULLS),
    ("wrong own CA", "v1", "", UNTRUSTED, PULLS),
    ("basic", "v1", LOGIN, PULLS, PULLS),
    ("basic", "v1", WRONG, *2 * ["Check registry_username and registry_password"]),
    ("basic", "v1", "", *2 * ["authentication required"]),
    ("token", "v1", LOGIN, PULLS, PULLS),
    ("token", "v1", WRONG, *2 * ["Please log in with your account"]),
    ("open token", "v1", "", PULLS, PULLS),
    ("OAuth token", "v1", "", "gave no token that Docker reads", PULLS),
    ("schema 2 only", "v1", "", "reads only schema 1", PULLS),
    ("no version header", "v1", "", NOT_V2, PULLS),
    ("layers elsewhere", "v1", "", PULLS, PULLS),
    ("layers blocked", "v1", "", *2 * ["HTTP 403 Forbidden: Not from here"]),
    ("first API", "v1", "", PULLS, PULLS),
    ("first API", "v2", "", NOT_V2, "HTTP 404"),
    ("web site", "v1", "", "Welcome", "cannot read"),
    ("closed", "v1", "", *2 * ["Name a mirror with registry"]),
]
each_case = pytest.mark.parametrize(
    "case", CASES, ids=[f"{case[0]}:{case[1]}:{case[2][-4:]}" for case in CASES]
)


def write(run, path, text):
    must(run, f"mkdir -p $(dirname {path}) && echo {shlex.quote(text)} >{path}")


@pytest.fixture(scope="module")
def registries(tmp_path_factory):
    with running_registries(tmp_path_factory.mktemp("registries")) as running:
        yield running


@pytest.fixture(scope="module")
def run(registries, tmp_path_factory):
    """A host that trusts the site's CA. Its rpm and yum find nothing to update."""
    with private_root(tmp_path_factory.mktemp("host") / "root") as run:
        names = registries.authorities
        write(run, "/etc/hosts", f"127.0.0.1 localhost\n{ADDRESS} {NAME}")
        write(run, BUNDLE, registries.ca.certificate)
        must(run, f"ln -sf {BUNDLE} /etc/ssl/certs/ca-certificates.crt")
        for name in ("own CA", "wrong own CA"):
            write(run, f"/etc/docker/certs.d/{names[name]}/ca.crt", registries.other_ca.certificate)
        settings = f"# --insecure-registry {names['plain']}\n"
        settings += f"INSECURE_REGISTRY='--insecure-registry {names['listed as insecure']}'"
        write(run, "/etc/sysconfig/docker", settings)
        must(run, "mount -t tmpfs home /root")  # with none of this machine's logins
        for program in ("rpm", "yum", "systemctl"):
            must(run, f"ln -sf /bin/false /usr/local/bin/{program}")
        yield run


def unpack(registries, release, case):
    kind, tag, login, on_old, on_recent = case
    name = registries.authorities[kind]
    config = {"auths": {name: {"auth": login}}} if login else {}
    expected = on_recent if RELEASES[release].docker.reads_schema_2 else on_old
    return f"{name}/{REPOSITORY}:{tag}", config, expected


@pytest.mark.parametrize("release", ["3.0", "3.11"])
@each_case
def test_the_probe(registries, run, release, case):
    image, config, expected = unpack(registries, release, case)
    said = probe(run, PYTHON2.resolve(), release, config, images=[image])
    if expected is PULLS:
        assert said == {"changed": False, "version": ""}
    else:
        assert said.startswith("registry: ")
        assert expected in said
        assert not [secret for secret in (LOGIN, WRONG, "s3cret") if secret in said]


@pytest.fixture(scope="module", params=["3.0", "3.2", "3.11"])
def docker(request, registries, run):
    """The release, and a client of its Docker, which leaves this machine's network alone."""
    version = RELEASES[request.param].docker.version
    directory = supplied(f"docker-{version}")
    daemon = "dockerd --signature-verification=false"
    daemon = daemon if (directory / "dockerd").exists() else "docker daemon"
    home, insecure = f"/run/{version}", registries.authorities["listed as insecure"]
    setting = f"export PATH={directory}:$PATH DOCKER_HOST=unix://{home}.sock; "
    must(
        run,
        f"{setting} {daemon} -H $DOCKER_HOST -s vfs -g {home} -p {home}.pid --bridge=none "
        f"--iptables=false --ip-forward=false --ip-masq=false --insecure-registry {insecure} "
        f">{home}.log 2>&1 &"
        f"until docker version; do kill -0 $! || {{ cat {home}.log; exit 1; }}; sleep 0.2; done",
    )
    yield request.param, lambda command: run(setting + command)
    run(f"kill $(cat {home}.pid)")


@pytest.mark.upstream
@each_case
def test_docker_agrees(registries, docker, case):
    release, client = docker
    image, config, expected = unpack(registries, release, case)
    write(client, "/run/login/config.json", json.dumps(config))
    status, output = client(f"docker --config=/run/login pull {image} && docker rmi {image}")
    assert (status == 0) == (expected is PULLS), output


@pytest.mark.upstream
def test_what_docker_saved_is_not_asked_for_again(registries, docker):
    release, client = docker
    image, held = f"{registries.authorities['trusted']}/{REPOSITORY}:v1", "127.0.0.1:1/a/pod:v1"
    must(client, f"docker pull {image} && docker tag {image} {held}")
    must(client, f"docker save --output={ARCHIVE} {held} && docker rmi {held} {image}")
    ask = partial(probe, client, PYTHON2.resolve(), release)
    assert ask(images=[held])["changed"] is False
    assert "cannot reach 127.0.0.1:1" in ask(images=[held, held.replace("v1", "v2")])


def test_what_a_base_image_holds_is_not_asked_for(run):
    ask, image = partial(probe, run, PYTHON2.resolve()), "127.0.0.1:1/a/saved"
    write(run, "/run/repositories", json.dumps({image: {"v1": "0"}}))
    must(run, f"tar -cf {ARCHIVE} -C /run repositories")
    assert ask(images=[f"{image}:v1"])["changed"] is False
    assert "cannot reach 127.0.0.1:1" in ask(images=[f"{image}:v2"])


def test_the_installers_variables_and_a_nodes_own_login_count(registries, run):
    ask, names = partial(probe, run, PYTHON2.resolve()), registries.authorities
    plain, closed = (f"{names[kind]}/{REPOSITORY}:v1" for kind in ("plain", "token"))
    assert ask(images=[plain], insecure_registries=[names["plain"]])["changed"] is False
    write(run, "/root/.dockercfg", json.dumps({f"https://{names['token']}/v1/": {"auth": LOGIN}}))
    said = ask(images=[closed])
    must(run, "rm /root/.dockercfg")
    assert said["changed"] is False


def test_a_tls_failure_is_tried_again_after_an_update(registries, run):
    """Here yum's update brings the CA that was lacking."""
    write(run, "/run/old/bundle", registries.ca.certificate)
    write(run, "/run/old/new-bundle", registries.other_ca.certificate)
    write(run, "/run/old/rpm", "#!/bin/sh\ncksum /run/old/bundle")
    write(run, "/run/old/yum", '#!/bin/sh\ncd /run/old; echo "$@" >asked; cp new-bundle bundle')
    must(run, "chmod +x /run/old/*")
    python = f"PATH=/run/old:$PATH CURL_CA_BUNDLE=/run/old/bundle {PYTHON2.resolve()}"
    for kind, is_updated in (("trusted", False), ("untrusted", True)):
        said = probe(run, python, images=[f"{registries.authorities[kind]}/{REPOSITORY}:v1"])
        assert said["changed"] is is_updated
    assert must(run, "cat /run/old/asked").endswith("update nss curl libcurl ca-certificates\n")
