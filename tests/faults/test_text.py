"""Users' text arrives unchanged wherever it goes, or is refused by name."""

import json
import random
import re
import shlex
from xml.etree import ElementTree

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from hypothesis import given
from hypothesis import strategies as st

from osc.cli.artifacts import junit
from osc.cloud.marks import Mark, read_mark
from osc.hosts.jobs.manifest import job
from osc.hosts.playbook import as_yaml
from osc.model import render
from osc.model.cluster import Cluster
from osc.model.given import Given
from osc.model.layout import lay_out
from osc.model.report import Check, Report
from osc.model.settings import examine
from osc.model.settings_file import read_yaml
from osc.model.spec import Spec
from tests.support.cli import ROOT

PIECES = [
    *"#;'\"\\ =[]{}%$`&<>|*!,:@-_.aZ1é日😀",
    "{{ 7*7 }}",
    "{%",
    "{#",
    "$(id)",
    "]]>",
    "true",
    "007",
]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
TEXT = AWKWARD | st.text()
NAMES = st.from_regex(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,47}", fullmatch=True)
HOSTS = {"master": "127.1.0.5", "nodes": "127.1.0.6"}


@given(TEXT)
def test_through_a_settings_file(text):
    data = yaml.safe_dump({"users": {"joe": text}}, allow_unicode=True, default_style='"').encode()
    assert read_yaml(ROOT / "osc.yml", data).entries[0].value == {"joe": text}


@given(TEXT)
def test_through_ansibles_inventory_and_its_templates(text):
    loader = DataLoader()
    variables = loader.load(as_yaml({"given": [text]}))
    assert Templar(loader, variables).template("<{{ given[0] }}>") == f"<{text}>"


@given(
    st.sampled_from(["domain", "apps_subdomain"]),
    TEXT | st.from_regex(r"[A-Za-z0-9.-]{1,70}", fullmatch=True),
)
def test_into_zone_files(setting, text):
    spec, problems = examine(Given(HOSTS | {setting: text}))
    assert all(problem.cause.startswith(setting) for problem in problems)
    if text and not problems:
        files = render.name_server_files(Cluster(spec, lay_out(spec)))
        zone = files[f"zones/inside.{spec.domain}.zone"]
        assert text.lower().removesuffix(".") in zone
        assert all(re.fullmatch(r"[\w$@*. -]+", line, re.ASCII) for line in zone.splitlines())


@given(NAMES, TEXT)
def test_into_marks(name, user):
    facts = {"release": "okd-3.11", "hosts": "508"}
    mark = Mark(name, "0" * 16, facts=facts).made_by(user, "2027-01-01T00:00:00Z")
    fullest = mark.on("cluster", **mark.facts, image="0" * 36, state="created", subscribed="yes")
    assert len(str(fullest)) <= 255
    assert read_mark(str(fullest)) == fullest


@given(NAMES, NAMES)
def test_into_a_jobs_name_and_labels(name, other):
    first, second = (
        job(Spec(name=text), "0" * 16, "install", 1)["metadata"] for text in (name, other)
    )
    for text in (first["name"] + "-12345", *first["labels"].values()):
        assert re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", text)
    label = "app.kubernetes.io/instance"
    assert (first["labels"][label] == second["labels"][label]) <= (name.lower() == other.lower())


@given(TEXT.filter(bool))
def test_into_junit(text):
    report = Report(None, checks=[Check("api", False, text)])
    read = ElementTree.fromstring(junit("a", "verify", report, {})).find(".//failure").text
    assert read == text or not text.isprintable()


@pytest.mark.exhaustive
def test_through_the_playbooks_and_the_hosts_shells(sandbox):
    chance, osc = random.Random(7), sandbox.osc

    def awkward(without=""):
        return "".join(chance.choices([p for p in PIECES if not {*p} & {*without}], k=8))

    (osc.home / "file").write_text("{{ 7*7 }} $HOME")
    paths = [f"/opt/{number}{awkward('$:')}x/{awkward('$:')}x" for number in range(3)]
    config = {
        "users": {f"user{number}": awkward() for number in range(4)},
        "master_files": [f"file:{path}" for path in paths],
        "vars": {"osm_default_node_selector": "", "openshift_master_logout_url": awkward("{")},
    }
    (osc.home / "osc.yml").write_text(json.dumps(config, ensure_ascii=False))
    result = osc("provision", "--name=a", "--num-nodes=1", "-v=3.1", "--config=osc.yml", "--json")
    assert result.failed_checks == []  # so each user has logged in
    assert osc("credentials", "a", "--json").json["users"] == config["users"]
    assert osc.on_host("a", "master", shlex.join(["cat", *paths])) == "{{ 7*7 }} $HOME" * 3


def test_what_cannot_arrive_unchanged_is_refused_by_name(offline):
    (offline.home / "osc.yml").write_text("vars: {a: 'x{#y'}\nnode_files: ['osc.yml:/opt/$HOME']")
    error = offline("validate", "--config=osc.yml", "-v=3.11", status=2).stderr
    assert "vars (osc.yml, line 1): a: must not hold '{#'" in error
    assert "node_files (osc.yml, line 2): '/opt/$HOME' holds '$'" in error


def test_on_3_11_the_cluster_is_exempt_from_a_proxy_that_vars_names(offline):
    proxy = "{openshift_http_proxy: 'http://127.0.0.1:3128', openshift_no_proxy: mine.test}"
    (offline.home / "osc.yml").write_text(f"vars: {proxy}")
    hosts = ("-m=127.1.0.5", "-n=127.1.0.6", "-e=127.1.0.7,127.1.0.8", "--name-server=127.1.0.9")
    offline("render", "-v=3.11", "--config=osc.yml", *hosts, "--output=out")
    (line,) = re.findall(
        r"^openshift_no_proxy=(.*)", (offline.home / "out/inventory").read_text(), re.MULTILINE
    )
    wanted = {"mine.test", ".ose.example.com", "etcd2.ose.example.com", "127.1.0.7", "172.30.0.5"}
    assert wanted <= set(line.strip("'").split(","))
