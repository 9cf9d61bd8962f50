"""`ansible-playbook` on openshift-ansible: it reads the inventory and reaches each host by SSH."""

import json
import posixpath
import shlex
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network
from typing import Any

import yaml

from osc.sandbox.standins import catalog, pki
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.inventory import Inventory
from osc.sandbox.standins.master import new
from osc.sandbox.standins.names import look_up

_SECRET = "a-rehearsal-session-secret"
_EXAMPLES = "/usr/share/openshift/examples"
# By deployment type: the packages' prefix, the configuration directory, and Ruby's versions.
_LAYOUTS = {
    "enterprise": ("openshift", "/etc/openshift", ["2.0"]),
    "openshift-enterprise": ("atomic-openshift", "/etc/origin", ["2.0", "2.2"]),
}


class _HostsFailedError(Exception):
    pass


def ansible_playbook(call: Call) -> int:
    options = call.parse("-i|--inventory-file=")
    _check_ansible(call)
    commit = call.files.read(call.absolute((options.words or [""])[0]))
    revision = next((r for r in catalog.REVISIONS.values() if r.commit == commit), None)
    if not revision:
        raise CommandError(f"ERROR: the playbook: {' '.join(options.words)} could not be found")
    inventory = Inventory.parse(
        call.files.read(call.absolute(options.inventory_file or "/etc/ansible/hosts"))
    )
    if not inventory.groups.get("masters"):
        call.say("PLAY [Configure master instances] ****\nskipping: no hosts matched")
        return 0
    try:
        _Install(call, inventory, revision).run()
    except _HostsFailedError:
        call.say("\nFATAL: all hosts have already failed -- aborting\n\nPLAY RECAP ****")
        return 2
    call.say("\nPLAY RECAP ****")
    return 0


def _check_ansible(call: Call) -> None:
    have = catalog.installed(call.files)
    if call.argv[0].startswith("/usr/"):
        if not have["ansible"].version.startswith("1.9."):
            raise CommandError(f"ERROR! These playbooks cannot be parsed by {have['ansible']}.", 4)
    elif not call.files.exists(f"{call.environment.get('PYTHONPATH')}/ansible/__init__.py"):
        raise CommandError("ImportError: No module named ansible")
    if missing := {"PyYAML", "python-jinja2"} - have.keys():
        raise CommandError(f"ImportError: {missing.pop()} is not installed")


