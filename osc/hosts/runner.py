"""How ansible-runner is called, on this machine and in a pod alike."""

import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

MOST_FORKS = 50
KEEPALIVE_S = 15  # how often a worker with nothing to report says so
SECRET_PROMPT = "osc secret.*:"
_INHERITED = (
    "HOME", "USER", "LOGNAME", "LD_LIBRARY_PATH", "PYTHONPATH", "SSH_AUTH_SOCK", "KRB5CCNAME",
    # In a container, these give an arbitrary user the passwd entry that ssh insists on.
    "LD_PRELOAD", "NSS_WRAPPER_PASSWD", "NSS_WRAPPER_GROUP",
)  # fmt: skip


def arguments(playbook: str, hosts: int, secret: str) -> dict[str, Any]:
    """What does not depend on where the run is."""
    return {
        "playbook": f"{playbook}.yml",
        "forks": min(hosts, MOST_FORKS),
        "passwords": {SECRET_PROMPT: secret},
        "suppress_env_files": True,
    }


def environment(directory: Path, ssh_config: Path) -> dict[str, str]:
    """All that Ansible gets. The user's own Ansible settings and cloud password stay out."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    mitogen = find_spec("ansible_mitogen")
    assert mitogen and mitogen.origin
    return inherited | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "ANSIBLE_CONFIG": str(directory / "project/ansible.cfg"),
        "ANSIBLE_HOME": str(directory / "home"),
        "ANSIBLE_SSH_ARGS": f"-F {ssh_config}",
        "ANSIBLE_STRATEGY_PLUGINS": str(Path(mitogen.origin).parent / "plugins" / "strategy"),
        # ansible-runner takes these from the environment, or turns checking off.
        "ANSIBLE_HOST_KEY_CHECKING": "True",
        "ANSIBLE_CALLBACK_PLUGINS": "",
        "ANSIBLE_STDOUT_CALLBACK": "default",
        "ANSIBLE_RETRY_FILES_ENABLED": "False",
        # That tag is on the check of each role's arguments, which takes a fork for every host.
        # Only --debug pays for it.
        "ANSIBLE_SKIP_TAGS": ""
        if logging.getLogger("osc").isEnabledFor(logging.DEBUG)
        else "always",
    }


def write_settings(directory: Path) -> None:
    (directory / "env").mkdir()
    # The first is how often it asks whether to cancel.
    (directory / "env/settings").write_text("pexpect_timeout: 0.2\nsuppress_output_file: true\n")
