"""The settings. A field's flag, environment variable, file key and help all come from here."""

from dataclasses import dataclass
from ipaddress import IPv4Network
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from osc.model import values
from osc.model.redaction import masked, secrets_in
from osc.model.releases import ENTERPRISE, RELEASES, VERSIONS, Release, release_name

MOST_NODES = 500
HTPASSWD = "HTPasswdPasswordIdentityProvider"
_REGISTRY_ADDRESS = 5  # the API has the first of the service network


@dataclass(frozen=True)
class Setting:
    """How a field is offered to users, and how it is kept."""

    topic: str
    metavar: str
    help: str
    short_flag: str = ""
    has_flag: bool = True
    fixed: bool = False  # cannot change once the cluster exists
    stored: bool = True
    repeats: bool = False  # its flag may be given more than once
    holds_paths: bool = False  # in a file, they are relative to that file

    def describe(self, default: Any) -> str:
        """The help, with the default where that is short and the help does not tell it."""
        shown = ",".join(default) if isinstance(default, dict) else str(default)
        if default and "Default" not in self.help and len(shown) < 30 and default is not True:
            return f"{self.help} Default: {shown}."
        return self.help


class Spec(BaseModel):
    """A cluster's complete and valid settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: Annotated[
        values.ClusterName,
        Setting(
            "cluster", "ID", "The Environment ID. Default: the prefix and 8 random characters."
        ),
    ] = ""
    name_prefix: Annotated[
        values.NamePrefix, Setting("cluster", "TEXT", "The start of a generated ID.", stored=False)
    ] = "testenv"
    ose_version: Annotated[
        values.ReleaseVersion,
        Setting("cluster", "X.Y", f"The release: {', '.join(VERSIONS)}.", "-v", fixed=True),
    ] = "3.0"
    distribution: Annotated[
        values.Distribution,
        Setting("cluster", "KIND", "enterprise; or okd, which needs no subscription.", fixed=True),
    ] = ENTERPRISE
    num_nodes: Annotated[
        int,
        Field(ge=1, le=MOST_NODES),
        Setting("cluster", "N", "Nodes besides the masters."),
    ] = 2
    num_masters: Annotated[
        values.MasterCount, Setting("cluster", "N", "1; or 3, with a load balancer.", fixed=True)
    ] = 1
    num_etcd: Annotated[
        int,
        Field(ge=1, le=7),
        Setting("cluster", "N", "etcd members. Default: just those on the masters.", fixed=True),
    ] = 0

    ttl: Annotated[
        values.Lifetime,
        Setting(
            "expiry", "TIME", "Let `osc reap` delete it after this long; or never.", stored=False
        ),
    ] = None

    master: Annotated[
        values.Masters | None,
        Setting(
            "hosts", "HOST", "An address, a name or 'PRIVATE|PUBLIC'; or three.", "-m", fixed=True
        ),
    ] = None
    nodes: Annotated[
        values.HostPairs,
        Field(max_length=MOST_NODES + 1),
        Setting(
            "hosts", "HOSTS", "The nodes. List the master too, to run pods on it.", "-n", fixed=True
        ),
    ] = ()
    etcd: Annotated[
        values.HostPairs,
        Setting("hosts", "HOSTS", "etcd members besides the master.", "-e", fixed=True),
    ] = ()
    load_balancer: Annotated[
        values.HostPair | None, Setting("hosts", "HOST", "For three masters.", fixed=True)
    ] = None
    name_server: Annotated[
        values.HostPair | None,
        Setting("hosts", "HOST", "A host for BIND alone, as 3.2 and later need.", fixed=True),
    ] = None
    docker_disk: Annotated[
        values.Device | None,
        Setting("hosts", "DEVICE", "The disk for Docker. Default: the one blank disk.", fixed=True),
    ] = None
    ssh_user: Annotated[
        values.LoginName | None,
        Setting("hosts", "NAME", "root, or a user with sudo. Default: as ssh would.", fixed=True),
    ] = None
    ssh_port: Annotated[values.Port, Setting("ssh", "PORT", "Where sshd listens.", fixed=True)] = 22
    ssh_key: Annotated[
        values.FilePath | None,
        Setting(
            "ssh_access", "FILE", "Your key for your own hosts and the jump host.", holds_paths=True
        ),
    ] = None
    ssh_jump: Annotated[
        values.Jump | None,
        Setting("ssh_access", "HOST", "Connect through this [USER@]HOST[:PORT]."),
    ] = None

    key: Annotated[
        values.Line | None,
        Setting("cloud", "NAME", "A key pair of yours that may log in too.", "-k", fixed=True),
    ] = None
    image: Annotated[
        values.Line | None,
        Setting(
            "cloud", "NAME", "Image name or ID. Default: the release's base image.", fixed=True
        ),
    ] = None
    flavor: Annotated[values.Line, Setting("cloud", "NAME", "Flavor name or ID.", fixed=True)] = (
        "m1.medium"
    )
    volume_size: Annotated[
        int, Field(ge=3), Setting("cloud", "GB", "Docker storage on each host.", fixed=True)
    ] = 10
    registry_volume_size: Annotated[
        int,
        Field(ge=0),
        Setting("cloud", "GB", "The registry's own volume; 0 for none.", fixed=True),
    ] = 10
    boot_volume_size: Annotated[
        int, Field(ge=0), Setting("cloud", "GB", "Above 0, boot from a volume.", fixed=True)
    ] = 0
    network: Annotated[
        values.Line | None,
        Setting("cloud", "NAME", "The hosts' network. Default: the only one.", fixed=True),
    ] = None
    external_network: Annotated[
        values.Line | None,
        Setting(
            "cloud", "NAME", "Where floating IPs come from. Default: the only one.", fixed=True
        ),
    ] = None
    floating_ips: Annotated[
        bool, Setting("cloud", "", "Give each host a floating IP.", fixed=True)
    ] = True
    availability_zone: Annotated[
        values.Line | None,
        Setting("cloud", "ZONE", "Where servers boot. Default: the cloud's choice.", fixed=True),
    ] = None
    allow_from: Annotated[
        values.Networks,
        Setting("cloud", "CIDRS", "Who may connect. Default: anyone, unless addresses are global."),
    ] = ()
    security_groups: Annotated[
        values.Lines,
        Setting(
            "cloud", "NAMES", "Existing groups to use instead of the cluster's own.", fixed=True
        ),
    ] = ()
    node_security_groups: Annotated[
        values.Lines,
        Setting(
            "cloud", "NAMES", "Other existing groups for the nodes. Default: the same.", fixed=True
        ),
    ] = ()

    users: Annotated[
        values.Users, Setting("openshift", "NAMES", "Who can log in. Passwords are generated.")
    ] = {"joe": None, "alice": None}
    identity_providers: Annotated[
        tuple[values.Provider, ...],
        Setting(
            "openshift", "", "The master's identity providers. Default: htpasswd.", has_flag=False
        ),
    ] = ()
    dns: Annotated[
        Literal["bind", "external"],
        BeforeValidator(lambda text: str(text).lower()),
        Setting("openshift", "KIND", "bind, set up by osc; or external, your own.", fixed=True),
    ] = "bind"
    domain: Annotated[
        values.DnsName, Setting("openshift", "ZONE", "The hosts' DNS zone.", fixed=True)
    ] = "ose.example.com"
    apps_subdomain: Annotated[
        values.DnsName,
        Setting("openshift", "LABEL", "Routes are *.LABEL in that zone.", fixed=True),
    ] = "apps"
    dns_forwarders: Annotated[
        values.Addresses,
        Setting("openshift", "IPS", "Resolvers for outside names. Default: the hosts' own."),
    ] = ()
    pod_network: Annotated[
        values.Network, Setting("openshift", "CIDR", "Addresses for pods.", fixed=True)
    ] = IPv4Network("10.1.0.0/16")
    service_network: Annotated[
        values.Network, Setting("openshift", "CIDR", "Addresses for services.", fixed=True)
    ] = IPv4Network("172.30.0.0/16")
    api_port: Annotated[
        values.Port, Setting("openshift", "PORT", "The API and the console.", fixed=True)
    ] = 8443
    router_port: Annotated[
        values.Port, Setting("openshift", "PORT", "The router's plain HTTP.", fixed=True)
    ] = 80
    vars: Annotated[
        values.Variables, Setting("openshift", "", "More installer variables.", has_flag=False)
    ] = {}
    vars_from: Annotated[
        values.Paths,
        Setting("openshift", "FILES", "YAML files of more installer variables.", holds_paths=True),
    ] = ()

    http_proxy: Annotated[
        values.Url | None, Setting("site", "URL", "The proxy for all that the hosts download.")
    ] = None
    no_proxy: Annotated[
        values.Exemptions,
        Setting("site", "NAMES", "What is reached directly, besides the cluster."),
    ] = ()
    ca_files: Annotated[
        values.Paths, Setting("site", "FILES", "More CAs for the hosts to trust.", holds_paths=True)
    ] = ()
    master_files: Annotated[
        values.Copies,
        Setting("files", "PAIRS", "SOURCE:DESTINATION for the master.", holds_paths=True),
    ] = ()
    node_files: Annotated[
        values.Copies,
        Setting("files", "PAIRS", "The same for each host that takes pods.", holds_paths=True),
    ] = ()
    etcd_files: Annotated[
        values.Copies, Setting("files", "PAIRS", "The same for each etcd member.", holds_paths=True)
    ] = ()

    repos: Annotated[
        values.Urls, Setting("sources", "URLS", "Yum repos. {ose_version} stands for the release.")
    ] = ()
    repo_keys: Annotated[
        values.Urls, Setting("sources", "URLS", "Keys that sign those repos, besides the system's.")
    ] = ()
    rhsm_username: Annotated[
        values.Line | None, Setting("sources", "NAME", "Subscribe as this user.")
    ] = None
    rhsm_password: Annotated[
        values.Secret | None,
        Setting("sources", "", "That user's password.", has_flag=False, stored=False),
    ] = None
    rhsm_org: Annotated[
        values.Line | None, Setting("sources", "ID", "The subscription's organisation.")
    ] = None
    rhsm_activation_key: Annotated[
        values.Secret | None,
        Setting(
            "sources", "", "Subscribe with this key of rhsm_org.", has_flag=False, stored=False
        ),
    ] = None
    rhsm_pool: Annotated[
        values.Line | None,
        Setting("sources", "ID", "OpenShift's pool, without Simple Content Access."),
    ] = None
    registry: Annotated[
        values.Registry,
        Setting(
            "sources",
            "HOST",
            "Where the platform's images are. Default: the release's.",
            fixed=True,
        ),
    ] = ""
    registry_username: Annotated[
        values.Login | None, Setting("sources", "NAME", "Log in there as this user, on 3.11.")
    ] = None
    registry_password: Annotated[
        values.Secret | None,
        Setting("sources", "", "That user's password or token.", has_flag=False, stored=False),
    ] = None
    installer_url: Annotated[
        values.Url, Setting("sources", "URL", "The git repository of an installer that has no RPM.")
    ] = "https://github.com/openshift/openshift-ansible.git"
    ansible_url: Annotated[
        values.Archive, Setting("sources", "URL", "The Ansible for it, as URL#sha256=CHECKSUM.")
    ] = (
        "https://releases.ansible.com/ansible/ansible-1.9.4.tar.gz"
        "#sha256=972c2face49f1577bd0ff7989440bfe2820e66fb10d7579915cc536bccfa6fe3"
    )
    installer_archive: Annotated[
        values.FilePath | None,
        Setting("sources", "FILE", "A .tar.gz of the installer, to use instead.", holds_paths=True),
    ] = None
    ansible_archive: Annotated[
        values.FilePath | None,
        Setting("sources", "FILE", "A .tar.gz of its Ansible, to use instead.", holds_paths=True),
    ] = None

    source_image: Annotated[
        values.Line | None,
        Setting(
            "image_build",
            "NAME",
            "The stock RHEL or CentOS 7 image. Default: the one that fits.",
            stored=False,
        ),
    ] = None

    executor: Annotated[
        Literal["local", "kubernetes"],
        BeforeValidator(lambda text: str(text).lower()),
        Setting("executor", "KIND", "local, or kubernetes for a Job per playbook.", stored=False),
    ] = "local"
    executor_image: Annotated[
        values.Line | None,
        Setting(
            "executor", "IMAGE", "The Jobs' image, built from osc's Containerfile.", stored=False
        ),
    ] = None
    executor_namespace: Annotated[
        values.DnsName | None,
        Setting("executor", "NAME", "Where Jobs go. Default: the current one.", stored=False),
    ] = None
    executor_timeout: Annotated[
        values.Seconds,
        Setting(
            "executor",
            "TIME",
            "How long a pod may be kept from starting. Default: 30s.",
            stored=False,
        ),
    ] = Field(default_factory=lambda: 30)
    network_attachment: Annotated[
        values.Attachments,
        Setting(
            "executor",
            "NAME",
            "A Multus network for the pods. Repeatable.",
            stored=False,
            repeats=True,
        ),
    ] = ()

    boot_timeout: Annotated[
        values.Seconds,
        Setting("waits", "TIME", "How long a server may take to boot. Default: 10m.", stored=False),
    ] = Field(default_factory=lambda: 600)
    verify_timeout: Annotated[
        values.Seconds | None,
        Setting(
            "checks",
            "TIME",
            "How long a check may take to pass. Default: 10m on a new install, else 1m.",
            stored=False,
        ),
    ] = None
    s2i_repo: Annotated[values.Url, Setting("s2i", "URL", "The application that --s2i builds.")] = (
        "https://github.com/sclorg/ruby-ex.git"
    )
    s2i_ref: Annotated[
        values.Line | None,
        Setting("s2i", "REF", "Its branch, tag or commit. Default: one that suits the builder."),
    ] = None
    s2i_builder: Annotated[
        values.Line | None, Setting("s2i", "NAME:TAG", "Its builder. Default: the release's Ruby.")
    ] = None

    @property
    def release(self) -> Release:
        """Where the distribution has no such version, which a rule reports, the enterprise one."""
        name = release_name(self.ose_version, self.distribution)
        return RELEASES.get(name) or RELEASES[self.ose_version]

    @property
    def masters(self) -> list[str]:
        """Of the user's own."""
        return self.master.split(",") if self.master else []

    @property
    def uses_own_ansible(self) -> bool:
        """Whether the installer runs on `ansible_archive` or `ansible_url`, not on a package."""
        release = self.release
        has_one = self.ansible_archive or release.runs_on_ansible_url
        return not release.ansible_packages or bool(self.installer_archive and has_one)

    @property
    def has_dns_host(self) -> bool:
        return self.dns == "bind" and bool(self.release.runs_dnsmasq or self.name_server)

    @property
    def apps_domain(self) -> str:
        return f"{self.apps_subdomain}.{self.domain}"

    @property
    def image_format(self) -> str:
        """OpenShift itself fills in the component and the version."""
        return f"{self.registry}/{self.release.image_path}" + "${component}:${version}"

    @property
    def sample_ref(self) -> str:
        """What --s2i checks out; if empty, the default branch.

        A repository named ruby-ex is taken for the default sample or a mirror of it.
        """
        if self.s2i_ref:
            return self.s2i_ref
        name = PurePosixPath(urlsplit(self.s2i_repo).path).name.removesuffix(".git")
        if name == "ruby-ex" and self.s2i_builder in (None, self.release.s2i_builder):
            return self.release.sample_commit
        return ""

    @property
    def subscribes(self) -> bool:
        return bool(self.rhsm_username or self.rhsm_org)

    @property
    def registry_ip(self) -> str:
        """Chosen by osc, so that it can be exempt from the proxy before the registry exists."""
        return str(self.service_network[_REGISTRY_ADDRESS])

    @property
    def providers(self) -> list[dict[str, Any]]:
        """As the installer takes them. The inventory adds the htpasswd file's path."""
        default = {"name": "htpasswd_auth", "login": "true", "challenge": "true", "kind": HTPASSWD}
        return [dict(provider) for provider in self.identity_providers] or [default]

    @property
    def uses_htpasswd(self) -> bool:
        return any(provider["kind"] == HTPASSWD for provider in self.providers)

    def proxy_for(self, url: str) -> str:
        """For programs that take a proxy but no list of exemptions."""
        name = f".{urlsplit(url).hostname}"
        is_exempt = any(name.endswith("." + suffix.lstrip(".")) for suffix in self.no_proxy)
        return "" if is_exempt else self.http_proxy or ""

    def secrets(self) -> list[str]:
        given = (
            self.rhsm_password,
            self.rhsm_activation_key,
            self.registry_password,
            *self.users.values(),
        )
        by_name = secrets_in([self.providers, self.vars])
        return [*(secret.get_secret_value() for secret in given if secret), *by_name]

    def masked(self) -> dict[str, Any]:
        """Every setting, fit to be shown."""
        shown = self.model_dump(mode="json")
        shown |= {name: masked(shown[name]) for name in ("identity_providers", "vars")}
        return shown | {"name": self.name or None}

    def to_store(self) -> dict[str, Any]:
        """What a later run starts from. Passwords are kept apart, or not at all."""
        kept = {name for name, setting in SETTINGS.items() if setting.stored}
        return self.model_dump(mode="json", include=kept) | {"users": list(self.users)}

    def completed(self) -> Self:
        """With the defaults that depend on other settings."""
        release = self.release
        return self.with_changes(
            num_etcd=self.num_etcd or self.num_masters,
            registry=self.registry or release.registry,
            repos=self.repos or release.public_repos,
            repo_keys=self.repo_keys or (() if self.repos else release.public_keys),
        )

    def with_changes(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


SETTINGS: dict[str, Setting] = {
    name: next(item for item in field.metadata if isinstance(item, Setting))
    for name, field in Spec.model_fields.items()
}
