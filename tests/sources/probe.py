"""Runs the probe as the role `sources` does."""

import json
import shlex
from dataclasses import asdict

from osc.model.files import PLAYBOOKS
from osc.model.releases import RELEASES

FILES = PLAYBOOKS / "roles/sources/files"
ARCHIVE, INSTALL_RECORD = "/run/saved.tar", "/run/installed"


def probe(run, python="python", release="3.0", docker_config=None, **sources):
    """Return what it found, or the text with which it refused."""
    nothing = {
        **dict.fromkeys(("packages", "later_packages", "excluded_packages", "images"), ()),
        **dict.fromkeys(("platform_package", "signed_package", "checkout", "ansible_archive"), ""),
        "insecure_registries": [],
        "has_own_repos": False,
        "docker": asdict(RELEASES[release].docker),
    }
    request = {
        "modules": [(path.stem, path.read_text()) for path in FILES.glob("probe/*.py")],
        "sources": nothing | sources,
        "saved_images": ARCHIVE,
        "install_record": INSTALL_RECORD,
        "docker_config": docker_config or {},
    }
    program = shlex.quote((FILES / "run_probe.py").read_text())
    status, output = run(f"{python} -B -c {program} <<'END'\n{json.dumps(request)}\nEND")
    assert "Traceback" not in output, output
    return output if status else json.loads(output)
