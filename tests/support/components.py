"""Finds the components that `need_component` in packages.sh installs."""

import os
from pathlib import Path


def component(name: str) -> Path:
    """The folder of one component. A missing one fails the test."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("ROSTER_COMPONENTS") or cache / "roster/components") / name
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is missing: `tests/run interop` installs it")
    return folder


def path_with(name: str) -> str:
    """A value for PATH in which the programs of one component come first."""
    return f"{component(name) / 'bin'}:{os.environ['PATH']}"
