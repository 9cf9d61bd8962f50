"""What the installer's stand-in does on a host, as a shell script for each of its tasks."""

import json
import posixpath
import shlex
from collections.abc import Mapping
from ipaddress import ip_network
from typing import Any

import yaml

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins import image_streams, pki
from osc.sandbox.standins.cluster_objects import new
from osc.sandbox.standins.inventory import Inventory
from osc.sandbox.standins.revisions import Revision

_EXAMPLES = "/usr/share/openshift/examples"
_HTPASSWD = "HTPasswdPasswordIdentityProvider"
_ROLE = "node-role.kubernetes.io"
# By deployment type: the packages' prefix, and the configuration directory.
_LAYOUTS = {
    "enterprise": ("openshift", "/etc/openshift"),
    "openshift-enterprise": ("atomic-openshift", "/etc/origin"),
    "origin": ("origin", "/etc/origin"),
}


class Scripts:
    def __init__(self, first_master: Filesystem, inventory: Inventory, revision: Revision) -> None:
        self._files, self._inventory, self._revision = first_master, inventory, revision
        self._masters = inventory.groups["masters"]
        self._own = inventory.variables(self._masters[0])
        self._type = self._own.get(revision.type_variable, "")
        self._prefix, self._config_dir = _LAYOUTS.get(self._type, ("", ""))
        self._port = self._own.get("openshift_master_api_port", 8443)
        self._api_name = self._own.get("openshift_master_cluster_hostname", self._masters[0])
        self._is_ha = len(self._masters) > 1

    def validate(self, host: str) -> str:
        variables, revision = self._inventory.variables(host), self._revision
        providers = variables.get("openshift_master_identity_providers", [])
        removed = variables.keys() & revision.removed_variables
        is_node = any(host in self._inventory.groups.get(g, ()) for g in ("nodes", "new_nodes"))
        needs_method = self._is_ha and not revision.has_static_pods
        faults = {
            f"{revision.type_variable} is not a known type": self._type
            not in revision.deployment_types,
            "with_items expects a list or a set": not isinstance(providers, list),
            f"Found removed variables: {', '.join(removed)}": removed,
            "openshift_master_cluster_method must be set": needs_method
            and not (
                revision.has_native_ha
                and variables.get("openshift_master_cluster_method") == "native"
            ),
            "openshift_node_group_name must be defined": revision.has_static_pods
            and is_node
            and "openshift_node_group_name" not in variables,
            "oreg_auth_user and oreg_auth_password must be provided": "registry.redhat.io"
            in variables.get("oreg_url", "")
            and "oreg_auth_password" not in variables,
        }
        script = "".join(_fail(fault) + "\n" for fault, found in faults.items() if found)
        if revision.runs_dnsmasq and is_node:
            script += (
                f"systemctl is-active NetworkManager || {_fail('NetworkManager must be enabled')}\n"
            )
        name = variables.get("openshift_hostname", "$(uname -n)")
        found = f"$(getent ahostsv4 {name} | cut -d ' ' -f 1)"
        return script + (
            f'[ "{found}" ] && ip -o -4 address show | grep -qF " {found}/" || '
            + _fail(f"{host} does not resolve to its own address")
        )

    def firewall(self, _: str) -> str:
        return _start("iptables")

    def docker(self, _: str) -> str:
        return _start("docker")

    def balancer(self, _: str) -> str:
        config = {"port": self._port, "backends": self._masters}
        return (
            _install("haproxy")
            + _write(_unit_files("haproxy", "/etc/haproxy/haproxy.cfg", config))
            + _start("haproxy")
        )

    def master_files(self, host: str) -> str:
        directory, own = f"{self._config_dir}/master", self._own
        public_name = self._inventory.variables(host).get("openshift_public_hostname", host)
        api_public_name = own.get("openshift_master_cluster_public_hostname", public_name)
        providers = list(map(self._provider, own.get("openshift_master_identity_providers", [])))
        selector = f"{_ROLE}/compute=true" if self._revision.has_static_pods else ""
        config = {
            "masterPublicURL": f"https://{api_public_name}:{self._port}",
            "servingInfo": {"bindAddress": f"0.0.0.0:{self._port}"},
            "etcdClientInfo": {"hosts": self._inventory.groups["etcd"]},
            "oauthConfig": {"identityProviders": providers},
            "projectConfig": {
                "defaultNodeSelector": own.get("osm_default_node_selector", selector)
            },
            "networkConfig": {
                "clusterNetworkCIDR": own.get("osm_cluster_network_cidr", "10.1.0.0/16"),
                "serviceNetworkCIDR": own.get("openshift_master_portal_net", "172.30.0.0/16"),
            },
            "routingConfig": {"subdomain": own.get("osm_default_subdomain", "")},
        }
        made = pki.Pair(*(self._files.read(f"{directory}/ca.{part}") for part in ("crt", "key")))
        ca = made if made.key else pki.issue("openshift-signer")
        server = pki.issue(public_name, ca, [host, public_name, self._api_name, api_public_name])
        kubeconfig = json.dumps({"clusters": [{"cluster": {"server": self._url}}]})
        once = {f"{directory}/ca.serial.txt": "01\n", "/root/.kube/config": kubeconfig}
        for name, pair in {
            "ca": ca,
            "master.server": server,
            "admin": pki.issue("system:admin", ca),
        }.items():
            once |= {
                f"{directory}/{name}.crt": pair.certificate,
                f"{directory}/{name}.key": pair.key,
            }
        for name in ("admin", "openshift-router", "openshift-registry"):
            once[f"{directory}/{name}.kubeconfig"] = kubeconfig
        always = _unit_files(self._master_unit, f"{directory}/master-config.yaml", config)
        users = (
            own.get("openshift_master_htpasswd_users", {})
            if self._revision.rewrites_htpasswd
            else {}
        )
        for file in filter(None, (provider["provider"]["file"] for provider in providers)):
            text = "".join(f"{user}:{digest}\n" for user, digest in users.items())
            (always if self._revision.rewrites_htpasswd else once)[file] = text
        return _install(f"{self._prefix}-master") + _write(once, keep=True) + _write(always)

    def start_master(self, _: str) -> str:
        return f"systemctl enable {self._master_unit}; systemctl restart {self._master_unit}"

    def examples(self, _: str) -> str:
        moves = self._own.get("openshift_examples_modify_imagestreams") is True
        mirror = self._own["oreg_url"].partition("/")[0] if moves else ""
        name, text = image_streams.example_file(self._revision, self._type, mirror)
        streams = f"{_EXAMPLES}/image-streams/{name}"
        files = {
            streams: text,
            f"{_EXAMPLES}/db-templates/mysql.json": json.dumps(new("Template", "mysql-ephemeral")),
            f"{_EXAMPLES}/quickstart-templates/cakephp.json": json.dumps(
                new("Template", "cakephp-example")
            ),
        }
        return (
            _write(files)
            + f"oc get -n openshift imagestream ruby || oc create -n openshift -f {streams}"
        )

    def node_package(self, _: str) -> str:
        dnsmasq = _install("dnsmasq") + _start("dnsmasq") if self._revision.runs_dnsmasq else ""
        return _install(f"{self._prefix}-node") + dnsmasq

    def node_files(self, host: str) -> str:
        variables = self._inventory.variables(host)
        services = ip_network(self._own.get("openshift_master_portal_net", "172.30.0.0/16"))
        config = {
            "nodeName": variables.get("openshift_hostname", host),
            "master": self._url,
            "dnsIP": self._revision.dns_ip.format(
                master=self._own.get("openshift_ip"), service=services[1]
            ),
            "networkConfig": {"mtu": variables.get("openshift_node_sdn_mtu", 1450)},
        }
        path = f"{self._config_dir}/node/node-config.yaml"
        return _write(_unit_files(f"{self._prefix}-node", path, config))

    def start_node(self, _: str) -> str:
        return _start(f"{self._prefix}-node")

    def manage(self, host: str) -> str:
        variables = self._inventory.variables(host)
        labels = variables.get("openshift_node_labels", {})
        is_schedulable = variables.get("openshift_schedulable", host not in self._masters)
        if self._revision.has_static_pods:
            roles = variables["openshift_node_group_name"].removeprefix("node-config-").split("-")
            labels, is_schedulable = {f"{_ROLE}/{role}": "true" for role in roles}, True
        pairs = " ".join(f"{key}={value}" for key, value in labels.items())
        return (
            f"oc adm manage-node {host} --schedulable={str(is_schedulable).lower()}\n"
            f"oc label --overwrite node {host} {pairs}"
        )

    def hosted(self, _: str) -> str:
        own = self._own
        edits = [edit["value"] for edit in own.get("openshift_hosted_router_edits", ())]
        port = next((e["value"] for e in edits if e["name"] == "ROUTER_SERVICE_HTTP_PORT"), 80)
        is_on_host = own.get("openshift_hosted_registry_storage_kind") == "hostpath"
        accounts = [new("ServiceAccount", name) for name in ("router", "registry")]
        users = [f"system:serviceaccount:default:{a['metadata']['name']}" for a in accounts]
        project = new("Namespace", "default")
        project["metadata"]["annotations"] = {"openshift.io/node-selector": ""}
        replaced = [new("SecurityContextConstraints", "privileged", users=users), project]
        common = [
            f"--selector={_ROLE}/infra=true",
            f"--images={own['oreg_url']}",
            "--credentials=/root/.kube/config",
        ]
        router = [
            "router",
            "router",
            "--service-account=router",
            "--host-network=false",
            f"--ports=80:{port}",
        ]
        registry = ["registry", "--service-account=registry", "--tls-certificate=registry.crt"]
        if is_on_host:
            registry.append(
                f"--mount-host={own['openshift_hosted_registry_storage_hostpath_path']}"
            )
        return "\n".join(
            [
                f"echo {shlex.quote(json.dumps({'items': accounts}))} | oc create -f - || :",
                f"echo {shlex.quote(json.dumps({'items': replaced}))} | oc replace -f -",
                *(shlex.join(["oc", "adm", *words, *common]) for words in (router, registry)),
            ]
        )

    @property
    def _url(self) -> str:
        return f"https://{self._api_name}:{self._port}"

    @property
    def _master_unit(self) -> str:
        """A static pod is a unit here too, though under a name that no release has."""
        if self._revision.has_static_pods:
            return "pod-master-api"
        return f"{self._prefix}-master" + "-api" * self._is_ha

    def _provider(self, given: Mapping[str, Any]) -> dict[str, Any]:
        is_fixed = self._revision.has_static_pods and given["kind"] == _HTPASSWD
        rest = {
            k: v for k, v in given.items() if k not in ("name", "login", "challenge", "filename")
        }
        return {
            "name": given["name"],
            "challenge": str(given["challenge"]).lower() == "true",
            "provider": {
                "file": "/etc/origin/master/htpasswd" if is_fixed else given.get("filename"),
                **rest,
            },
        }


def _fail(message: str) -> str:
    return f"{{ echo {shlex.quote(message)}; exit 1; }}"


def _install(package: str) -> str:
    return f"rpm --query --quiet {package} || yum -y -q install {package}\n"


def _start(unit: str) -> str:
    return f"systemctl enable {unit}; systemctl start {unit}\n"


def _unit_files(unit: str, path: str, config: Mapping[str, Any]) -> dict[str, str]:
    return {path: yaml.safe_dump(config), f"/etc/sysconfig/{unit}": f"CONFIG_FILE={path}\n"}


def _write(files: Mapping[str, str], *, keep: bool = False) -> str:
    directories = shlex.join({posixpath.dirname(path) for path in files})
    return f"mkdir -p {directories}\n" + "".join(
        (f"[ -e {shlex.quote(path)} ] || " if keep else "")
        + f"printf %s {shlex.quote(text)} >{shlex.quote(path)}\n"
        for path, text in files.items()
    )
