"""The environment that every process started by a test begins with."""

import os
from pathlib import Path

# Points the clouds' clients and downloads at a closed loopback port, and hides the user's own AWS
# files. `isolate` reads the same file.
SAFETY = dict(
    line.split("=", 1) for line in Path(__file__).with_name("safety.env").read_text().split()
)

# Without these two, clients read the test's own home directory.
REQUIRED = SAFETY.keys() - {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}

INHERITED = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")


def clean_environment(home, extra=None):
    """Safe variables with `home` as the home directory, and `extra` on top.

    A value of None removes a variable, unless that would let a client dial out.
    """
    extra = extra or {}
    removed = {name for name, value in extra.items() if value in (None, "")}
    assert not removed & REQUIRED, f"{removed & REQUIRED} must keep a value"
    variables = {name: os.environ.get(name) for name in INHERITED}
    variables |= SAFETY | {"HOME": home, "LANG": "C.UTF-8"}
    if not Path("/run/isolate/network").exists():
        variables["RES_OPTIONS"] = "attempts:0"  # glibc then asks no name server.
    for kind, folder in (("CACHE", ".cache"), ("CONFIG", ".config"), ("STATE", ".local/state")):
        variables[f"XDG_{kind}_HOME"] = Path(home, folder)
    return {name: str(value) for name, value in (variables | extra).items() if value is not None}
