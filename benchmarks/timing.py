"""Times a command, and prints a row beside its peer's."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Timing:
    seconds: float
    megabytes: float  # the peak of its largest single process
    output: str


def timed(command, env=None):
    with tempfile.TemporaryFile("w+") as output:
        start = time.monotonic()
        process = subprocess.Popen(
            command, shell=True, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        output.seek(0)
        if status:
            sys.exit(f"failed: {command}\n{output.read()[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / 1024, output.read())


def interleaved(*commands, rounds=5, measure=timed):
    """Each command's median round."""
    runs = zip(*([measure(command) for command in commands] for _ in range(rounds)), strict=True)
    medians = [(statistics.median_low(t.seconds for t in timings), timings) for timings in runs]
    return [next(t for t in timings if t.seconds == median) for median, timings in medians]


def show(label, timing, beside=None, note=""):
    ratio = f"{timing.seconds / beside.seconds:6.2f}x" if beside else " " * 7
    row = f"{label:<46} {timing.seconds:7.2f} s {ratio} {timing.megabytes:5.0f} MB  {note}"
    print(row.rstrip(), flush=True)
