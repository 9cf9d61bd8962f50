"""Container images as Origin's Dockerfiles make them, but on Debian."""

import functools
import re
import shutil
from dataclasses import dataclass, field

from tests.upstream.site.programs import DEBIAN, FILES
from tests.upstream.site.trees import Link, lay, made, run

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
    tidy = "ln -sf bash usr/bin/sh; rm -rf dev/* var/cache/* usr/share/perl usr/lib/*/{perl,gconv}"
    return layer("debian", {"/": DEBIAN / "container"}, tidy)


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


def enterprise(platform):
    def image(component, *layers, **config):
        return Image((f"openshift3/ose-{component}:v{platform.version}",), layers, config)

    commands = ("deploy", "sti-build", "docker-build", "router")
    links = {f"/usr/bin/openshift-{command}": Link("openshift") for command in commands}
    program = {"/usr/bin/openshift": platform.origin / "openshift"}
    origin = (debian(), layer("origin", program | links))
    images = platform.origin / "source/images"
    registry = {
        "/dockerregistry": platform.origin / "dockerregistry",
        "/config.yml": images / "dockerregistry/config.yml",
    }
    dockerfile = (images / "dockerregistry/Dockerfile").read_text()
    return [
        image("pod", layer("pod", {"/pod": platform.origin / "pod"}), Entrypoint=["/pod"]),
        image("deployer", *origin, Entrypoint=["/usr/bin/openshift-deploy"], User="1001"),
        *(
            image(
                f"{kind}-builder",
                *origin,
                Entrypoint=[f"openshift-{kind}-build"],
                Env=["HOME=/root"],
            )
            for kind in ("sti", "docker")
        ),
        image(
            "docker-registry",
            debian(),
            layer("registry", registry),
            Cmd=["/bin/sh", "-c", re.search(r"(?m)^CMD (.*)", dockerfile)[1]],
            Env=["REGISTRY_CONFIGURATION_PATH=/config.yml"],
            User="".join(re.findall(r"(?m)^USER (.*)", dockerfile)),
            Volumes={"/registry": {}},
        ),
        image("haproxy-router", *origin, router_layer(images / "router"), **ROUTER),
    ]


ROUTER = {
    "Entrypoint": ["/usr/bin/openshift-router"],
    "WorkingDir": f"{_HAPROXY}/conf",
    "Env": [
        f"TEMPLATE_FILE={_HAPROXY}/conf/haproxy-config.template",
        f"RELOAD_SCRIPT={_HAPROXY}/reload-haproxy",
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
        mkdir -p var/lib/{{containers,haproxy}}/router/{{certs,cacerts}} .{_HAPROXY}/run
        setcap cap_net_bind_service=ep usr/sbin/haproxy
        cd .{_HAPROXY}/conf
        cp {source}/haproxy*/conf/default_pub_keys.pem . || true
        sed -i -E 's/^listen stats (:.*)/listen stats\n  bind \1/' haproxy-config.template
        find . -name '*-503.html' -exec sed -i '1i HTTP/1.0 503 Unavailable\r\n\r' {{}} +
        chmod -R 777 ../../..
    """
    return layer("router", files, script)
