"""The stock image of a system, as layers for overlayfs, the top one first."""

import shlex
import shutil
from pathlib import Path

from tests.upstream.site import el7
from tests.upstream.site.programs import DEBIAN, FILES, PROGRAMS
from tests.upstream.site.trees import lay, made, run

_DISGUISE = Path(__file__).with_name("disguise")


def stock_image(system):
    lower = [PROGRAMS / "yum", DEBIAN / "host"]
    rpms = [rpm.build() for rpm in (el7.system_release(system), *el7.stock())]
    absent = [path for rpm in el7.base() + el7.extras() for path in rpm.from_debian]

    def make(directory):
        layer = directory / "layer"
        lay(layer, {"/": FILES / "stock", "/tmp/disguise": _DISGUISE})
        lay(layer, {f"/tmp/{rpm.name}": rpm for rpm in rpms})
        lay(directory, {"work/": "", "root/": ""})
        options = f"lowerdir={':'.join(map(str, lower))},upperdir=layer,workdir=work"
        script = f"""
            mount -t overlay -o {shlex.quote(options)} overlay root
            mount -t proc -o ro proc root/proc
            chroot root sh -c '/tmp/disguise /tmp/*.rpm && rm /tmp/*'
        """
        namespaces = ("unshare", "--mount", "--net", "--pid", "--fork")
        run(*namespaces, "sh", "-ec", script, cwd=directory, input="\n".join(absent))
        shutil.rmtree(directory / "work")

    inputs = (FILES / "stock", _DISGUISE, DEBIAN / "host.packages", absent, *map(str, rpms))
    return [made(f"stock-{system}", make, *inputs) / "layer", *lower]
