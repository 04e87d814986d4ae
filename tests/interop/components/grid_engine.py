"""A real Grid Engine of two hosts, with two slots on each."""

import re
import shlex

import pytest
from support.components import component
from support.environment import clean_environment
from support.processes import Processes, run, wait_until

from components.network import Hosts

HOSTS = {"ge1": "10.4.0.1", "ge2": "10.4.0.2"}
SLOTS = 2
PROGRAMS, SHARE = "/usr/lib/gridengine", "/usr/share/gridengine"


def with_settings(text, **settings):
    """One of Grid Engine's lists of `name value` lines, with some values replaced."""
    for name, value in settings.items():
        text, count = re.subn(rf"(?m)^{name}\s.*$", f"{name} {value}", text)
        assert count == 1, f"there is no setting {name} in:\n{text}"
    return text


class GridEngine:
    """Its parallel environment `fill` fills one host first, and `spread` takes turns."""

    def __init__(self, folder, processes, hosts):
        self._root = folder
        self._unpacked = component("gridengine")
        self.hosts = {name: hosts.add(name, address) for name, address in HOSTS.items()}
        self._master = next(iter(self.hosts.values()))
        self.log = folder / "daemons.log"
        self._make_cell()
        processes.start(self._on(self._master, "sge_qmaster"), env=self._env(), log=self.log)
        wait_until(self._master_answers, "Grid Engine's master", log=self.log)
        self._make_queue()
        for host in self.hosts.values():
            processes.start(self._on(host, "sge_execd"), env=self._env(), log=self.log)
        wait_until(self._all_report, "Grid Engine's hosts", log=self.log)

    def _env(self):
        libraries = [PROGRAMS, *map(str, self._unpacked.glob("lib/*"))]
        variables = {
            "SGE_ROOT": self._root,
            "SGE_CELL": "default",
            "SGE_QMASTER_PORT": 6444,
            "SGE_EXECD_PORT": 6445,
            "SGE_ND": 1,  # The daemons stay in the foreground.
            "LD_LIBRARY_PATH": ":".join(libraries),
        }
        environment = clean_environment(self._root, variables)
        return environment | {"PATH": f"{PROGRAMS}:{environment['PATH']}"}

    def _on(self, host, *words):
        """Its paths are fixed, so each of its programs sees the packages laid over /usr."""
        layers = shlex.quote(f"lowerdir={self._unpacked}/usr:/usr")
        script = f'mount -t overlay overlay -o {layers} /usr && exec "$@"'
        return host.command("unshare", "--mount", "sh", "-c", script, "sh", *words)

    def run(self, *words, env=None, **options):
        """Runs qconf, qsub or the like, with the options of `run`."""
        variables = self._env() | (env or {})
        return run(self._on(self._master, *words), env=variables, cwd=self._root, **options)

    def _write(self, name, text):
        (self._root / name).write_text(text)
        return self._root / name

    def _default(self, name):
        return (self._unpacked / SHARE.lstrip("/") / f"default-{name}").read_text()

    def _make_cell(self):
        root = self._root
        for name in ("default/common", "db", "qmaster/job_scripts", "execd"):
            (root / name).mkdir(parents=True)
        (root / "util").symlink_to(f"{SHARE}/util")
        architecture = self.run(f"{SHARE}/util/arch").stdout.strip()
        for name in ("bin", "utilbin", "lib"):
            (root / name).mkdir()
            (root / name / architecture).symlink_to(PROGRAMS)
        self._write("default/common/act_qmaster", f"{self._master.name}\n")
        bootstrap = with_settings(
            self._default("bootstrap"),
            admin_user="none",
            spooling_params=root / "db",
            binary_path=root / "bin",
            qmaster_spool_dir=root / "qmaster",
        )
        self._write("default/common/bootstrap", bootstrap)
        configuration = with_settings(
            self._default("configuration"),
            execd_spool_dir=root / "execd",
            mailer="/bin/true",
            login_shells="none",
            min_uid=0,
            min_gid=0,
            load_report_time="00:00:01",
        )
        self.run("spoolinit", "berkeleydb", "libspoolb", root / "db", "init")
        for kind, source in [
            ("configuration", self._write("configuration", configuration)),
            ("complexes", root / "util/resources/centry"),
            ("usersets", root / "util/resources/usersets"),
            ("managers", "root"),
        ]:
            self.run("spooldefaults", kind, source)

    def _edit(self, *words, **settings):
        """Runs a qconf that opens an editor, and changes these settings in it."""
        edits = " ".join(f"-e 's|^{name} .*|{name} {value}|'" for name, value in settings.items())
        # qconf tells a change by the file's time.
        editor = self._write("editor", f'#!/bin/sh\nsed -i {edits} "$1"\ntouch -d tomorrow "$1"\n')
        editor.chmod(0o755)
        self.run("qconf", *words, env={"EDITOR": str(editor)})

    def _make_queue(self):
        for name in HOSTS:
            self.run("qconf", "-as", name)
            self.run("qconf", "-ah", name, status=None)  # The master is on that list already.
        self._edit("-msconf", schedule_interval="0:0:1")
        for name, rule in {"fill": "$fill_up", "spread": "$round_robin"}.items():
            self._edit("-ap", name, slots=99, allocation_rule=rule, control_slaves="TRUE")
        self._edit(
            "-aq",
            "all.q",
            hostlist=" ".join(HOSTS),
            slots=SLOTS,
            pe_list="fill spread",
            load_thresholds="NONE",
            shell="/bin/sh",
        )

    def _master_answers(self):
        return self.run("qconf", "-sh", status=None).returncode == 0

    def _all_report(self):
        usable = self.run("qselect", "-q", "all.q", status=None).stdout.split()
        return len(usable) == len(HOSTS) and not self.run("qstat", "-f", "-qs", "u").stdout

    def job(self, script, *flags):
        """Submits a shell script, waits for its end, and returns all that it printed."""
        output = self._write("output", "")
        where = ["-cwd", "-V", "-j", "y", "-o", output]
        done = self.run("qsub", "-sync", "y", *where, *flags, stdin=script, status=None)
        assert done.returncode == 0, done.stdout + done.stderr + output.read_text()
        return output.read_text()


@pytest.fixture(scope="session")
def grid_engine(bridge, tmp_path_factory):
    with Hosts() as hosts, Processes() as processes:
        yield GridEngine(tmp_path_factory.mktemp("sge"), processes, hosts)
