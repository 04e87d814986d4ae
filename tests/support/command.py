"""The `roster` command, as the tests run it."""

import subprocess

from support.environment import clean_environment
from support.processes import run


class Roster:
    """Runs the built command in a clean environment with a scratch home directory."""

    def __init__(self, path, home, processes):
        self.path = path
        self.home = home
        self._processes = processes

    def env(self, extra=None):
        """The command's environment, with `extra` on top."""
        return clean_environment(self.home, extra)

    def __call__(self, *args, env=None, **options):
        """Runs to the end. Takes `stdin`, `status`, `text`, `timeout` and Popen's options."""
        return run([self.path, *args], env=self.env(env), **options)

    def start(self, *args, env=None, **options):
        """Returns a Popen, with text pipes for its output, that is ended at teardown."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return self._processes.start([self.path, *args], env=self.env(env), **pipes | options)
