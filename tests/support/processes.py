"""Running programs from tests: to their end, or in the background until teardown."""

import contextlib
import os
import shlex
import signal
import subprocess
import time


def run(command, *, stdin=None, status=0, text=True, timeout=60, **options):
    """Runs a command to its end and asserts its exit status (None takes any)."""
    command = [str(word) for word in command]
    if stdin is None:
        stdin = "" if text else b""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with Processes() as processes:
        process = processes.start(command, text=text, **pipes, **options)
        try:
            out, err = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired as late:
            problem = f"{shlex.join(command)} still ran after {timeout} s:\n{_text(late.stderr)}"
            raise AssertionError(problem) from None
    assert status in (None, process.returncode), (
        f"{shlex.join(command)} exited with {process.returncode}, not {status}:\n{_text(err)}"
    )
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _text(output):
    return output.decode(errors="replace") if isinstance(output, bytes) else output or ""


def kill(process):
    """Ends a process of `Processes` and its group. TensorFlow can outlast SIGTERM."""
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Processes:
    """Background processes, each in a group of its own, ended on leaving the `with` block."""

    def __init__(self):
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._started):
            kill(process)
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                with contextlib.suppress(BrokenPipeError):
                    pipe.close()

    def start(self, command, *, log=None, **options):
        """Starts a command. Its output is appended to the file `log`, if there is one."""
        options.setdefault("stdin", subprocess.DEVNULL)
        with contextlib.ExitStack() as files:
            if log:
                options["stdout"] = options["stderr"] = files.enter_context(open(log, "ab"))
            words = [str(word) for word in command]
            process = subprocess.Popen(words, start_new_session=True, **options)
        self._started.append(process)
        return process


def wait_until(condition, what, *, timeout=60, log=None):
    """Polls `condition` and returns its first true value. A failure shows the end of `log`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            tail = log.read_text(errors="replace")[-3000:] if log else ""
            raise AssertionError(f"waited {timeout} s for {what}\n{tail}")
        time.sleep(0.05)
    return value
