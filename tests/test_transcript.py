"""What is made of the installer's output, in the forms that the real installers print."""

import json

import pytest

from osc.hosts.transcript import Transcript

CHECKS = {
    "docker_storage": {"changed": True},
    "package_version": {"failed": True, "msg": "Not all are available\norigin-master:3.11"},
}
HEALTH = json.dumps({"checks": CHECKS, "msg": "One or more checks failed"})


@pytest.mark.parametrize(
    ("output", "failure"),
    [
        pytest.param(
            'TASK: [etcd | Enable etcd] ***\nfailed: [a] => {"failed": true}\nmsg: No such unit\n'
            "\nFATAL: all hosts have already failed -- aborting",
            'The installer failed on a at "etcd | Enable etcd": No such unit',
            id="ansible-1.9",
        ),
        pytest.param(
            f"TASK [Run health checks] ***\nfatal: [a]: FAILED! => {HEALTH}\n\n"
            f"CHECK [memory_availability : b] ***\nfatal: [b]: FAILED! => {HEALTH}",
            'The installer failed on a, b at "Run health checks": One or more checks failed\n'
            "package_version: Not all are available\norigin-master:3.11",
            id="health-checks",
        ),
        pytest.param(
            'TASK [Try] ***\nfatal: [a]: FAILED! => {"msg": "rescued"}\n'
            'TASK [Start] ***\nfatal: [b]: FAILED! => {"msg": "1", "stderr": "No room"}\n'
            "PLAY RECAP ***\n"
            "a   : ok=35   changed=0    unreachable=0    failed=0    skipped=46   rescued=1\n"
            "b   : ok=15   changed=0    unreachable=0    failed=1    skipped=29   rescued=0",
            'The installer failed on b at "Start": No room',
            id="rescued",
        ),
    ],
)
def test_a_failure_is_given_with_its_own_cause(output, failure):
    transcript = Transcript()
    for line in output.splitlines():
        transcript.read(line)
    assert transcript.failure("2") == failure
