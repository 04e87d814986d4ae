"""Usage: enter.py MOUNTS DIRECTORY COMMAND...

Becomes COMMAND, under a root that shows this machine's files with a container's volumes on top.
MOUNTS is a JSON object of target: source. Run it in a mount namespace of its own. The root is a
tmpfs, so that mount points need not be made among the machine's files.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

ROOT = Path("/run/container")
MS_BIND, MS_REC = 0x1000, 0x4000


def mount(source, target, kind=None, flags=MS_BIND | MS_REC):
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(bytes(source), bytes(target), kind, ctypes.c_ulong(flags), None) != 0:
        raise OSError(ctypes.get_errno(), f"cannot mount {source} on {target}")


def inside(path):
    return ROOT / path.relative_to("/")


def bind(source, target):
    point = inside(target)
    if not point.exists():
        point.parent.mkdir(parents=True, exist_ok=True)
        point.mkdir() if source.is_dir() else point.touch()
    mount(source, point)


def mirror(folder, targets):
    """Shows `folder` in the new root, entry by entry, leaving room for the targets below it."""
    inside(folder).mkdir(exist_ok=True)
    inside(folder).chmod(folder.stat().st_mode)
    for entry in folder.iterdir():
        if entry in targets or entry in (ROOT, Path("/run/hosts"), Path("/run/secrets")):
            continue
        if entry.is_symlink():
            inside(entry).symlink_to(entry.readlink())
        elif any(entry in target.parents for target in [ROOT, *targets]):
            mirror(entry, targets)
        elif entry.exists():
            bind(entry, entry)


def main(mounts, directory, *command):
    sources = {Path(key).resolve(): Path(value) for key, value in json.loads(mounts).items()}
    ROOT.mkdir(exist_ok=True)
    mount(b"tmpfs", ROOT, b"tmpfs", 0)
    mirror(Path("/"), sources.keys())
    for target in sorted(sources):
        bind(sources[target], target)
    os.chroot(ROOT)
    os.chdir(directory)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
