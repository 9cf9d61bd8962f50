"""Settings as people type and save them. None of this needs a cloud."""

import json

import pytest

HOSTS = ("--master=127.0.0.5", "--nodes=127.0.0.5,127.0.0.6")
CLEAN = "ose_version: 3.1\ndomain: corp.test\nusers:\n  kim: 007\nvars:\n  osm_use_cockpit: false\n"


def rendered(osc, *flags, **env):
    osc("render", *HOSTS, "--output=out", *flags, **env)
    lines = (osc.home / "out/inventory").read_text().splitlines()
    return [line for line in lines if "htpasswd_users" not in line]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        (
            "--ose-version=3.10",
            "ose_version (--ose-version): '3.10' is not a known release; those are 3.0, 3.1",
        ),
        ("--num-nodes=0", "num_nodes (--num-nodes): should be greater than or equal to 1"),
        ("--num-nodes=501", "less than or equal to 500"),
        ("--num-nodes=two", "num_nodes (--num-nodes): should be a valid integer."),
        ("--num-nodes=300", "pod_network: 10.1.0.0/16 has room for 256 hosts' pods"),
        ("--name=../x", "name (--name): '../x' is not a name"),
        ("--domain=a_b.test", "domain (--domain): 'a_b.test' is not a DNS name"),
        (f"--domain={'x' * 56}", "longer than 63"),
        ("--pod-network=172.30.0.0/15", "overlaps service_network 172.30.0.0/16"),
        (
            "--allow-from=10.0.0.1/8",
            "allow_from (--allow-from): '10.0.0.1/8' is not an IPv4 network",
        ),
        ("--dns-forwarders=dns.test", "dns_forwarders (--dns-forwarders)"),
        ("--repos=mirror.test/ose", "is not an http, https, ftp or file URL"),
        ("--repos=https://me:hunter2@mirror.test", "must not hold a password"),
        ("--users=joe:hunter2", "--users takes only names"),
        ("--users=joe,joe", "'joe' is listed twice"),
        ("--users=a/b", "is not a user name"),
        ("--api-port=22", "port 22 is taken by ssh_port"),
        ("--timeout=soon", "--timeout: 'soon' is not a length of time"),
        ("--vars-from=missing.yml", "missing.yml: No such file"),
        ("--config=missing.yml", "missing.yml: No such file"),
        ("--rhsm-password=hunter2", "No such option"),
    ],
)
def test_a_bad_flag_is_named_before_the_cloud_is_asked(offline, flag, message):
    result = offline("provision", flag, "--json", status=2)
    assert message in result.json["error"]["message"]
    assert result.json["schema"] == 1
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "\nnum_node: 3\n",
            "num_node (osc.yml, line 2): there is no such setting; did you mean num_nodes?",
        ),
        ("flavor: a\nFlavor: b\n", "osc.yml, line 2: flavor is given twice"),
        ("users:\n  joe: a\n  joe: b\n", "osc.yml, line 3: joe is given twice"),
        ("users: {joe: 'hunter2:x'}", "joe: the password holds ':'"),
        (f"users: {{joe: {'é' * 37}}}", "longer than 72 bytes"),
        ("rhsm_password: hunter2: x", "line 1: not valid YAML"),
        ("rhsm_password: !hunter2", "line 1: put a value that starts with '!' in quotes"),
        ("rhsm_password: *hunter2", "line 1: not valid YAML"),
        ("rhsm_activation_key: hunter2", "needs rhsm_org"),
        ("vars: {a: ['{{ b }}']}", "vars (osc.yml, line 1): a: must not hold '{{'"),
        (
            "vars: {deployment_type: origin}",
            "deployment_type: osc sets this itself; use the setting ose_version",
        ),
        ("- a list", "must hold lines of the form"),
        ("#" * 1_000_001, "larger than the limit"),
        ("vars: {a: &a [*a]}", "nested more than 30 deep"),
        (
            "vars:\n  a0: &a0 [x, x]\n"
            + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
            "more than 50,000 values",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_named_with_its_line_and_no_secret(offline, text, message):
    (offline.home / "osc.yml").write_text(text)
    result = offline("provision", "--config=osc.yml", "--debug", status=2)
    assert message in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize("users", ["joe:hunter2,x", "joe:x hunter2!", "joe:a,alice:hunter2"])
def test_passwords_on_one_line_are_refused_where_their_end_is_unclear(offline, users):
    result = offline("provision", status=2, OSC_USERS=users)
    assert "users (OSC_USERS): on one line" in result.stderr
    assert "hunter2" not in result.output


def test_every_bad_setting_is_reported_at_once(offline):
    error = offline(
        "provision", "--domain=-", "--volume-size=1", status=2, OSC_FLOATING_IPS="perhaps"
    ).stderr
    assert "3 problems" in error
    assert "floating_ips (OSC_FLOATING_IPS)" in error


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        ("---\n# Ours\n\n" + CLEAN.replace("\n", "  # why\n\n")).encode(),
        CLEAN.replace("3.1", '"v3.1.1"').replace("corp.test", "Corp.Test.").encode(),
        CLEAN.replace("ose_version", "OSE-Version").replace("false", "FALSE").encode(),
        (CLEAN + "key:\nflavor: ''\n").encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(offline, saved):
    (offline.home / "clean.yml").write_text(CLEAN)
    (offline.home / "saved.yml").write_bytes(saved)
    assert rendered(offline, "--config=saved.yml") == rendered(offline, "--config=clean.yml")


def test_a_flag_beats_the_environment_which_beats_the_file(offline):
    (offline.home / "osc.yml").write_text("apps_subdomain: file")
    line = "osm_default_subdomain={}.ose.example.com".format
    assert line("file") in rendered(offline, "--config=osc.yml", OSC_APPS_SUBDOMAIN="")
    assert line("env") in rendered(offline, "--config=osc.yml", OSC_APPS_SUBDOMAIN="env")
    flag = "--apps-subdomain=flag"
    assert line("flag") in rendered(offline, "--config=osc.yml", flag, OSC_APPS_SUBDOMAIN="env")


def test_vars_from_is_relative_to_its_file_and_vars_wins(offline):
    site = offline.home / "site"
    site.mkdir()
    (site / "osc.yml").write_text("vars_from: [more vars.yml]\nvars: {a: 1}")
    (site / "more vars.yml").write_text(
        "a: 2\nb: 1.10\nc: no\nd: '7'\ne: 010\nopenshift_node_sdn_mtu: 1300"
    )
    lines = rendered(offline, "--config=site/osc.yml")
    assert {"a=1", "b='1.10'", "c=no", "d='7'", "e='010'"} <= set(lines)
    assert [line for line in lines if "mtu" in line] == ["openshift_node_sdn_mtu=1300"]


def test_missing_cloud_credentials_say_where_they_come_from(offline):
    error = offline("list", "--json", status=2).json["error"]
    assert "OS_CLOUD" in error["remedy"]
    assert "nowhere" in offline("list", "--os-cloud=nowhere", status=2).stderr


def test_help_loads_none_of_the_slow_libraries(offline):
    imported = offline("--help", PYTHONPROFILEIMPORTTIME=1).stderr
    assert " click" in imported
    assert not [
        name
        for name in ("pydantic", "openstack", "ansible", "rich", "yaml")
        if f" {name}" in imported
    ]


def test_generated_passwords_are_handed_over_and_given_ones_are_not_written(offline):
    (offline.home / "osc.yml").write_text("users:\n  joe: given-secret\n  alice:\n")
    offline("render", *HOSTS, "--output=out", "--config=osc.yml")
    assert list(json.loads((offline.home / "out/passwords.json").read_text())) == ["alice"]
    files = [path for path in (offline.home / "out").rglob("*") if path.is_file()]
    assert not [
        path for path in files if "given-secret" in path.read_text() or path.stat().st_mode & 0o077
    ]
