"""Why a pod, a deployment or a build is not well, and whether that is final.

The states and the messages are those of Origin 1.0, 1.1, 1.2 and 3.11, and of their Dockers.
"""

import pytest

from osc.openshift import evidence
from osc.openshift.builds import trouble_with_build
from osc.openshift.pods import Trouble, is_serving, log_queries, trouble_with
from osc.openshift.rollouts import Rollout

POD = "router-1-abcde"
CREATING = {"waiting": {"reason": "ContainerCreating", "message": "Image: r is ready"}}
BACK_OFF = {"waiting": {"reason": "ImagePullBackOff"}}
RUNNING = {"running": {"startedAt": "2016-01-01T00:00:00Z"}}
CRASHING = {"waiting": {"reason": "CrashLoopBackOff", "message": "Back-off 20s restarting"}}
DIED = {"terminated": {"exitCode": 2, "reason": "Error"}}
NO_IMAGE = 'Failed to pull image "r": Error: image openshift3/r:v3 not found'
# Origin 1.1 blames credentials for any failure of a pull that had none.
GUESS = 'Failed to pull image "r": this may be because there are no credentials on this request.'
NO_MANIFEST = 'Failed to pull image "r": rpc error: code = Unknown desc = manifest for r not found'
NO_POD_IMAGE = 'Failed create pod sandbox: failed pulling image "pod": unauthorized: no login'
NO_ANSWER = 'Failed to pull image "r": dial tcp 127.0.0.1:443: i/o timeout'
NO_START = "Failed to start with docker id {} with error: API error (500): port is allocated"


def pod(phase, state=None, *, name=POD, node="n", ready=False, status=None, **container):
    containers = [{"name": "main", "state": state, **container}] if state else None
    return {
        "metadata": {"name": name, "labels": {"deployment": name.rpartition("-")[0]}},
        "spec": {"nodeName": node},
        "status": {
            "phase": phase,
            "containerStatuses": containers,
            "conditions": [{"type": "Ready", "status": str(ready)}],
            **(status or {}),
        },
    }


def deployer(phase, state):
    found = pod(phase, state, name="router-1-deploy")
    return found | {"metadata": {"name": "router-1-deploy"}}


def event(message, count=1, *, second=0, reason="Failed", about=POD):
    return {
        "involvedObject": {"name": about},
        "reason": reason,
        "message": message,
        "count": count,
        "lastTimestamp": f"2016-01-01T00:00:{second:02}Z",
    }


@pytest.mark.parametrize(
    ("subject", "events", "words", "is_final"),
    [
        (pod("Pending", CREATING), [], "Pending (ContainerCreating)", False),
        (
            pod("Failed", {"terminated": {"exitCode": 1, "message": "ning\nerror: no push\n"}}),
            [],
            "Failed (exited with status 1: error: no push)",
            True,
        ),
        (
            pod("Pending", node=""),
            [event("no nodes available to schedule pods", reason="failedScheduling")],
            "Pending (on no node yet; no nodes available to schedule pods)",
            False,
        ),
        (pod("Pending", BACK_OFF), [event(NO_IMAGE)], "Pending (ImagePullBackOff)", False),
        (pod("Pending", BACK_OFF), [event(NO_IMAGE, 2)], f"Pending ({NO_IMAGE})", True),
        (pod("Pending", BACK_OFF), [event(NO_MANIFEST, 2)], f"Pending ({NO_MANIFEST})", True),
        (pod("Pending", CREATING), [event(NO_POD_IMAGE, 4)], f"Pending ({NO_POD_IMAGE})", True),
        (pod("Pending", BACK_OFF), [event(GUESS, 9)], "Pending (ImagePullBackOff)", False),
        (pod("Pending", BACK_OFF), [event(NO_ANSWER, 9)], "Pending (ImagePullBackOff)", False),
        (
            pod("Pending", BACK_OFF),
            [event(NO_IMAGE, 9, about="router-1-other")],
            "Pending (ImagePullBackOff)",
            False,
        ),
        (
            pod("Pending", CREATING),
            [event('Successfully pulled image "r"', second=9, reason="Pulled"), event(NO_IMAGE, 2)],
            "Pending (ContainerCreating)",
            False,
        ),
        (
            pod("Pending", {"waiting": {"reason": "InvalidImageName", "message": "bad\nname"}}),
            [],
            "Pending (InvalidImageName: bad name)",
            True,
        ),
        (
            pod("Pending", CREATING),
            [event(NO_START.format(n), second=n) for n in range(2)],
            "Pending (ContainerCreating)",
            False,
        ),
        (
            pod("Pending", CREATING),
            [event(NO_START.format(n), second=n) for n in range(3)],
            f"Pending ({NO_START.format(2)})",
            True,
        ),
        (pod("Running", RUNNING), [event(NO_IMAGE, 2)], "not ready", False),
        (
            pod("Running", CRASHING, lastState=DIED, restartCount=2),
            [],
            "not ready (CrashLoopBackOff; last time it exited with status 2)",
            False,
        ),
        (
            pod("Running", RUNNING, lastState=DIED, restartCount=3),
            [],
            "not ready (last time it exited with status 2)",
            True,
        ),
        (
            pod("Failed", {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}),
            [],
            "Failed (exited with status 137: OOMKilled)",
            True,
        ),
        (
            pod("Failed", status={"initContainerStatuses": [{"name": "git-clone", "state": DIED}]}),
            [],
            "Failed (exited with status 2)",
            True,
        ),
        (
            pod("Failed", status={"reason": "Evicted", "message": "The node was low on memory."}),
            [],
            "Failed (The node was low on memory.)",
            True,
        ),
    ],
)
def test_why_a_pod_is_not_running(subject, events, words, is_final):
    assert trouble_with(subject, events) == Trouble(f"{POD} is {words}", is_final)


