"""`ansible-playbook` on openshift-ansible: it reads the inventory and reaches each host by SSH."""

import json
import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.installer_scripts import Scripts
from osc.sandbox.standins.inventory import Inventory
from osc.sandbox.standins.names import look_up
from osc.sandbox.standins.revisions import REVISIONS, Revision

_FACTS = "{'session_auth_secret': [u'a-rehearsal-session-secret']}"


class _HostsFailedError(Exception):
    pass


def ansible_playbook(call: Call) -> int:
    options = call.parse("-i|--inventory-file=")
    playbook = (options.words or [""])[0]
    commit = call.files.read(call.absolute(playbook))
    revision = next((r for r in REVISIONS.values() if r.commit == commit), None)
    if not revision:
        raise CommandError(f"ERROR: the playbook: {playbook} could not be found")
    _check_ansible(call, revision)
    inventory = Inventory.parse(
        call.files.read(call.absolute(options.inventory_file or "/etc/ansible/hosts"))
    )
    if not inventory.groups.get("masters"):
        call.say("PLAY [Configure master instances] ****\nskipping: no hosts matched")
        return 0
    try:
        _Install(call, inventory, revision).run(revision.playbooks[playbook])
    except _HostsFailedError:
        call.say("\nFATAL: all hosts have already failed -- aborting\n\nPLAY RECAP ****")
        return 2
    call.say("\nPLAY RECAP ****")
    return 0


def _check_ansible(call: Call, revision: Revision) -> None:
    have, version = catalog.installed(call.files), "1.9.4"
    if call.argv[0].startswith("/usr/"):
        version = have["ansible"].version
    elif not call.files.exists(f"{call.environment.get('PYTHONPATH')}/ansible/__init__.py"):
        raise CommandError("ImportError: No module named ansible")
    if not version.startswith(revision.ansible):
        raise CommandError(f"ERROR! These playbooks cannot be parsed by ansible-{version}.", 4)
    if missing := {"PyYAML", "python-jinja2"} - have.keys():
        raise CommandError(f"ImportError: {missing.pop()} is not installed")


class _Install:
    def __init__(self, call: Call, inventory: Inventory, revision: Revision) -> None:
        self._call, self._inventory, self._revision = call, inventory, revision
        self._scripts = Scripts(call.files, inventory, revision)
        self._is_ansible_2 = revision.ansible[0].startswith("2")

    def run(self, job: str) -> None:
        groups, scripts = self._inventory.groups, self._scripts
        masters, nodes = groups["masters"], groups.get("nodes", [])
        hosts = list(dict.fromkeys([*masters, *groups["etcd"], *groups.get("lb", ()), *nodes]))
        if job == "scale up":
            hosts = nodes = groups.get("new_nodes", [])
            if not nodes:
                raise CommandError("Detected no new_nodes in inventory.")
        self._task("Gather facts and validate host names", hosts, scripts.validate)
        if job != "deploy":
            self._task("os_firewall | Start and enable iptables service", hosts, scripts.firewall)
            self._task("docker | enable and start the docker service", nodes, scripts.docker)
        if job in ("install", "deploy"):
            self._task("haproxy | Enable and start haproxy", groups.get("lb", []), scripts.balancer)
            # The first makes the certificates that all of them use.
            for some in (masters[:1], masters[1:]):
                self._task("openshift_master | Create master config", some, scripts.master_files)
            self._task("openshift_master | Start and enable master", masters, scripts.start_master)
            self._task("openshift_examples | Import RHEL streams", masters[:1], scripts.examples)
        if job != "prerequisites":
            self._task("openshift_node | Install Node package", nodes, scripts.node_package)
            self._task("openshift_node | Create the Node config", nodes, scripts.node_files)
            self._task("openshift_node | Start and enable node", nodes, scripts.start_node)
            self._task(
                "openshift_manage_node | Label nodes",
                masters[:1],
                lambda _: "\n".join(map(scripts.manage, nodes)),
            )
        if job == "deploy":
            self._task("openshift_hosted | Create router and registry", masters[:1], scripts.hosted)

    def _task(self, title: str, hosts: Sequence[str], script: Callable[[str], str]) -> None:
        if not hosts:
            return
        heading = f"TASK [{title.replace('|', ':')}]" if self._is_ansible_2 else f"TASK: [{title}]"
        self._call.say(f"\n{heading} {'*' * 20}")
        with ThreadPoolExecutor(int(self._call.environment.get("ANSIBLE_FORKS", 5))) as pool:
            results = list(pool.map(lambda host: self._ssh(host, script(host)), hosts))
        for host, (status, output) in zip(hosts, results, strict=True):
            self._call.say(self._report(host, status, output.strip()))
        if any(status for status, _ in results):
            raise _HostsFailedError

    def _report(self, host: str, status: int, output: str) -> str:
        if not status:
            return (
                f"changed: [{host}] => (item={_FACTS})"  # as the real one shows what it loops over
            )
        if self._is_ansible_2:
            verdict = "UNREACHABLE" if status == 255 else "FAILED"
            return f"fatal: [{host}]: {verdict}! => {json.dumps({'changed': False, 'msg': output})}"
        if status == 255:
            return f"fatal: [{host}] => SSH Error: {output}"
        return f'failed: [{host}] => {{"failed": true}}\nmsg: {output}'

    def _ssh(self, host: str, script: str) -> tuple[int, str]:
        call, variables = self._call, self._inventory.variables(host)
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
        # As in Ansible, what a task is given is in no process's arguments.
        module = f"/root/.ansible-module-{host}"
        call.files.write(module, script, 0o600)
        command = ["sh", "-ec", 'eval "$(cat)"']
        if variables.get("ansible_become" if self._is_ansible_2 else "ansible_sudo") is True:
            # As in Ansible, a terminal is asked for unless pipelining is on.
            is_piped = call.environment.get("ANSIBLE_SSH_PIPELINING") == "True"
            options.append(f"RequestTTY={'no' if is_piped else 'force'}")
            command = ["sudo", "-n", "-H", *(command if is_piped else ["sh", "-ec", script])]
            module = module if is_piped else "/dev/null"  # a terminal would echo it
        elif variables.get("ansible_ssh_user", "root") != "root":
            return 1, "You need to be root to perform this command."
        ssh = shlex.join(["ssh", *(f"-o{o}" for o in options), address, shlex.join(command)])
        return call.machine.run(f"{ssh} <{shlex.quote(module)}")