class _Install:
    def __init__(self, call: Call, inventory: Inventory, revision: catalog.Revision) -> None:
        self._call, self._revision = call, revision
        self._master, self._nodes = (
            inventory.groups["masters"][0],
            inventory.groups.get("nodes", []),
        )
        self._variables = {host: inventory.variables(host) for host in [self._master, *self._nodes]}
        self._own = self._variables[self._master]
        self._port = self._own.get("openshift_master_api_port", 8443)
        self._url = f"https://{self._name(self._master)}:{self._port}"

    def run(self) -> None:
        master, nodes, everyone = [self._master], self._nodes, list(self._variables)
        self._task("Gather facts and validate host names", everyone, self._validate)
        prefix, config_dir, rubies = _LAYOUTS[self._own["deployment_type"]]
        self._task("os_firewall | Start and enable iptables service", everyone, _start("iptables"))
        self._task(
            "openshift_master | Install Master package", master, _install(f"{prefix}-master")
        )
        self._task(
            "openshift_master | Create master config",
            master,
            lambda _: self._master_files(prefix, config_dir),
        )
        self._task("openshift_master | Start and enable master", master, _start(f"{prefix}-master"))
        self._task("openshift_examples | Import RHEL streams", master, lambda _: _examples(rubies))
        self._task("openshift_node | Install Node package", nodes, _install(f"{prefix}-node"))
        self._task("docker | enable and start the docker service", nodes, _start("docker"))
        self._task(
            "openshift_node | Create the Node config",
            nodes,
            lambda h: self._node_files(h, prefix, config_dir),
        )
        self._task("openshift_node | Start and enable node", nodes, _start(f"{prefix}-node"))
        self._task(
            "openshift_manage_node | Label nodes",
            master,
            lambda _: "\n".join(map(self._manage, nodes)),
        )

    def _task(self, title: str, hosts: list[str], script: Callable[[str], str]) -> None:
        self._call.say(f"\nTASK: [{title}] {'*' * 20}")
        with ThreadPoolExecutor(int(self._call.environment.get("ANSIBLE_FORKS", 5))) as pool:
            results = list(pool.map(lambda host: self._ssh(host, script(host)), hosts))
        for host, (status, output) in zip(hosts, results, strict=True):
            if status == 255:
                self._call.say(f"fatal: [{host}] => SSH Error: {output.strip()}")
            elif status:
                self._call.say(f'failed: [{host}] => {{"failed": true}}\nmsg: {output.strip()}')
            else:
                # Like the real one, it shows the facts that it loops over.
                self._call.say(
                    f"changed: [{host}] => (item={{'session_auth_secret': [u'{_SECRET}']}})"
                )
        if any(status for status, _ in results):
            raise _HostsFailedError

    def _ssh(self, host: str, script: str) -> tuple[int, str]:
        call, variables = self._call, self._variables[host]
        if not (address := look_up(call.machine, call.surroundings, host)):
            return 255, f"ssh: Could not resolve hostname {host}: Name or service not known"
        port = variables.get("ansible_ssh_port", 22)
        options = [
            "BatchMode=yes",
            "StrictHostKeyChecking=yes",
            f"HostKeyAlias={host if port == 22 else f'[{host}]:{port}'}",
            f"IdentityFile={call.environment.get('ANSIBLE_PRIVATE_KEY_FILE', '/root/.ssh/id_rsa')}",
            f"Port={port}",
            f"User={variables.get('ansible_ssh_user', 'root')}",
            # As in Ansible, one connection serves all of a host's tasks.
            "ControlMaster=auto",
            "ControlPersist=5",
            "ControlPath=/run/ansible-%h",
        ]
        command = ["sh", "-ec", script]
        if variables.get("ansible_sudo") is True:
            # As in Ansible, a terminal is asked for unless pipelining is on.
            is_piped = call.environment.get("ANSIBLE_SSH_PIPELINING") == "True"
            options.append(f"RequestTTY={'no' if is_piped else 'force'}")
            command = ["sudo", "-n", "-H", *command]
        elif variables.get("ansible_ssh_user", "root") != "root":
            return 1, "You need to be root to perform this command."
        return call.machine.run(
            shlex.join(["ssh", *(f"-o{o}" for o in options), address, shlex.join(command)])
        )

    def _name(self, host: str) -> str:
        return str(self._variables[host].get("openshift_hostname", host))

    def _validate(self, host: str) -> str:
        variables = self._variables[host]
        if variables.get("deployment_type") not in self._revision.deployment_types:
            return "echo 'deployment_type is not a known type'; exit 1"
        if not isinstance(variables.get("openshift_master_identity_providers", []), list):
            return "echo 'with_items expects a list or a set'; exit 1"
        name, address = self._name(host), variables.get("openshift_ip")
        complaint = f"echo '{name} does not resolve to {address}'; exit 1"
        found = f"$(getent ahostsv4 {name} | cut -d ' ' -f 1)"
        return f"[ \"{found}\" = '{address}' ] || {{ {complaint}; }}"

    def _master_files(self, prefix: str, config_dir: str) -> str:
        directory, own = f"{config_dir}/master", self._own
        public_name = own.get("openshift_public_hostname", self._name(self._master))
        providers = [
            {
                "name": p["name"],
                "challenge": str(p["challenge"]).lower() == "true",
                "provider": {"file": p.get("filename")}
                | {
                    k: v
                    for k, v in p.items()
                    if k not in ("name", "login", "challenge", "filename")
                },
            }
            for p in own.get("openshift_master_identity_providers", [])
        ]
        config = {
            "masterPublicURL": f"https://{public_name}:{self._port}",
            "servingInfo": {"bindAddress": f"0.0.0.0:{self._port}"},
            "oauthConfig": {"identityProviders": providers},
            "projectConfig": {"defaultNodeSelector": own.get("osm_default_node_selector", "")},
            "routingConfig": {"subdomain": own.get("osm_default_subdomain", "")},
        }
        ca = pki.issue("openshift-signer")
        server = pki.issue(public_name, ca, [self._name(self._master), public_name])
        once = {
            f"{directory}/ca.serial.txt": "01\n",
            **{p["provider"]["file"]: "" for p in providers if p["provider"]["file"]},
        }
        for name, pair in {
            "ca": ca,
            "master.server": server,
            "admin": pki.issue("system:admin", ca),
        }.items():
            once |= {
                f"{directory}/{name}.crt": pair.certificate,
                f"{directory}/{name}.key": pair.key,
            }
        kubeconfig = json.dumps({"clusters": [{"cluster": {"server": self._url}}]})
        for name in ("admin", "openshift-router", "openshift-registry"):
            once[f"{directory}/{name}.kubeconfig"] = kubeconfig
        always = _unit_files(f"{prefix}-master", f"{directory}/master-config.yaml", config)
        script = _write(once | {"/root/.kube/config": kubeconfig}, keep=True) + _write(always)
        return (
            script + f"! systemctl is-active {prefix}-master || systemctl restart {prefix}-master"
        )

    def _node_files(self, host: str, prefix: str, config_dir: str) -> str:
        services = ip_network(self._own.get("openshift_master_portal_net", "172.30.0.0/16"))
        config = {
            "nodeName": self._name(host),
            "master": self._url,
            "dnsIP": self._revision.dns_ip.format(
                master=self._own.get("openshift_ip"), service=services[1]
            ),
            "networkConfig": {"mtu": self._variables[host].get("openshift_node_sdn_mtu", 1450)},
        }
        return _write(_unit_files(f"{prefix}-node", f"{config_dir}/node/node-config.yaml", config))

    def _manage(self, host: str) -> str:
        variables = self._variables[host]
        schedulable = str(variables.get("openshift_schedulable", host != self._master)).lower()
        labels = " ".join(
            f"{key}={value}" for key, value in variables.get("openshift_node_labels", {}).items()
        )
        name = self._name(host)
        label = f"oc label --overwrite node {name} {labels}"
        return f"oadm manage-node {name} --schedulable={schedulable}\n{label}"


