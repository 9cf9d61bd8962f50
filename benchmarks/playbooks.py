"""osc's playbooks on sandbox hosts, beside stock Ansible: playbooks.py HOSTS..."""

import re
import sys
from dataclasses import replace
from functools import partial

from timing import interleaved, show, timed


def playbooks_of(engine, hosts):
    provision = f"provision --name=bench --ose-version=3.1 --num-nodes={hosts - 1}"
    timing = timed(f"{sys.executable} peers/engine {engine} {provision}")
    timed("osc delete bench")
    seconds = re.findall(r"^playbook took (\S+)$", timing.output, re.MULTILINE)
    return replace(timing, seconds=sum(map(float, seconds)))


for count in map(int, sys.argv[1:]):
    measure = partial(playbooks_of, hosts=count)
    own, stock = interleaved("osc", "stock", rounds=3 if count < 10 else 1, measure=measure)
    show(f"playbooks on {count} hosts, osc", own)
    show("  stock ansible-playbook", stock, own)
