"""Labelled examples, and the download of a public data set on first use."""

import http.client
import os
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

MAX_FILE_BYTES = 256 << 20  # MNIST's largest file has 45 MiB once unpacked
MIN_EXAMPLES = 100

Array = Any  # a numpy array


class DataError(Exception):
    """The data cannot be had or read. The message says where and why."""


@dataclass(frozen=True)
class Examples:
    """Arrays with one row for each example."""

    features: tuple[Array, ...]
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> "Examples":
        return Examples(tuple(feature[rows] for feature in self.features), self.labels[rows])


@dataclass(frozen=True)
class Dataset:
    training: Examples
    held_out: Examples

    def guessing_accuracy(self) -> float:
        """What always answering with the commonest class would score on the held-out examples."""
        return float(np.bincount(self.held_out.labels).max() / len(self.held_out))


@dataclass(frozen=True)
class Source:
    """A public data set: where its files are, and how to read them."""

    name: str
    url: str
    files: tuple[str, ...]
    read: Callable[[Path], Dataset]

    def load(self, path: Path | None) -> Dataset:
        """Reads `path`, or without one the user's cached copy, downloading it if there is none."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        cached = cache / "roster" / "data" / self.name
        if path is None and not all((cached / name).exists() for name in self.files):
            return self._download(cached)
        return self._read_enough(path or cached)

    def _read_enough(self, path: Path) -> Dataset:
        try:
            data = self.read(path)
        except OSError as error:
            raise DataError(f"{error.filename or path}: {error.strerror or error}") from error
        if min(len(data.training), len(data.held_out)) < MIN_EXAMPLES:
            raise DataError(
                f"{path}: {len(data.training)} training and {len(data.held_out)} held-out examples"
                f" are too few to judge a model; it takes {MIN_EXAMPLES} of each"
            )
        return data

    def _download(self, folder: Path) -> Dataset:
        url = (os.environ.get("ROSTER_DATA_URL") or self.url).rstrip("/")
        print(f"downloading {', '.join(self.files)} from {url} to {folder}", file=sys.stderr)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Only files that read well enter the cache, so a bad download is not kept.
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                for name in self.files:
                    Path(scratch, name).write_bytes(_fetch(f"{url}/{name}"))
                data = self._read_enough(Path(scratch))
                for name in self.files:
                    Path(scratch, name).replace(folder / name)
        except (OSError, ValueError, http.client.HTTPException, DataError) as error:
            raise DataError(
                f"cannot download the {self.name} data from {url}: {error}\n"
                f"Pass --data with a folder that holds {', '.join(self.files)}."
            ) from error
        return data


def _fetch(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=30) as reply:
        content = read_bounded(reply, url)
        if reply.length:
            raise DataError(f"{url}: the connection closed {reply.length} bytes before the end")
    return content


def read_bounded(stream: Any, name: object) -> bytes:
    content: bytes = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise DataError(f"{name}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content
