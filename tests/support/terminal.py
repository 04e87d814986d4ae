"""Runs the command as if a person were watching."""

import contextlib
import os
import subprocess


def on_terminal(roster, *args, env=None):
    """All that the command writes when both of its outputs are a terminal."""
    ours, theirs = os.openpty()
    variables = roster.env({"TERM": "xterm", **(env or {})})
    with subprocess.Popen([roster.path, *args], stdout=theirs, stderr=theirs, env=variables):
        os.close(theirs)
        shown = b""
        # Linux reports the far end's closing as an error.
        with contextlib.suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    return shown.decode()
