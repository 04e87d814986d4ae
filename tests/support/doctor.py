"""Reads the report of `roster doctor`."""

import json


class Report(dict):
    """The JSON report of one run, whose exit status must agree with its checks."""

    def __init__(self, roster, *args, python="no-such-python", **options):
        done = roster("doctor", "--format=json", "--python", python, *args, status=None, **options)
        assert done.stdout, done.stderr
        super().__init__(json.loads(done.stdout))
        self.output = done.stdout + done.stderr
        self.checks = {check["name"]: check for check in self["checks"]}
        self.failed = [name for name, check in self.checks.items() if check["status"] == "failed"]
        assert done.returncode == (1 if self.failed else 0), self.output

    def expect(self, name, status, *words, fix=""):
        """Asserts a check's status, words of its detail, and a part of its fix."""
        check = self.checks[name]
        assert check["status"] == status, check
        assert all(word in check["detail"] for word in words), check
        assert fix in (check["fix"] or ""), check
        assert check["fix"] or status != "failed", check


def tpu(*ports, name="oak", **node):
    """An entry of the emulator's `tpus`, whose workers are ports on loopback."""
    workers = [{"ipAddress": "127.0.0.1", "port": port} for port in ports]
    return {"name": name, "node": {"networkEndpoints": workers, **node}}
