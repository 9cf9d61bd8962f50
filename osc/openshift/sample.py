"""The objects that build and run the sample application. Pure."""

from osc.model.cluster import Cluster
from osc.openshift.api import Object
from osc.openshift.streams import PROJECT

NAME = "sample"
_PORT = 8080


def objects(cluster: Cluster, builder: str) -> dict[str, Object]:
    """The spec of each, by kind. All have the name `NAME`."""
    spec = cluster.spec
    output = {"kind": "ImageStreamTag", "name": f"{NAME}:latest"}
    labels = {"deploymentconfig": NAME}
    proxy = spec.proxy_for(spec.s2i_repo)
    git_proxy = {"httpProxy": proxy, "httpsProxy": proxy} if proxy else {}
    environment = [
        {"name": name, "value": value} for name, value in cluster.proxy_environment.items()
    ]
    return {
        "ImageStream": {},
        "BuildConfig": {
            "triggers": [],
            "source": {
                "type": "Git",
                "git": {"uri": spec.s2i_repo, "ref": spec.sample_ref, **git_proxy},
            },
            "strategy": {
                "type": "Source",
                "sourceStrategy": {
                    "env": environment,
                    "from": {
                        "kind": "ImageStreamTag",
                        "namespace": PROJECT,
                        "name": builder,
                    },
                },
            },
            "output": {"to": output},
        },
        "DeploymentConfig": {
            "replicas": 1,
            "selector": labels,
            "strategy": {"type": "Recreate"},
            "triggers": [
                {
                    "type": "ImageChange",
                    "imageChangeParams": {
                        "automatic": True,
                        "containerNames": [NAME],
                        "from": output,
                    },
                }
            ],
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "containers": [
                        {"name": NAME, "image": NAME, "ports": [{"containerPort": _PORT}]}
                    ]
                },
            },
        },
        "Service": {"selector": labels, "ports": [{"port": _PORT, "targetPort": _PORT}]},
    }
