"""Container images as Origin's Dockerfiles make them, but on Debian."""

import functools
import shutil
from dataclasses import dataclass, field

from tests.upstream.site.programs import DEBIAN, FILES
from tests.upstream.site.trees import lay, made, run

_SCRIPTS = "image:///usr/libexec/s2i"
_HAPROXY = "/var/lib/haproxy"


@dataclass(frozen=True)
class Image:
    names: tuple  # each with its tag
    layers: tuple
    config: dict = field(default_factory=dict)


def layer(name, files, script=""):
    """A directory with the layer's archive, and the digests of it unpacked and packed."""

    def make(directory):
        root = directory / "root"
        lay(root, files)
        run("bash", "-ec", script, cwd=root)
        pack = "tar --xattrs -cf ../layer . && cd .. && sha256sum layer && gzip -1 layer"
        (directory / "digests").write_text(
            run("sh", "-c", f"{pack} && sha256sum layer.gz", cwd=root)
        )
        shutil.rmtree(root)

    return made(f"layer-{name}", make, files, script)


@functools.cache
def debian():
    # The trusted CAs go where EL7 has them, so that a pod can be given its host's.
    script = """
        ln -sf bash usr/bin/sh
        rm -rf dev/* var/cache/* usr/share/perl usr/lib/*/{perl,gconv}
        mkdir -p etc/pki/tls/certs
        mv etc/ssl/certs/ca-certificates.crt etc/pki/tls/certs/ca-bundle.crt
        ln -s /etc/pki/tls/certs/ca-bundle.crt etc/ssl/certs/ca-certificates.crt
    """
    return layer("debian", {"/": DEBIAN / "container"}, script)


def ruby(*names):
    files = {"/": FILES / "ruby", "/opt/app-root/src/": ""}
    return Image(
        names,
        (debian(), layer("ruby", files, "chown -R 1001:0 opt/app-root")),
        {
            "User": "1001",
            "Env": [f"STI_SCRIPTS_URL={_SCRIPTS}", "HOME=/opt/app-root/src"],
            "Labels": {"io.openshift.s2i.scripts-url": _SCRIPTS, "io.s2i.scripts-url": _SCRIPTS},
            "WorkingDir": "/opt/app-root/src",
            "ExposedPorts": {"8080/tcp": {}},
        },
    )


ROUTER = {
    "Entrypoint": ["/usr/bin/openshift-router"],
    "WorkingDir": f"{_HAPROXY}/conf",
    "Env": [
        f"TEMPLATE_FILE={_HAPROXY}/conf/haproxy-config.template",
        f"RELOAD_SCRIPT={_HAPROXY}/reload-haproxy",
        "ROUTER_MAX_CONNECTIONS=2000",  # the default needs more files than a host may open
    ],
}


def router_layer(source):
    files = {
        f"{_HAPROXY}/conf/": source / "haproxy/conf",
        f"{_HAPROXY}/reload-haproxy": source / "haproxy/reload-haproxy",
        "/usr/sbin/haproxy": DEBIAN / "container/usr/sbin/haproxy",
    }
    # HAProxy 2.6 wants a `bind` line for its statistics, and an HTTP head on its error page.
    script = rf"""
        mkdir -p var/lib/{{containers,haproxy}}/router/{{certs,cacerts,whitelists}}
        mkdir -p .{_HAPROXY}/{{run,conf/.tmp}}
        setcap cap_net_bind_service=ep usr/sbin/haproxy
        cd .{_HAPROXY}/conf
        cp {source}/haproxy*/conf/default_pub_keys.pem . || true
        sed -i -E 's/^listen stats (:.*)/listen stats\n  bind \1/' haproxy-config.template
        find . -name '*-503.html' -exec sed -i '1i HTTP/1.0 503 Unavailable\r\n\r' {{}} +
        touch $(grep -oE '[a-z_]+[.]map' haproxy-config.template) haproxy.config
        chmod -R 777 ../../..
    """
    return layer("router", files, script)
