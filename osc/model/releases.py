"""All that differs between OpenShift releases. No other code compares versions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

ENTERPRISE = "enterprise"
# What an installer that is not a package needs, to run on an Ansible that is not one either.
SOURCE_PACKAGES = ("git", "PyYAML", "python-jinja2", "python-setuptools", "pyOpenSSL")
_BASE_PACKAGES = (
    "wget", "git", "net-tools", "bind-utils", "iptables-services", "bridge-utils",
    "bash-completion", "rsync", "lvm2",
)  # fmt: skip
_RHEL_REPOS = ("rhel-7-server-rpms", "rhel-7-server-extras-rpms")


@dataclass(frozen=True)
class GitInstaller:
    """A checkout of openshift-ansible."""

    ref: str
    commit: str  # what `ref` must be; a tag can be moved
    root: str = "/opt/osc/openshift-ansible"
    packages: tuple[str, ...] = SOURCE_PACKAGES


@dataclass(frozen=True)
class RpmInstaller:
    """The installer as a package, which the release's own repo pins."""

    packages: tuple[str, ...]
    root: str = "/usr/share/ansible/openshift-ansible"


@dataclass(frozen=True)
class System:
    title: str
    pattern: str  # finds it in an image's name or metadata
    package_key: str  # its path


_RHEL = System("RHEL", "rhel|red ?hat", "/etc/pki/rpm-gpg/RPM-GPG-KEY-redhat-release")
_CENTOS = System("CentOS", "centos", "/etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-7")
SYSTEMS = (_RHEL, _CENTOS)


@dataclass(frozen=True)
class Docker:
    """How it asks a registry for an image."""

    version: str
    token_actions: str = "pull"
    reads_schema_2: bool = False


@dataclass(frozen=True)
class Image:
    """A container image.

    In its name, {stem} is the registry with the release's `image_path`, {tag} is the installer's
    tag, and $version is that of the platform's package, which the platform fills in itself.
    """

    name: str
    needed_on: Literal["nodes", "infra", "masters", "builds"]
    is_baked: bool = False
    changed_by: tuple[str, ...] = ()  # installer variables that replace it, or do without it


_IMAGES_3_11 = (
    Image("{stem}pod:v$version", "nodes", is_baked=True),
    Image("{stem}deployer:v$version", "nodes", is_baked=True),
    Image("{stem}node:{tag}", "nodes", is_baked=True, changed_by=("osn_image",)),
    # The installer's own check wants these four on every node, under its tag.
    Image("{stem}pod:{tag}", "nodes", is_baked=True),
    Image("{stem}deployer:{tag}", "nodes", is_baked=True),
    Image("{stem}haproxy-router:{tag}", "nodes"),
    Image("{stem}docker-registry:{tag}", "nodes"),
    Image("{stem}control-plane:{tag}", "masters"),
    Image(
        "{stem}web-console:{tag}",
        "masters",
        changed_by=("openshift_web_console_install", "openshift_web_console_image"),
    ),
    Image(
        "{stem}console:{tag}",
        "masters",
        changed_by=("openshift_console_install", "openshift_console_image_name"),
    ),
)


