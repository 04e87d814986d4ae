"""The systemd unit, and the manual's scripts that set it up on a VM."""

import configparser
import re
import shlex
import shutil

import pytest
from support.manual import ROOT, blocks
from support.processes import run, wait_until

UNIT = ROOT / "examples/roster.service"


def complaints(unit):
    """What systemd finds wrong. It only warns of a bad setting, and still exits with 0."""
    done = run(["systemd-analyze", "verify", "--recursive-errors=no", unit], status=None)
    return done.stdout + done.stderr or done.returncode


def settings(unit):
    parsed = configparser.ConfigParser(interpolation=None)
    parsed.read_string(unit.read_text())
    return parsed


def test_systemd_accepts_the_unit():
    assert not complaints(UNIT)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("KillMode=", "KilMode="), ("=on-abnormal", "=on-crash"), ("=/bin/sh", "=/bin/no-shell")],
)
def test_systemd_notices_a_mistake(tmp_path, right, wrong):
    (tmp_path / UNIT.name).write_text(UNIT.read_text().replace(right, wrong))
    assert wrong.strip("=") in complaints(tmp_path / UNIT.name)


def test_the_unit_keeps_the_manuals_promises():
    unit = settings(UNIT)
    assert {"network.target", "network-online.target"} <= set(unit["Unit"]["After"].split())
    assert "DefaultDependencies" not in unit["Unit"]  # They stop it at a shutdown.
    promised = {"KillMode": "mixed", "Restart": "on-abnormal", "SuccessExitStatus": "143"}
    promised |= {"TimeoutStopSec": "5min", "OOMPolicy": "continue"}
    assert {key: unit["Service"][key] for key in promised} == promised


class Machine:
    """A VM's files in a folder, with stand-ins for the cloud's command and systemd's manager."""

    def __init__(self, roster, processes, root):
        self.roster, self.processes, self.root = roster, processes, root
        self.unit = root / "etc/systemd/system/roster.service"
        for folder in ("bucket", "tools", "usr/local/bin", "etc/systemd/system"):
            (root / folder).mkdir(parents=True)
        (root / "bucket/roster").write_text(f'#!/bin/sh\nexec {roster.path} "$@"\n')
        shutil.copy(UNIT, root / "bucket")
        cloud = (
            f'if [ "$2" = cp ]; then cp "{root}/bucket/${{3##*/}}" "$4"; else printf %064d 7; fi'
        )
        self._tool("gcloud", cloud)
        self._tool("aws", cloud)
        self._tool("python", f'echo "$RANK $*" >{root}/worker; exec sleep 600')
        self._tool(
            "systemctl",
            f'case "$*" in "start roster" | "enable --now roster") touch {root}/started ;; esac\n'
            f'[ "$1" != enable ] || {shutil.which("systemctl")} --root {root} enable "$3"',
        )

    def _tool(self, name, script):
        (self.root / "tools" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.root / "tools" / name).chmod(0o755)

    def _moved(self, text):
        return re.sub(r"/(etc|usr/local)/", rf"{self.root}\g<0>", text)

    def _env(self, more=None):
        path = f"{self.root}/tools:{self.root}/usr/local/bin:/usr/bin:/bin"
        return self.roster.env({"PATH": path} | (more or {}))

    def boot(self, script):
        # There is no GPU here.
        script = self._moved(script).replace("--nproc-per-node gpu", "--nproc-per-node 1")
        run(["sh", "-ec", script], env=self._env())
        assert (self.root / "started").exists()

    def start_and_stop(self, env):
        """Runs the unit's command until it has a worker, and signals it as systemd would."""
        command = shlex.split(self._moved(settings(self.unit)["Service"]["ExecStart"]))
        log, worker = self.root / "journal", self.root / "worker"
        main = self.processes.start(command, env=self._env(env), log=log)
        wait_until(lambda: worker.exists() and worker.read_text(), "a worker", log=log)
        assert worker.read_text() == "0 /opt/train.py\n"
        worker.unlink()
        main.terminate()
        # A shell that had not been replaced by the agent would die of the signal.
        assert main.wait(timeout=60) == 143, log.read_text()


def script_with(page, words):
    (found,) = [each.text for each in blocks(ROOT / "docs" / page) if words in each.text]
    return found


@pytest.mark.parametrize("cloud", ["gce", "ec2"])
def test_a_vms_script_starts_the_job(roster, processes, emulator, aws, tmp_path, cloud):
    emulator.apply(
        groups=[{"name": "g", "managed": True}],
        vms=[{"name": "oak", "ip": "127.0.0.1", "group": "g"}],
    )
    (instance,) = aws.world.add(group="g", ip="127.0.0.1")
    env = emulator.env(vm="oak") if cloud == "gce" else aws.env(instance)
    machine = Machine(roster, processes, tmp_path)

    machine.boot(script_with("installing.md", f"exec roster run {cloud}"))
    assert not complaints(machine.unit)
    enabled = (machine.unit.parent / "multi-user.target.wants/roster.service").is_symlink()
    assert enabled == (cloud == "ec2")  # A startup script runs at every boot, and user data once.
    machine.start_and_stop(env)

    page = {"gce": "google.md", "ec2": "ec2.md"}[cloud]
    (tmp_path / "etc/roster/job.sh").write_text(script_with(page, "export ROSTER_SECRET"))
    machine.start_and_stop(env)
