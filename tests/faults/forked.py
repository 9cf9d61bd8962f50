"""Runs osc hundreds of times a minute, for the matrix of cloud faults.

Each run is a process of its own, forked from one that has done the imports. Pauses are cut to a
tenth, and the work on the hosts, which makes no request to the cloud, is left out.
"""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tests.support.cli import ROOT, Result


@dataclass
class Forker:
    server: subprocess.Popen
    running: int = 0

    def __call__(self, osc, *arguments, status=0, **env):
        output = osc.home / "output"
        request = [list(map(str, arguments)), osc.environment(**env), str(output)]
        print(json.dumps(request), file=self.server.stdin, flush=True)
        self.running = int(self.server.stdout.readline())
        ending = int(self.server.stdout.readline())
        result = Result(
            ending, output.with_suffix(".1").read_text(), output.with_suffix(".2").read_text()
        )
        assert status in (None, ending), result.output
        return result

    def kill(self):
        with suppress(ProcessLookupError):
            os.kill(self.running, signal.SIGKILL)


@contextmanager
def forker(home):
    command = [sys.executable, "-m", "tests.faults.forked"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # The SDK finds its files' places as it is imported.
    with subprocess.Popen(command, cwd=ROOT, env={"HOME": str(home)}, **pipes) as server:
        yield Forker(server)


def _serve():
    import gc
    from importlib import import_module

    from osc.cli.main import main
    from osc.model import concurrency, credentials
    from osc.workflows import build_image, installation

    for module in ("cli.invocation", "workflows.promote", "workflows.expiry"):
        import_module(f"osc.{module}")
    wait = concurrency.stopping.wait
    concurrency.stopping.wait = lambda seconds: wait(seconds / 10)
    credentials._BCRYPT_ROUNDS = 4
    installation.Installation.run = lambda _, __, before_checks, **___: before_checks() or True
    build_image._bake = lambda *_: ["a-package"]
    gc.freeze()
    gc.disable()

    for line in sys.stdin:
        arguments, environment, output = json.loads(line)
        if not (child := os.fork()):
            print(os.getpid(), flush=True)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            for number in (1, 2):
                os.dup2(
                    os.open(f"{output}.{number}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number
                )
            os.environ.update(environment)
            sys.argv[1:] = arguments
            main()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
