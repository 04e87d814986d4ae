#pragma once

#include <string_view>

// A waiting interpreter runs the worker's own command line, and is held in `sitecustomize`, before
// Python has looked at the script. So it is Python itself that then starts the script, as it always
// does. .ci/lint checks both programs.
namespace roster::detail {

/// It turns into the worker's command, with the hook first on the path. Its arguments are the hook,
/// the modules, the round's variables, the worker's arguments and the number of the channel.
inline constexpr std::string_view preload_starter = R"python(
import sys

if sys.path[0] == "":
    del sys.path[0]  # The user's files must not shadow the modules below.

import os
import subprocess
import tempfile
import zipfile


def as_started(name: str) -> "list[bytes]":
    with open(f"/proc/self/{name}", "rb") as file:
        return file.read().split(b"\0")[:-1]


def start(hook: str, modules: str, variables: str, *arguments: str, channel: int) -> None:
    words = as_started("cmdline")
    python = words[: words.index(b"-c")]
    environment = dict(each.partition(b"=")[::2] for each in as_started("environ"))
    given_path = environment.get(b"PYTHONPATH")
    with tempfile.TemporaryFile() as file:
        settings = (channel, file.fileno(), given_path, modules.split(), variables.split())
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("sitecustomize.py", f"{hook}\nhold{settings!r}")
        file.flush()
        os.set_inheritable(file.fileno(), True)
        own_path = b"/proc/self/fd/%d" % file.fileno()
        environment[b"PYTHONPATH"] = own_path + b":" + given_path if given_path else own_path
        # Without the hook, the script would run at once, and beside the real workers.
        trial = subprocess.run(
            [*python, b"-c", b"", b"roster-trial"],
            executable=sys.executable,
            env=environment,
            close_fds=False,
            capture_output=True,
            input=b"",
        )
        if trial.returncode != 77:
            raise RuntimeError("this Python does not load sitecustomize from PYTHONPATH")
        os.execve(sys.executable, [*python, *map(os.fsencode, arguments)], environment)


try:
    start(*sys.argv[1:-1], channel=int(sys.argv[-1]))
except Exception as error:
    os.write(int(sys.argv[-1]), os.fsencode(f"could not be set up: {error}\n"))
os._exit(1)
)python";

/// It writes an empty line to the channel once it is ready, reads the round's variables, writes
/// another, and goes on at the next byte. Any other line says why it has given up.
inline constexpr std::string_view preload_hook = R"python(
import _signal  # `signal` could be the name of a user's module.
import importlib
import os
import sys
import time


class Unusable(Exception):
    pass


def set_session_nice(nice: int) -> None:
    """Where the kernel groups threads by session, their own priority counts only within it."""
    while True:
        try:
            with open("/proc/self/autogroup", "w") as file:
                file.write(str(nice))
        except BlockingIOError:  # It allows ten changes a second.
            time.sleep(0.1)
            continue
        except OSError:
            pass
        return


def set_policy(old: int, new: int) -> None:
    for thread in map(int, os.listdir("/proc/self/task")):
        try:
            if os.sched_getscheduler(thread) == old:
                os.sched_setscheduler(thread, new, os.sched_param(0))
        except ProcessLookupError:
            continue


class LowPriority:
    """It gives up only what it can take back, or the worker would stay slow."""

    def __enter__(self) -> None:
        self.nice = os.nice(0)
        try:
            self.is_reniced = os.nice(-1) < self.nice
        except OSError:
            self.is_reniced = False
        self.is_batch = not self.is_reniced and os.sched_getscheduler(0) == os.SCHED_OTHER
        if self.is_reniced:
            os.nice(11)
        if self.is_batch:
            set_policy(os.SCHED_OTHER, os.SCHED_BATCH)
        set_session_nice(10)

    def __exit__(self, *_: object) -> None:
        if self.is_reniced:
            os.setpriority(os.PRIO_PGRP, 0, self.nice)
        if self.is_batch:
            set_policy(os.SCHED_BATCH, os.SCHED_OTHER)
        set_session_nice(0)


def script_folder() -> "list[str]":
    """What Python will put first on the path."""
    script = sys.argv[0]
    if getattr(sys.flags, "safe_path", False):
        return []
    if script in ("-c", "-m"):
        return [os.getcwd()]
    if os.path.isdir(script) or script.endswith((".zip", ".pyz")):
        return [os.path.abspath(script)]
    return [os.path.dirname(os.path.realpath(script))]


def version_of(path: str) -> "tuple[int, int, int]":
    try:
        found = os.stat(path)
    except OSError:
        return 0, 0, 0
    return found.st_mtime_ns, found.st_ino, found.st_size


def module_files() -> "dict[str, str]":
    # A lazy module would load itself if it were asked.
    files = {
        name: object.__getattribute__(each, "__dict__").get("__file__")
        for name, each in list(sys.modules.items())
        if issubclass(type(each), type(sys))
    }
    return {name: each for name, each in files.items() if isinstance(each, str)}


def has_started_gpu() -> bool:
    cuda = sys.modules.get("torch.cuda")
    files = (os.path.realpath(f"/proc/self/fd/{each}") for each in os.listdir("/proc/self/fd"))
    return bool(cuda and cuda.is_initialized()) or any(
        each.endswith(("/nvidia-uvm", "/kfd")) for each in files
    )