def test_restarts_from_before_the_first_look_are_not_final():
    crashing = pod("Running", CRASHING, lastState=DIED, restartCount=9)
    assert [trouble_with(crashing, [], earlier).is_final for earlier in (7, 6)] == [False, True]


def test_a_pod_that_is_being_deleted_does_not_serve():
    serving = pod("Running", RUNNING, ready=True)
    assert is_serving(serving)
    serving["metadata"]["deletionTimestamp"] = "2016-01-01T00:00:00Z"
    assert not is_serving(serving)


@pytest.mark.parametrize(
    ("subject", "queries"),
    [
        (pod("Pending", CREATING), []),
        (pod("Running", CRASHING, lastState=DIED), [{"container": "main", "previous": "true"}]),
        (
            pod(
                "Failed",
                {"waiting": {"reason": "PodInitializing"}},
                status={"initContainerStatuses": [{"name": "git-clone", "state": DIED}]},
            ),
            [{"container": "git-clone"}],
        ),
    ],
)
def test_only_containers_that_have_run_are_asked_for_their_logs(subject, queries):
    assert log_queries(subject) == queries


def deployment(version, phase, replicas=0, reason=None):
    notes = {
        "openshift.io/deployment-config.name": "router",
        "openshift.io/deployment.phase": phase,
        "openshift.io/deployment.status-reason": reason,
    }
    metadata = {"name": f"router-{version}", "annotations": notes}
    return {"metadata": metadata, "spec": {"replicas": replicas}}


@pytest.mark.parametrize(
    ("latest", "deployments", "pods", "events", "trouble"),
    [
        (0, [], [], [], Trouble("the deployment of router has not started")),
        (
            1,
            [deployment(1, "New")],
            [],
            [event("Error creating deployer pod: forbidden", 3, about="router-1")],
            Trouble("router-1: Error creating deployer pod: forbidden (3 times)"),
        ),
        (
            1,
            [deployment(1, "Running", 1)],
            [deployer("Running", RUNNING), pod("Pending", BACK_OFF)],
            [event(NO_IMAGE, 2)],
            Trouble(f"{POD} is Pending ({NO_IMAGE})", True),
        ),
        (
            1,
            [deployment(1, "Running", 1)],
            [deployer("Failed", DIED), pod("Pending", CREATING)],
            [],
            Trouble("router-1-deploy is Failed (exited with status 2)", True),
        ),
        (
            1,
            [deployment(1, "Failed", reason="deployer pod no longer exists")],
            [],
            [],
            Trouble("deployment router-1 has failed: deployer pod no longer exists", True),
        ),
        (  # the failure of an earlier one does not count
            2,
            [deployment(1, "Failed")],
            [deployer("Failed", DIED)],
            [],
            Trouble("the deployment of router has not started"),
        ),
        (  # nor that of a later one, while an earlier one is coming back
            2,
            [deployment(1, "Complete", 1), deployment(2, "Failed")],
            [pod("Pending", CREATING)],
            [],
            Trouble(f"{POD} is Pending (ContainerCreating)"),
        ),
        (
            1,
            [deployment(1, "Complete", 1)],
            [pod("Failed", status={"reason": "Evicted"})],
            [],
            Trouble("deployment router-1 has no pod"),
        ),
        (1, [deployment(1, "Complete")], [], [], Trouble("deployment router-1 is scaled to 0")),
    ],
)
def test_why_a_deployment_has_no_pod(latest, deployments, pods, events, trouble):
    config = {"metadata": {"name": "router"}, "status": {"latestVersion": latest}}
    assert Rollout(config, deployments, pods, events).trouble({}) == trouble


@pytest.mark.parametrize(
    ("status", "subject", "events", "trouble"),
    [
        (
            {"phase": "New", "message": "Failed creating build pod."},
            None,
            [],
            Trouble("the build is New: Failed creating build pod"),
        ),
        (
            {"phase": "Running"},
            pod("Running", RUNNING, ready=True),
            [],
            Trouble("the build is Running"),
        ),
        (
            {"phase": "Pending"},
            pod("Pending", BACK_OFF),
            [event(NO_IMAGE, 2)],
            Trouble(f"the build is Pending: {POD} is Pending ({NO_IMAGE})", True),
        ),
        (
            {"phase": "Failed"},
            pod("Failed", {"terminated": {"exitCode": 128, "message": "denied"}}),
            [],
            Trouble(
                f"the build ended as Failed: {POD} is Failed (exited with status 128: denied)",
                True,
            ),
        ),
        ({"phase": "Cancelled"}, None, [], Trouble("the build ended as Cancelled", True)),
    ],
)
def test_why_a_build_is_not_complete(status, subject, events, trouble):
    assert trouble_with_build({"status": status}, subject, events) == trouble


def test_a_deployments_events_include_those_of_pods_that_are_gone_and_leave_out_the_routine():
    events = [
        event("Readiness probe failed", 4, second=5, reason="Unhealthy"),
        event("Started with docker id 1", second=1, reason="started"),
        event("Error creating", second=1, about="router-1"),
        event("said  already", second=1),
        event("Of an earlier deployment of this name"),
        event(NO_IMAGE, second=1, about="router-10-abcde"),
    ]
    owner = {"metadata": {"name": "router-1", "creationTimestamp": "2016-01-01T00:00:01Z"}}
    assert evidence.last_events(events, owner, "It is Pending (said already)") == [
        "Events:",
        "  router-1: Error creating",
        f"  {POD}: Readiness probe failed (4 times)",
    ]
