"""`roster status` and the other verbs, and the events of a job."""

import json
from datetime import datetime
from pathlib import Path


class Control:
    """Asks a job's agents. They are told apart by process id, since tests share this machine."""

    def __init__(self, roster, job):
        self._roster = roster
        self._job = job

    def words(self, name, *words):
        return [*words, f"--pid={self._job.agents[name].pid}"]

    def ask(self, name, *words, **options):
        return self._roster(*self.words(name, *words), **options)

    def status(self, name):
        return json.loads(self.ask(name, "status", "--format=json").stdout)

    def until(self, name, condition, what):
        """Waits for a status that meets the condition, and gives it."""

        def look():
            done = self.ask(name, "status", "--format=json", status=None)
            shown = done.returncode == 0 and json.loads(done.stdout)
            return shown and condition(shown) and shown

        return self._job.until(look, what)

    def until_roles(self, name, *wanted):
        return self.until(name, lambda shown: roles(shown) == list(wanted), f"the roles {wanted}")


def roles(status):
    return [each["role"] for each in status["hosts"]]


def seconds_between(one, other):
    first, last = (datetime.fromisoformat(each["time"]) for each in (one, other))
    return (last - first).total_seconds()


def read_events(path, kind=None):
    """Fails unless every line is whole."""
    text = Path(path).read_text() if Path(path).exists() else ""
    assert text == "" or text.endswith("\n")
    events = map(json.loads, text.split("\n")[:-1])
    return [each for each in events if kind in (None, each["event"])]