@dataclass(frozen=True, kw_only=True)
class Release:
    version: str
    distribution: str
    image_stem: str

    # The hosts
    system: System
    os_version: str  # the oldest that it runs on
    repos: tuple[str, ...]  # of a subscription; with none, it cannot use one
    public_repos: tuple[str, ...] = ()  # the defaults of `repos` and `repo_keys`
    public_keys: tuple[str, ...] = ()
    packages: tuple[str, ...]
    excluded_packages: tuple[str, ...]  # versions in the extras repo that are too new for it
    runs_dnsmasq: bool  # on every node, which then needs NetworkManager and has no room for BIND
    selinux_modes: tuple[str, ...]  # that its installer accepts, as getenforce names them
    least_memory_gb: int
    least_docker_gb: int
    needs_default_route_address: bool  # its installer cannot be told of a host's other addresses

    # The installer
    installer: GitInstaller | RpmInstaller
    ansible_packages: tuple[str, ...]  # with none, its Ansible is that of `ansible_url`
    runs_on_ansible_url: bool  # whether that will do, for an installer that is not the package
    deployment_type: str
    install_playbooks: tuple[str, ...]
    scale_up_playbooks: tuple[str, ...]  # the first that is there counts; else it installs again
    why_one_master: str  # if it cannot have three
    master_dials_itself: bool = False  # and not the load balancer, if there are three
    installs_hosted: bool  # the router, the image streams, and a registry that speaks TLS

    # The platform
    config_dir: str
    service_prefix: str
    etcd_package: str  # as the installer asks for it
    master_units: tuple[str, ...]  # each follows the prefix
    master_logs: tuple[str, ...] = ()  # commands, for a master that is not a service
    htpasswd_path: str  # under `config_dir`
    passwords_may_hold_colons: bool
    admin_command: str
    evacuate_command: str  # its arguments, for a {node}
    delete_at_once: str  # the flags with which oc deletes a pod without waiting for its node
    s2i_builder: str
    sample_commit: str  # of ruby-ex, one whose locked gems run on that builder's Ruby

    # Its container images, of which a base image holds some, beside packages that some host needs
    registry: str
    registry_needs_login: bool = False
    image_path: str
    image_tag: str = ""  # the installer's, if it names images itself
    images: tuple[Image, ...]
    docker: Docker
    docker_policy_can_clash: bool  # its SELinux module, with that of a later RHEL 7
    baked_packages: tuple[str, ...]

    @property
    def name(self) -> str:
        """As marks, images and templates know it."""
        return release_name(self.version, self.distribution)

    @property
    def settings(self) -> dict[str, str]:
        """Those that pick it."""
        return {"ose_version": self.version, "distribution": self.distribution}

    @property
    def flags(self) -> str:
        """What picks it on a command line."""
        other = f" --distribution={self.distribution}" if self.distribution != ENTERPRISE else ""
        return f"--ose-version={self.version}{other}"

    @property
    def installer_variables(self) -> set[str]:
        """The inventory variables that its installer reads, found by reading its playbooks."""
        file = Path(__file__).with_name("installer_variables") / f"{self.version}.txt"
        lines = file.read_text().splitlines()
        return {line.split()[0] for line in lines if not line.startswith("#")}

    @property
    def can_log_in_to_registry(self) -> bool:
        return "oreg_auth_user" in self.installer_variables

    @property
    def image_prefix(self) -> str:
        return self.image_stem + self.version.replace(".", "_")

    @property
    def base_image(self) -> str:
        return f"{self.image_prefix}-base"

    @property
    def master_dir(self) -> str:
        return f"{self.config_dir}/master"

    @property
    def htpasswd_file(self) -> str:
        return f"{self.config_dir}/{self.htpasswd_path}"

    @property
    def master_services(self) -> tuple[str, ...]:
        return tuple(f"{self.service_prefix}-{unit}" for unit in self.master_units)

    @property
    def node_service(self) -> str:
        return f"{self.service_prefix}-node"

    @property
    def services(self) -> tuple[str, ...]:
        """All that some host runs for the platform."""
        return ("etcd", "haproxy", *self.master_services, "docker", self.node_service)


def release_name(version: str, distribution: str) -> str:
    return version if distribution == ENTERPRISE else f"{distribution}-{version}"


