"""All that differs between OpenShift releases. No other code compares versions."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GitInstaller:
    """A checkout of openshift-ansible, run by the Ansible of the `ansible_url` setting."""

    ref: str
    commit: str  # what `ref` must be; a tag can be moved
    root: str = "/opt/osc/openshift-ansible"
    packages: tuple[str, ...] = (
        "git", "PyYAML", "python-jinja2", "python-crypto", "python-paramiko", "python-setuptools",
        "pyOpenSSL",
    )  # fmt: skip


@dataclass(frozen=True)
class RpmInstaller:
    """The installer and its Ansible as packages, which the release's own repo pins."""

    packages: tuple[str, ...]
    root: str = "/usr/share/ansible/openshift-ansible"


_BASE_PACKAGES = (
    "wget", "git", "net-tools", "bind-utils", "iptables-services", "bridge-utils",
    "bash-completion", "rsync", "lvm2",
)  # fmt: skip


@dataclass(frozen=True)
class Release:
    version: str
    os_version: str  # the RHEL that it was released for
    repos: tuple[str, ...]
    installer: GitInstaller | RpmInstaller
    deployment_type: str
    config_dir: str
    service_prefix: str
    passwords_may_hold_colons: bool
    packages: tuple[str, ...] = (*_BASE_PACKAGES, "docker-1.8.2", "docker-selinux-1.8.2")
    # The extras repo has moved on to Dockers and an Ansible that these releases cannot use.
    excluded_packages: tuple[str, ...] = (
        "docker*-1.9.*",
        "docker*-1.1[0-9].*",
        "container-selinux",
        "ansible-2.*",
    )
    # What a base image holds besides: packages that some host will need, and container images.
    baked_packages: tuple[str, ...] = ("bind", "etcd", "httpd-tools", "openvswitch")
    components: tuple[str, ...] = (
        "pod", "deployer", "docker-registry", "haproxy-router", "sti-builder", "docker-builder",
    )  # fmt: skip
    install_playbook: str = "playbooks/byo/config.yml"
    s2i_builder: str = "ruby:2.0"

    @property
    def installer_variables(self) -> set[str]:
        """The inventory variables that its installer reads, found by reading its playbooks."""
        lines = (
            Path(__file__).with_name("installer_variables") / f"{self.version}.txt"
        ).read_text()
        return {line.split()[0] for line in lines.splitlines() if not line.startswith("#")}

    @property
    def image_prefix(self) -> str:
        return "ose" + self.version.replace(".", "_")

    @property
    def base_image(self) -> str:
        return f"{self.image_prefix}-base"

    @property
    def master_dir(self) -> str:
        return f"{self.config_dir}/master"

    @property
    def htpasswd_file(self) -> str:
        return f"{self.config_dir}/openshift-passwd"

    @property
    def master_service(self) -> str:
        return f"{self.service_prefix}-master"

    @property
    def services(self) -> tuple[str, ...]:
        """All that some host runs for the platform."""
        return ("etcd", self.master_service, "docker", "openvswitch", self.node_service)

    @property
    def node_service(self) -> str:
        return f"{self.service_prefix}-node"


_RELEASES = (
    Release(
        version="3.0",
        os_version="7.1",
        repos=("rhel-7-server-rpms", "rhel-7-server-extras-rpms", "rhel-7-server-ose-3.0-rpms"),
        installer=GitInstaller(ref="v3.0.2-2", commit="8e776b09cb38c6f02aa4b3c75c9343e73fb96691"),
        deployment_type="enterprise",
        config_dir="/etc/openshift",
        service_prefix="openshift",
        passwords_may_hold_colons=False,
    ),
    Release(
        version="3.1",
        os_version="7.2",
        repos=("rhel-7-server-rpms", "rhel-7-server-extras-rpms", "rhel-7-server-ose-3.1-rpms"),
        # The RPM asks only for "ansible >= 1.9.4", and its playbooks fail on Ansible 2.
        installer=RpmInstaller(packages=("ansible-1.9.4", "atomic-openshift-utils")),
        deployment_type="openshift-enterprise",
        config_dir="/etc/origin",
        service_prefix="atomic-openshift",
        passwords_may_hold_colons=True,
    ),
)
RELEASES = {release.version: release for release in _RELEASES}
