"""What a person sees of the workers: `--show-ranks`, and a lone worker's terminal."""

import contextlib
import fcntl
import os
import signal
import sys
import termios

import pytest


class Terminal:
    """A job's agent in the foreground of a terminal."""

    def __init__(self, job):
        self._job = job
        self._shown = b""
        self.ours, self.theirs = os.openpty()
        os.set_blocking(self.ours, False)
        termios.tcsetwinsize(self.ours, (30, 100))

    def close(self):
        os.close(self.ours)
        os.close(self.theirs)

    def start(self, *flags, **streams):
        def take_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        self._job.source = ""
        self._job.variables["TERM"] = "xterm"
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs) | streams
        self._job.launch("oak", *flags, preexec_fn=take_terminal, **streams)

    def shown(self):
        with contextlib.suppress(BlockingIOError):
            while block := os.read(self.ours, 65536):
                self._shown += block
        return self._shown.decode()

    def until(self, text, times=1):
        self._job.until(lambda: self.shown().count(text) >= times, f"{text!r} on the terminal")

    def type(self, keys):
        os.write(self.ours, keys.encode())

    def echoes(self):
        return bool(termios.tcgetattr(self.theirs)[3] & termios.ECHO)


@pytest.fixture
def terminal(job):
    with contextlib.closing(Terminal(job)) as made:
        yield made


def python(job, code):
    job.command = [sys.executable, "-c", f"import os, sys\n{code}"]


def test_only_the_chosen_ranks_are_shown_and_nothing_is_lost(job):
    job.flags = ["--nproc-per-node=2", "--show-ranks=0,2", f"--log-dir={job.folder}/logs"]
    job.script("""
    echo out $RANK; echo err $RANK >&2; touch "$JOB/said.$RANK"
    [ $RANK = 3 ] || exec sleep 600
    until [ $(ls "$JOB"/said.* | wc -l) = 4 ]; do sleep 0.01; done; exit 5""")
    job.start_all("oak", "fir")
    assert job.statuses() == {5}
    for name, rank in (("oak", 0), ("fir", 2)):
        shown = [line for line in job.said(name).splitlines() if line.startswith("[")]
        assert sorted(shown) == [f"[{rank}] err {rank}", f"[{rank}] out {rank}"]
        assert "rank 3 on" in job.said(name) and "\n  err 3" in job.said(name)
    kept = (job.folder / "logs/round-1.rank-1.log").read_text()
    assert sorted(kept.splitlines()) == ["err 1", "out 1"]


def test_a_hidden_ranks_output_is_progress(roster):
    script = "[ $RANK = 0 ] || for _ in $(seq 15); do echo step; sleep 0.1; done"
    flags = ["--nproc-per-node=2", "--show-ranks=0", "--hang-timeout=1", "--start-timeout=1"]
    assert roster("run", *flags, "--", "sh", "-c", script).stdout == ""


def test_ranks_that_the_job_lacks_get_a_warning(roster):
    done = roster("run", "--show-ranks=8", "--", "echo", "hidden")
    assert done.stdout == "" and "--show-ranks hides all output" in done.stderr


def test_a_debugger_in_a_hidden_rank_is_shown(job, terminal):
    python(job, "if os.environ['RANK'] == '1': breakpoint()")
    terminal.start("--nproc-per-node=2", "--show-ranks=0")
    terminal.until("[1] (Pdb) ")
    terminal.type("p 6 * 7\n")
    terminal.until("42")
    terminal.type("continue\n")
    assert job.status("oak") == 0


def test_a_lone_worker_has_a_terminal_of_the_same_size(job, terminal):
    python(job, "print(*map(os.isatty, (0, 1, 2)), *os.get_terminal_size(2), '\\033[1m')")
    terminal.start(f"--log-dir={job.folder}/logs")
    assert job.status("oak") == 0
    terminal.until("True True True 100 30 \033[1m\r\n")
    kept = (job.folder / "logs/round-1.rank-0.log").read_bytes()
    assert kept == b"True True True 100 30 \033[1m\n"


def test_a_stream_that_is_redirected_is_no_terminal(job, terminal):
    python(job, "print(*map(os.isatty, (1, 2)))")
    with open(job.folder / "out", "w") as out:
        terminal.start(stdout=out)
    assert job.status("oak") == 0
    assert (job.folder / "out").read_text() == "False True\n"


def test_several_workers_keep_their_pipes(job, terminal):
    python(job, "print(*map(os.isatty, (1, 2)))")
    terminal.start("--nproc-per-node=2")
    terminal.until("] False False", times=2)


def test_a_terminal_loses_nothing_that_a_worker_writes_as_it_fails(job, terminal):
    python(job, "os.write(2, b'line\\n' * 4000 + b'the cause\\n'); os._exit(3)")
    terminal.start()
    terminal.until("the cause", times=2)
    assert job.status("oak") == 3
    assert terminal.shown().partition("the cause")[0].count("line") == 4000


def test_pdb_has_its_history_and_the_terminal_outlives_it(job, terminal):
    python(job, "breakpoint()")
    terminal.start("--hang-timeout=600")
    terminal.until("(Pdb) ")
    terminal.type("p 6 * 7\r")
    terminal.until("(Pdb) ", times=2)
    terminal.type("\033[A\r")
    terminal.until("42", times=2)
    assert not terminal.echoes()
    job.agents["oak"].terminate()
    job.status("oak")
    assert terminal.echoes()


def test_single_keys_reach_a_pager_that_reads_standard_error(job, terminal):
    python(job, "import tty; tty.setcbreak(2); print('more?'); print('got', os.read(2, 1))")
    terminal.start()
    terminal.until("more?")
    terminal.type("q")
    terminal.until("got b'q'")


def test_what_is_typed_for_the_shell_stays_there(job, terminal):
    python(job, "import time; print('working'); time.sleep(0.5)")
    terminal.start()
    terminal.until("working")
    assert terminal.echoes()
    terminal.type("next\n")
    assert job.status("oak") == 0
    os.set_blocking(terminal.theirs, False)
    assert os.read(terminal.theirs, 100) == b"next\n"


def test_ctrl_c_ends_a_lone_worker_and_its_two_streams_keep_their_order(job, terminal):
    python(job, "for n in range(400): print(n, file=(sys.stdout, sys.stderr)[n % 2])\ninput()")
    terminal.start("--max-restarts=5")
    terminal.until("".join(f"{n}\r\n" for n in range(400)))
    terminal.type("\x03")
    assert job.status("oak") == -signal.SIGINT
    assert terminal.echoes() and terminal.shown().count("399") == 1


def test_what_only_resembles_a_prompt_does_not_put_off_a_hang(job, terminal):
    python(job, "import time; print('Loading (lmdb) 3/10', end=''); time.sleep(600)")
    terminal.start("--hang-timeout=1")
    assert job.status("oak") == 124


def test_another_debuggers_prompt_puts_off_a_hang(job, terminal):
    python(job, "import time; print('(gdb) ', end=''); time.sleep(2.5)")
    terminal.start("--hang-timeout=1")
    assert job.status("oak") == 0


def test_a_warm_worker_has_the_terminal_from_its_first_import(job, terminal):
    (job.folder / "colours.py").write_text("import sys; IS_ON = sys.stdout.isatty()")
    job.variables["PYTHONPATH"] = job.folder
    python(job, "if 'colours' in sys.modules: print('on:', sys.modules['colours'].IS_ON)\ninput()")
    terminal.start("--preload=colours", "--max-restarts=1", "--verbose")
    terminal.until("are ready")
    terminal.type("\x04")
    terminal.until("on: True")