class Imports:
    """The modules, and what they have taken for granted."""

    def __init__(self, modules: "list[str]") -> None:
        users: dict[str, str] = {}
        plain = type(os.environ)

        class Watched(plain):  # type: ignore[misc, valid-type]
            def __getitem__(self, name: str) -> object:
                users.setdefault(name, module)
                return super().__getitem__(name)

            def __setitem__(self, name: str, value: str) -> None:
                users.setdefault(name, module)
                super().__setitem__(name, value)

        self.users_of_variables = users
        self.sought_at: dict[str, int] = {}
        self.folder = script_folder()
        module = "sitecustomize"
        os.environ.__class__ = Watched
        self.customize()
        sys.path[:0] = self.folder
        sys.meta_path.insert(0, self)
        for module in modules:
            try:
                importlib.import_module(module)
            except (Exception, SystemExit) as error:
                raise Unusable(f"cannot import {module}: {type(error).__name__}: {error}") from None
            if sys.path[: len(self.folder)] != self.folder:
                raise Unusable(f"cannot keep the order of sys.path, which {module} has changed")
        sys.meta_path.remove(self)
        del sys.path[: len(self.folder)]
        os.environ.__class__ = plain
        self.versions = {}
        for name, path in module_files().items():
            version = self.versions[path] = version_of(path)
            if self.sought_at.get(name, version[0]) < version[0] <= time.time_ns():
                self.versions[path] = (0, 0, 0)  # It was edited during the imports.

    def find_spec(self, name: str, *_: object) -> None:
        self.sought_at[name] = time.time_ns()

    def customize(self) -> None:
        """Does what `site` would have done in the hook's place."""
        site = sys.modules["site"]
        del sys.modules["sitecustomize"]
        site.execsitecustomize()
        if site.ENABLE_USER_SITE:
            site.execusercustomize()

    def check(self, changed_variables: "list[str]") -> None:
        for name in changed_variables:
            if name in self.users_of_variables:
                module = self.users_of_variables[name]
                raise Unusable(f"has no {name} yet, which is used when {module} is imported")
        if has_started_gpu():
            raise Unusable("has started CUDA or ROCm while importing")
        if script_folder() != self.folder:
            raise Unusable("was prepared before the script moved to another folder")
        for path, version in self.versions.items():
            if version_of(path) != version:
                raise Unusable(f"has imported {path}, which has changed since")


def read_variables(channel: int) -> "list[str]":
    """Each is NAME=VALUE or, to unset it, NAME. The agent's going is no word to go on."""
    received = b"\0"
    while not received.endswith(b"\0\0"):
        received += os.read(channel, 65536) or os._exit(1)
    return [os.fsdecode(each) for each in received.split(b"\0") if each]


def signals_without_handler() -> "list[int]":
    """Slurm may send these to every process of a job, as a warning."""
    with open("/proc/self/status") as file:
        masks = [int(each.split()[1], 16) for each in file if each[:6] in ("SigIgn", "SigCgt")]
    wanted = (_signal.SIGUSR1, _signal.SIGUSR2)
    return [each for each in wanted if not any(mask >> (each - 1) & 1 for mask in masks)]


def await_round(channel: int, modules: "list[str]", round_variables: "list[str]") -> None:
    with LowPriority():
        imports = Imports(modules)
    imports.check(round_variables)
    ignored = signals_without_handler()
    for number in ignored:
        _signal.signal(number, _signal.SIG_IGN)
    os.write(channel, b"\n")

    variables = [each.partition("=") for each in read_variables(channel)]
    imports.check([name for name, _, _ in variables])
    for name, is_set, value in variables:
        if is_set:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)
    for number in ignored:
        _signal.signal(number, _signal.SIG_DFL)
    importlib.invalidate_caches()
    if sys.stdin and sys.stdin.seekable():
        sys.stdin.buffer.tell()  # It remembers an offset, and the file has been rewound.
    os.write(channel, b"\n")
    if not os.read(channel, 1):
        os._exit(1)


def hold(channel: int, archive: int, given_path: "bytes | None", *lists: "list[str]") -> None:
    # `site` would swallow an exception, and the script would run before its time.
    try:
        if sys.argv == ["-c", "roster-trial"]:
            os._exit(77)
        os.set_inheritable(channel, False)
        os.close(archive)
        sys.path.remove(f"/proc/self/fd/{archive}")
        del sys.path_importer_cache[f"/proc/self/fd/{archive}"]
        del os.environb[b"PYTHONPATH"]
        if given_path is not None:
            os.environb[b"PYTHONPATH"] = given_path
        await_round(channel, *lists)
        os.close(channel)
    except BaseException as error:
        try:
            reason = str(error) if isinstance(error, Unusable) else f"has failed: {error!r}"
            os.write(channel, reason.encode(errors="replace") + b"\n")
        finally:
            os._exit(1)
    if "sitecustomize" not in sys.modules:
        raise ImportError(name="sitecustomize")  # `site` takes this to mean that there is none.
)python";

}  // namespace roster::detail