# Each record holds what changed since the one before.
_3_0 = Release(
    version="3.0",
    distribution=ENTERPRISE,
    image_stem="ose",
    system=_RHEL,
    os_version="7.1",
    repos=(*_RHEL_REPOS, "rhel-7-server-ose-3.0-rpms"),
    packages=(*_BASE_PACKAGES, "docker-1.8.2", "docker-selinux-1.8.2"),
    excluded_packages=("docker*-1.9.*", "docker*-1.1[0-9].*", "container-selinux", "ansible-2.*"),
    runs_dnsmasq=False,
    selinux_modes=("Enforcing", "Permissive"),
    least_memory_gb=2,
    least_docker_gb=3,
    needs_default_route_address=False,
    installer=GitInstaller(ref="v3.0.2-2", commit="8e776b09cb38c6f02aa4b3c75c9343e73fb96691"),
    ansible_packages=(),
    runs_on_ansible_url=True,
    deployment_type="enterprise",
    install_playbooks=("playbooks/byo/config.yml",),
    scale_up_playbooks=(),
    why_one_master="its installer clusters masters only with Pacemaker and a shared address",
    installs_hosted=False,
    config_dir="/etc/openshift",
    service_prefix="openshift",
    etcd_package="etcd-2.*",
    master_units=("master",),
    htpasswd_path="openshift-passwd",
    passwords_may_hold_colons=False,
    admin_command="oadm",
    evacuate_command="manage-node {node} --evacuate --force",
    delete_at_once="--grace-period=0",
    s2i_builder="ruby:2.0",
    sample_commit="938681d870774e78ca1f159051bfef4f98626e7e",
    registry="registry.access.redhat.com",
    image_path="openshift3/ose-",
    images=(
        Image("{stem}pod:v$version", "nodes", is_baked=True),
        Image("{stem}deployer:v$version", "nodes", is_baked=True),
        Image("{stem}docker-registry:v$version", "infra", is_baked=True),
        Image("{stem}haproxy-router:v$version", "infra", is_baked=True),
        Image("{stem}sti-builder:v$version", "builds", is_baked=True),
        Image("{stem}docker-builder:v$version", "builds", is_baked=True),
    ),
    docker=Docker("1.8.2", token_actions="push,pull"),
    docker_policy_can_clash=True,
    # Not etcd: the installers of 3.0 and early 3.1 ask for 2.x, and would keep a later one.
    baked_packages=("bind", "httpd-tools", "openvswitch"),
)
_3_1 = replace(
    _3_0,
    version="3.1",
    os_version="7.2",
    repos=(*_RHEL_REPOS, "rhel-7-server-ose-3.1-rpms"),
    installer=RpmInstaller(packages=("atomic-openshift-utils",)),
    # The RPM asks only for "ansible >= 1.9.4", and its playbooks fail on Ansible 2.
    ansible_packages=("ansible-1.9.4",),
    deployment_type="openshift-enterprise",
    scale_up_playbooks=(
        "playbooks/byo/openshift-node/scaleup.yml",
        "playbooks/byo/openshift-cluster/scaleup.yml",
    ),
    why_one_master="",
    config_dir="/etc/origin",
    service_prefix="atomic-openshift",
    etcd_package="etcd",
    master_units=("master", "master-api", "master-controllers"),
    passwords_may_hold_colons=True,
)
_3_2 = replace(
    _3_1,
    version="3.2",
    repos=(*_RHEL_REPOS, "rhel-7-server-ose-3.2-rpms"),
    packages=(*_BASE_PACKAGES, "NetworkManager", "docker-1.9.1", "docker-selinux-1.9.1"),
    excluded_packages=("docker*-1.1[0-9].*", "container-selinux", "ansible-2.[3-9].*"),
    runs_dnsmasq=True,
    ansible_packages=("ansible",),
    runs_on_ansible_url=False,
    master_dials_itself=True,
    s2i_builder="ruby:2.2",
    docker=Docker("1.9.1"),
    baked_packages=(*_3_1.baked_packages, "etcd"),
)
_3_11 = replace(
    _3_2,
    version="3.11",
    # On RHEL, its installer refuses the kernels that 7.5 and 7.6 were released with.
    os_version="7.7",
    repos=(*_RHEL_REPOS, "rhel-7-server-ose-3.11-rpms", "rhel-7-server-ansible-2.9-rpms"),
    packages=(*_BASE_PACKAGES, "NetworkManager", "yum-utils", "docker-1.13.1"),
    excluded_packages=("ansible-2.[0-4].*",),
    selinux_modes=("Enforcing",),
    least_memory_gb=4,
    least_docker_gb=10,
    needs_default_route_address=True,
    installer=RpmInstaller(packages=("openshift-ansible",)),
    install_playbooks=("playbooks/prerequisites.yml", "playbooks/deploy_cluster.yml"),
    scale_up_playbooks=("playbooks/openshift-node/scaleup.yml",),
    installs_hosted=True,
    master_units=(),
    master_logs=tuple(
        f"/usr/local/bin/master-logs {part} {part}" for part in ("etcd", "api", "controllers")
    ),
    htpasswd_path="master/htpasswd",
    admin_command="oc adm",
    evacuate_command="drain {node} --force --ignore-daemonsets --delete-local-data --timeout=10m",
    delete_at_once="--grace-period=0 --force",
    s2i_builder="ruby:2.5",
    sample_commit="589edb77933152fa062a461f3359cd733ac9ddf3",
    registry="registry.redhat.io",
    registry_needs_login=True,
    image_tag="v3.11",
    # Not etcd's, whose tag depends on the installer's package.
    images=(
        *_IMAGES_3_11,
        Image(
            "{registry}/openshift3/registry-console:{tag}",
            "nodes",
            changed_by=(
                "openshift_hosted_manage_registry_console",
                "openshift_cockpit_deployer_image",
            ),
        ),
    ),
    docker=Docker("1.13.1", reads_schema_2=True),
    docker_policy_can_clash=False,
    baked_packages=("bind", "httpd-tools", "dnsmasq"),
)
_OKD_3_11 = replace(
    _3_11,
    distribution="okd",
    image_stem="okd",
    system=_CENTOS,
    os_version="7.5",
    selinux_modes=("Enforcing", "Permissive", "Disabled"),
    repos=(),
    public_repos=tuple(
        f"https://vault.centos.org/7.9.2009/{path}"
        for path in (
            "os/x86_64",
            "updates/x86_64",
            "extras/x86_64",
            "paas/x86_64/openshift-origin311",
            "configmanagement/x86_64/ansible-29",
        )
    ),
    public_keys=tuple(
        f"https://www.centos.org/keys/RPM-GPG-KEY-CentOS-SIG-{group}"
        for group in ("PaaS", "ConfigManagement")
    ),
    # The last tag of the line, with what its RPM would require.
    installer=GitInstaller(
        ref="openshift-ansible-3.11.1159-1",
        commit="9ad1cd9f258606d0abbbf018384aeb4f7adb1ba7",
        packages=(
            "git", "httpd-tools", "java-1.8.0-openjdk-headless", "patch", "pyOpenSSL",
            "python-passlib", "python2-crypto",
        ),
    ),
    deployment_type="origin",
    service_prefix="origin",
    registry="quay.io",
    registry_needs_login=False,
    image_path="openshift/origin-",
    images=(
        *_IMAGES_3_11,
        Image(
            "{etcd_registry}/coreos/etcd:v3.2.32",
            "masters",
            changed_by=("osm_etcd_image", "etcd_image"),
        ),
    ),
)  # fmt: skip

RELEASES = {release.name: release for release in (_3_0, _3_1, _3_2, _3_11, _OKD_3_11)}
VERSIONS = list(dict.fromkeys(release.version for release in RELEASES.values()))
DISTRIBUTIONS = list(dict.fromkeys(release.distribution for release in RELEASES.values()))
