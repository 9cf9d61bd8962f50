"""Runs the host's own programs. Like all of the probe, it must work on Python 2.7."""

import os
import subprocess


class SourceError(Exception):
    """Something that cannot be had, in the source's own words."""


def run(argv, stdin=""):
    # type: (list[str], str) -> tuple[int, str, str]
    """The exit status, and what the program wrote to each stream."""
    try:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=dict(os.environ, LC_ALL="C"),
        )
    except OSError as error:
        return 127, "", "%s: %s" % (argv[0], error.strerror)
    output, errors = process.communicate(stdin.encode("utf-8"))
    return process.returncode, _plain(output), _plain(errors)


def _plain(data):
    # type: (bytes) -> str
    """ASCII alone, which is the one kind of text that both Pythons treat alike."""
    return str(data.decode("ascii", "ignore"))