def _install(package: str) -> Callable[[str], str]:
    return lambda _: f"rpm --query --quiet {package} || yum -y -q install {package}"


def _start(unit: str) -> Callable[[str], str]:
    return lambda _: f"systemctl enable {unit}; systemctl start {unit}"


def _unit_files(unit: str, path: str, config: Mapping[str, Any]) -> dict[str, str]:
    return {path: yaml.safe_dump(config), f"/etc/sysconfig/{unit}": f"CONFIG_FILE={path}\n"}


def _write(files: Mapping[str, str], *, keep: bool = False) -> str:
    directories = shlex.join({posixpath.dirname(path) for path in files})
    return f"mkdir -p {directories}\n" + "".join(
        (f"[ -e {shlex.quote(path)} ] || " if keep else "")
        + f"printf %s {shlex.quote(text)} >{shlex.quote(path)}\n"
        for path, text in files.items()
    )


def _examples(rubies: list[str]) -> str:
    ruby = new(
        "ImageStream",
        "ruby",
        spec={
            "dockerImageRepository": "registry.access.redhat.com/openshift3/ruby-rhel7",
            "tags": [{"name": tag} for tag in ["latest", *rubies]],
        },
    )
    streams = f"{_EXAMPLES}/image-streams/image-streams-rhel7.json"
    files = {
        streams: json.dumps({"kind": "ImageStreamList", "items": [ruby]}),
        f"{_EXAMPLES}/db-templates/mysql.json": json.dumps(new("Template", "mysql-ephemeral")),
        f"{_EXAMPLES}/quickstart-templates/cakephp.json": json.dumps(
            new("Template", "cakephp-example")
        ),
    }
    return (
        _write(files)
        + f"oc get -n openshift imagestream ruby || oc create -n openshift -f {streams}"
    )
