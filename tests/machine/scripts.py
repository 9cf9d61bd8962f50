"""The two old scripts that a guest needs: their stand-ins, or the real ones, by path."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

# Where each host's runs die, one cue to a run; see overlay/usr/local/sbin/die-on-cue.
_IN_THREE_STEPS = {
    "master": ["after pvcreate", "after lvcreate", "after lvconvert"],
    "node2": ["after vgcreate", "before lvconvert", "before lvchange --metadataprofile"],
}
_IN_ONE_STEP = {
    "master": ["after pvcreate", "before lvcreate", "after lvcreate"],
    "node2": ["after vgcreate", "before lvcreate", "before lvchange --metadataprofile"],
}
# Red Hat's dhclient takes the host's name with -H, and Debian's does not.
_DHCLIENT = """\
#!/bin/bash
for word; do
    [ "$word" = -H ] || [ "$last" = -H ] || words+=("$word")
    last=$word
done
exec /usr/libexec/dhclient "${words[@]}"
"""


@dataclass(frozen=True)
class Scripts:
    deaths: dict
    real: dict  # the guest's paths, by the paths under OSC_TEST_PROGRAMS

    def lay(self, overlay):
        (overlay / "var/lib/cues").mkdir()
        for host, cues in self.deaths.items():
            (overlay / "var/lib/cues" / host).write_text("".join(f"{cue}\n" for cue in cues))
        programs = Path(os.environ.get("OSC_TEST_PROGRAMS", "/nonexistent"))
        for name, path in self.real.items():
            source, target = programs / name, overlay / path
            if not source.exists():
                pytest.skip(f"OSC_TEST_PROGRAMS has no {name}")
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True)
            else:
                shutil.copy(source, target)
            if path.startswith(("usr/bin/", "usr/sbin/", "etc/rc.d/")):
                target.chmod(0o755)
        if self.real:
            (overlay / "usr/sbin/dhclient").write_text(_DHCLIENT)
            (overlay / "usr/sbin/dhclient").chmod(0o755)
            for program in ("ipcalc", "usleep"):  # initscripts has its own, in C
                (overlay / "usr/bin" / program).symlink_to("busybox")


def _initscripts(checkout):
    return {
        f"{checkout}/rc.d/init.d/network": "etc/rc.d/init.d/network",
        f"{checkout}/rc.d/init.d/functions": "etc/init.d/functions",
        f"{checkout}/sysconfig/network-scripts": "etc/sysconfig/network-scripts",
        f"{checkout}/sysconfig/network-scripts/ifup": "usr/sbin/ifup",
        f"{checkout}/sysconfig/network-scripts/ifdown": "usr/sbin/ifdown",
    }


STAND_INS = Scripts(_IN_THREE_STEPS, {})
_OLD, _OLD_LIBRARY = "docker-storage-setup", "usr/lib/docker-storage-setup"
OF_RHEL_7_2 = Scripts(
    _IN_THREE_STEPS,
    {
        f"{_OLD}/docker-storage-setup.sh": "usr/bin/docker-storage-setup",
        f"{_OLD}/docker-storage-setup.conf": f"{_OLD_LIBRARY}/docker-storage-setup",
        f"{_OLD}/libdss.sh": f"{_OLD_LIBRARY}/libdss.sh",
        **_initscripts("initscripts-9.49.30"),
    },
)
_NEW, _NEW_LIBRARY = "container-storage-setup", "usr/share/container-storage-setup"
OF_RHEL_7_9 = Scripts(
    _IN_ONE_STEP,
    {
        f"{_NEW}/container-storage-setup.sh": "usr/bin/docker-storage-setup",
        f"{_NEW}/container-storage-setup.conf": f"{_NEW_LIBRARY}/container-storage-setup",
        f"{_NEW}/libcss.sh": f"{_NEW_LIBRARY}/libcss.sh",
        **_initscripts("initscripts-9.49.53"),
    },
)
