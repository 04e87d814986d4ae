"""`run --preload`: a worker that waited is as one that started cold."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
from support.job import is_alive

LIBRARY = """
import os, random
SEED = random.random()
PRIORITY = (os.nice(0), os.sched_getscheduler(0))
print("the library is imported")
with open(os.environ["JOB"] + "/imports", "a") as file:
    print(os.getpid(), file=file)
"""

# It describes itself, and then ends as `Worker` tells it to.
SCRIPT = """
import sys
was_warm = "library" in sys.modules
import atexit, json, os, signal, traceback
import library
from pathlib import Path

job, get = Path(os.environ["JOB"]), os.environ.get
status = dict(line.split(":") for line in open("/proc/self/status"))
streams = (sys.stdin, sys.stdout, sys.stderr)
same = {
    "arguments": [sys.argv, sys.orig_argv, Path("/proc/self/cmdline").read_text()],
    "interpreter": [sys.executable, status["Name"], str(sys.flags), sys.path, os.getcwd()],
    "main": [__name__, sorted(globals()), globals().get("__file__"), __package__],
    "stack": [each.filename for each in traceback.extract_stack()],
    "variables": [str(type(os.environ)), dict(os.environ)],
    "streams": [[each.isatty(), each.line_buffering, each.write_through] for each in streams],
    "input": sys.stdin.read(),
    "files": len(os.listdir("/proc/self/fd")),
    "signals": [status[each] for each in ("SigBlk", "SigIgn", "SigCgt")],
    "session": os.getsid(0) == os.getpid(),
    "priority": [os.nice(0), os.sched_getscheduler(0)],
    "hooks": [repr(sys.modules.get("sitecustomize")), len(sys.meta_path)],
}
own = {"warm": was_warm, "seed": library.SEED, "hash": hash("x"), "import": library.PRIORITY}
(job / f"{os.getpid()}.json").write_text(json.dumps(own | {"same": same}))
atexit.register(print, "cleaned up")
signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("saved")))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGUSR2])
names = ("ROSTER_ROUND", "RANK", "WORLD_SIZE", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR")
with open(job / "started", "a") as file:
    file.write(" ".join([get("HOST"), str(os.getpid()), *map(get, names), "0\\n"]))
print("running")
if signal.sigwaitinfo([signal.SIGUSR1, signal.SIGUSR2]).si_signo == signal.SIGUSR2:
    sys.exit(3)
"""

OF_THE_ROUND = ("ROSTER_ROUND", "TORCHELASTIC_RESTART_COUNT", "TORCHELASTIC_ERROR_FILE")
OF_THE_ROUND += ("MASTER_PORT", "PET_MASTER_PORT", "JAX_COORDINATOR_ADDRESS")
READY = "the waiting interpreters are ready"


@pytest.fixture
def job(job):
    (job.folder / "library.py").write_text(LIBRARY)
    (job.folder / "train.py").write_text(SCRIPT)
    job.source = ""
    job.flags = ["--preload=library", "--max-restarts=2", "--verbose"]
    job.command = [sys.executable, job.folder / "train.py"]
    return job


def seen_by(job, worker):
    return json.loads((job.folder / f"{worker.pid}.json").read_text())


def until_ready(job, name="oak", times=1):
    job.until(lambda: job.said(name).count(READY) >= times, "the waiting interpreters")


def waiting(job):
    started = {each.pid for each in job.workers()}
    return [int(pid) for (pid,) in job.rows("imports") if int(pid) not in started]


def restart(job, workers):
    workers[0].fail()
    return job.next_round(len(workers))


@pytest.mark.parametrize(
    ("words", "path"),
    [
        ("-u train.py -c ${local_rank} --", None),
        ("-X utf8 -Wdefault -Bm train", "/no/such/folder:"),
    ],
)
def test_a_warm_worker_is_as_a_cold_one(job, words, path):
    (job.folder / "input").write_text("all of it")
    job.command = [sys.executable, *words.split(), "", "a b\n"]
    job.variables = {"PYTHONPATH": path, "LANG": None, "RANK": "0", "ROSTER_SECRET": "s" * 32}
    with open(job.folder / "input") as given:
        log = job.folder / "oak.log"
        job.launch("oak", "--nproc-per-node=2", cwd=job.folder, stdin=given, log=log)
    cold = job.next_round(2)
    until_ready(job)
    prepared = waiting(job)
    warm = restart(job, cold)

    assert {each.pid for each in warm} == set(prepared)
    for before, after in zip(cold, warm, strict=True):
        both = [seen_by(job, each) for each in (before, after)]
        assert [each["warm"] for each in both] == [False, True]
        rounds = [
            {name: each["same"]["variables"][1].pop(name) for name in OF_THE_ROUND} for each in both
        ]
        assert both[0]["same"] == both[1]["same"]
        assert rounds[1]["ROSTER_ROUND"] == "2" and rounds[1]["TORCHELASTIC_RESTART_COUNT"] == "1"
        assert both[1]["import"] != both[1]["same"]["priority"]
    for state in ("seed", "hash"):
        assert len({seen_by(job, each)[state] for each in cold + warm}) == 4
    job.finish(warm)
    assert job.said("oak").count("[1] the library is imported\n") == 2
    assert job.said("oak").count("] cleaned up") == 4 and "cold" not in job.said("oak")


@pytest.mark.parametrize(
    ("ending", "status", "words"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("sys.exit(7)", 7, "exited with status 7"),
        ("raise KeyboardInterrupt", 130, "ended by signal 2"),
    ],
)
def test_it_runs_the_script_as_it_is_then_and_ends_as_that_does(job, ending, status, words):
    job.flags[1] = "--max-restarts=1"
    job.launch("oak")
    (worker,) = job.next_round(1)
    until_ready(job)
    (job.folder / "train.py").write_text(f"import sys; sys.modules['library']\n{ending}")
    worker.fail()
    assert job.status("oak") == status
    assert words in job.said("oak").partition("error: ")[2]
    assert "sitecustomize" not in job.said("oak")


def test_every_restart_is_warm_and_a_planned_end_leaves_nothing(job, control):
    job.source = "static:" + job.address("oak")
    job.start("oak")
    workers = job.next_round(1)
    for times in (1, 2):
        until_ready(job, times=times)
        # Slurm gives its warning to every process.
        os.kill(waiting(job)[0], signal.SIGUSR1)
        control.ask("oak", "restart")
        workers = job.next_round(1)
        assert seen_by(job, workers[0])["warm"]
    until_ready(job, times=3)
    control.ask("oak", "stop")
    assert job.status("oak") == 143
    assert job.said("oak").count("saved\n") == 3 and "warning: kill" not in job.said("oak")
    assert len(waiting(job)) == 1 and not is_alive(waiting(job)[0])


def test_a_spare_takes_over_warm(job):
    job.source = f"file:{job.folder}/hosts"
    job.flags += ["--wait-for=2", "--nproc-per-node=2"]
    job.list("oak", "fir", "elm")
    for name in ("oak", "fir"):
        job.start(name)
    job.next_round(4)
    job.start("elm")
    for name in job.agents:
        until_ready(job, name)
    prepared = waiting(job)
    job.kill("fir")
    workers = job.next_round(4)
    assert [each.host for each in workers] == ["oak", "oak", "elm", "elm"]
    assert all(seen_by(job, each)["warm"] for each in workers)
    lost = set(prepared) - {each.pid for each in workers}
    assert len(lost) == 2 and not any(map(is_alive, lost))
    job.finish(workers)


def test_the_hang_of_a_warm_worker_is_reported_with_its_own_stack(job):
    job.flags = ["--preload=library", "--max-restarts=1", "--verbose", "--hang-timeout=2"]
    (job.folder / "train.py").write_text(
        "import os, sys, time\n"
        "while 'library' not in sys.modules:\n"
        "    print('step'); time.sleep(0.1)\n"
        "    if os.path.exists(os.environ['JOB'] + '/go'): sys.exit(3)\n"
        "def stall(): print('last'); time.sleep(600)\n"
        "stall()"
    )
    job.launch("oak")
    until_ready(job)
    (job.folder / "go").touch()
    assert job.status("oak") == 124
    assert "in stall, train.py:5" in job.said("oak")


def kill_it(job):
    os.kill(waiting(job)[0], signal.SIGKILL)
    job.until_said("oak", "has died")


def edit_the_library(job):
    (job.folder / "library.py").write_text(LIBRARY + "# New")


def stop_it(job):
    os.kill(waiting(job)[0], signal.SIGSTOP)


@pytest.mark.parametrize(
    ("harm", "why"),
    [(kill_it, "has died"), (edit_the_library, "which has changed"), (stop_it, "does not answer")],
)
def test_an_interpreter_that_is_spoilt_gives_a_cold_start_and_is_replaced(job, harm, why):
    job.launch("oak")
    workers = job.next_round(1)
    until_ready(job)
    (spoilt,) = waiting(job)
    harm(job)
    workers = restart(job, workers)
    assert not seen_by(job, workers[0])["warm"]
    until_ready(job, times=2)
    assert why in job.said("oak").partition("1 worker starts cold, because")[2]
    assert not is_alive(spoilt)
    workers = restart(job, workers)
    assert seen_by(job, workers[0])["warm"]


@pytest.mark.parametrize(
    ("module", "why"),
    [
        ("import no_such_module", "cannot import first: ModuleNotFoundError"),
        ("import os; os.getenv('RANK')", "has no RANK yet, which is used when first is imported"),
        ("import os; os.environ['MASTER_PORT'] = '1'", "has no MASTER_PORT yet"),
        ("import sys; sys.path.insert(0, 'vendor')", "cannot keep the order of sys.path"),
        (
            "import library, time; time.sleep(0.05); open(library.__file__, 'a').write('#')",
            "has imported",
        ),
        ("import os; os.open(os.environ['JOB'] + '/nvidia-uvm', os.O_CREAT)", "has started CUDA"),
        (
            "import sys; sys.modules['torch.cuda'] = sys.modules[__name__]\n"
            "is_initialized = lambda: True",
            "has started CUDA",
        ),
    ],
)
def test_a_module_that_cannot_wait_is_named_before_the_first_restart(job, module, why):
    (job.folder / "first.py").write_text(module)
    job.launch("oak", "--preload=first")
    workers = job.next_round(1)
    job.until_said("oak", f"--preload: the waiting interpreter {why}")
    (worker,) = restart(job, workers)
    assert not seen_by(job, worker)["warm"]
    job.until_said("oak", f"cold, because the waiting interpreter {why}")


def test_one_that_is_not_ready_goes_on_for_the_next_restart(job):
    (job.folder / "slow.py").write_text(
        "import os, time\nwhile not os.path.exists(os.environ['JOB'] + '/go'): time.sleep(0.01)"
    )
    job.launch("oak", "--preload=slow")
    workers = job.next_round(1)
    (pid,) = job.until(lambda: waiting(job), "the first import")
    workers = restart(job, workers)
    job.until_said("oak", "cold, because the waiting interpreter is not ready yet")
    (job.folder / "go").touch()
    until_ready(job)
    assert restart(job, workers)[0].pid == pid


def test_a_python_that_skips_the_hook_never_runs_the_script_early(job):
    wrapper = job.folder / "python"
    wrapper.write_text(f'#!/bin/sh\nexec {sys.executable} -E "$@"')
    wrapper.chmod(0o755)
    job.command[0] = wrapper
    job.launch("oak")
    workers = job.next_round(1)
    job.until_said("oak", "does not load sitecustomize")
    job.finish(workers)
    assert len(job.rows("imports")) == 1


def test_the_users_own_sitecustomize_still_runs_first(job):
    (job.folder / "site").mkdir()
    (job.folder / "site/sitecustomize.py").write_text("import builtins; builtins.MARK = 1")
    (job.folder / "library.py").write_text(LIBRARY + "MARK")
    job.variables["PYTHONPATH"] = job.folder / "site"
    job.launch("oak")
    workers = job.next_round(1)
    until_ready(job)
    seen = seen_by(job, restart(job, workers)[0])
    assert seen["warm"] and str(job.folder / "site") in seen["same"]["hooks"][0]


def test_a_user_who_may_not_raise_a_priority_gets_a_worker_at_the_usual_one(job):
    drop = ["setpriv", "--bounding-set=-sys_nice,-sys_admin"] if os.getuid() == 0 else []
    job.launch("oak", prefix=drop)
    (cold,) = job.next_round(1)
    until_ready(job)
    (warm,) = restart(job, [cold])
    seen = seen_by(job, warm)
    assert seen["same"]["priority"] == seen_by(job, cold)["same"]["priority"] != seen["import"]
    group = Path(f"/proc/{warm.pid}/autogroup")
    assert not group.exists() or "nice 10" not in group.read_text()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--preload=torch -- sh train.sh", "needs a command that is Python itself"),
        ("--preload=torch --no-python ./train.py", "needs a command that is Python itself"),
        ("--preload=torch -- python3 -uI train.py", "cannot work with Python's -I"),
        ("--preload=torch -- python3 -W error", "no script and no module"),
        ("--preload=torch,train src/train.py", "is the script itself"),
        ("--preload=my.train -m my.train", "is the script itself"),
        ("--preload=torch;rm -- python3 train.py", "not the name of a module"),
    ],
)
def test_what_cannot_be_preloaded_is_refused(roster, words, complaint):
    assert complaint in roster("run", *words.split(), status=1).stderr
