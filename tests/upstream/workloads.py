"""A user's own project and pods on a real cluster."""

import json
import shlex

from tests.support.cli import eventually

_SERVER = ["busybox", "httpd", "-f", "-p", "8080"]


class Project:
    """Made by joe, who logs in on the master at the API's public address."""

    def __init__(self, cluster, name):
        self._cluster, self.name = cluster, name

    def __enter__(self):
        osc, name = self._cluster.osc, self._cluster.name
        password = osc("credentials", name, "--json").json["users"]["joe"]
        server = self._cluster.install.json["api_url"]
        ca = f"{self._cluster.release.master_dir}/ca.crt"
        self.oc(f"login {server} --certificate-authority={ca} -u joe -p {shlex.quote(password)}")
        self.oc(f"new-project {self.name}")
        return self

    def __exit__(self, *_):
        self._cluster.shell(f"oc delete project {self.name}", status=None)

    def oc(self, arguments):
        command = f"touch ~/joe && KUBECONFIG=~/joe oc {arguments}"
        return self._cluster.osc.on_host(self._cluster.name, "master", command)

    def run_pods(self, count):
        builder = (
            "centos/ruby-25-centos7"
            if self._cluster.release.installs_hosted
            else "openshift3/ruby-20-rhel7"
        )
        image = f"{self._cluster.osc.env['OSC_REGISTRY']}/{builder}"
        template = {
            "metadata": {"labels": {"app": "web"}},
            "spec": {
                "terminationGracePeriodSeconds": 1,
                "containers": [{"name": "web", "image": image, "command": _SERVER}],
            },
        }
        controller = {
            "kind": "ReplicationController",
            "apiVersion": "v1",
            "metadata": {"name": "web"},
            "spec": {"replicas": count, "selector": {"app": "web"}, "template": template},
        }
        self.oc(f"create --filename=- <<<{shlex.quote(json.dumps(controller))}")

    def await_pods(self, count):
        """The node of each, once just so many run."""

        def nodes():
            pods = json.loads(self.oc("get pods --output=json"))["items"]
            states = [(pod["status"].get("containerStatuses") or [{}])[0] for pod in pods]
            if len(pods) == count and all(state.get("ready") for state in states):
                return [pod["spec"]["nodeName"] for pod in pods]
            return None

        return eventually(nodes, 300, pause_s=3)
