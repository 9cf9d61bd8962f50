"""Cuts the installer's fixed waits short, and fails at a prompt, which nobody would answer."""

import time

from ansible import utils
from ansible.runner.return_data import ReturnData


class ActionModule:
    BYPASS_HOST_LOOP = True

    def __init__(self, runner):
        self.runner = runner

    def run(self, conn, tmp, module_name, module_args, inject, complex_args=None, **_):
        arguments = dict(utils.parse_kv(module_args), **(complex_args or {}))
        time.sleep(int(arguments.get("seconds", 0)) / 6.0)
        return ReturnData(conn=conn, result={"failed": "prompt" in arguments, "msg": arguments})
