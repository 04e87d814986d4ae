"""Reads a folder with the four IDX files of MNIST or Fashion-MNIST, packed with gzip or not."""

import gzip
import io
import math
import struct
import zlib
from pathlib import Path

import numpy as np
from dataset import Array, DataError, Dataset, Examples, Source, read_bounded

CLASSES = 10
TRAINING = ("train-images-idx3-ubyte", "train-labels-idx1-ubyte")
HELD_OUT = ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte")


def read(folder: Path) -> Dataset:
    if not folder.is_dir():
        raise DataError(f"{folder}: not a folder; pass the one that holds {TRAINING[0]}.gz")
    data = Dataset(_read_examples(folder, *TRAINING), _read_examples(folder, *HELD_OUT))
    if data.training.features[0].shape[1] != data.held_out.features[0].shape[1]:
        raise DataError(f"{folder}: the training and the test images differ in size")
    return data


def _read_examples(folder: Path, images_name: str, labels_name: str) -> Examples:
    images_path, labels_path = _find(folder, images_name), _find(folder, labels_name)
    images, labels = _read_idx(images_path, 3), _read_idx(labels_path, 1)
    count, height, width = images.shape
    if count != len(labels):
        raise DataError(f"{labels_path}: {len(labels)} labels for {count} images")
    if labels.max(initial=0) >= CLASSES:
        raise DataError(f"{labels_path}: label {labels.max()} is not from 0 to {CLASSES - 1}")
    return Examples((images.reshape(count, height * width),), labels.astype(np.int32))


def _find(folder: Path, name: str) -> Path:
    # The archives store their files as NAME.idx3-ubyte, and some tools unpack them so.
    for spelling in (f"{name}.gz", name, name.replace("-idx", ".idx")):
        if (folder / spelling).is_file():
            return folder / spelling
    raise DataError(f"{folder}: holds neither {name}.gz nor {name}")


def _read_idx(path: Path, dimensions: int) -> Array:
    with path.open("rb") as file:
        content = read_bounded(file, path)
    if content.startswith(b"\x1f\x8b"):
        try:
            content = read_bounded(gzip.GzipFile(fileobj=io.BytesIO(content)), path)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"{path}: damaged gzip data: {error}") from error
    start = 4 + 4 * dimensions
    if len(content) < start or content[:4] != bytes([0, 0, 8, dimensions]):
        raise DataError(f"{path}: not an IDX file of bytes in {dimensions} dimensions")
    shape = struct.unpack(f">{dimensions}I", content[4:start])
    promised, found = math.prod(shape), len(content) - start
    if found != promised:
        raise DataError(f"{path}: its header promises {promised} bytes, but {found} follow")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


SOURCE = Source(
    "mnist",
    "https://storage.googleapis.com/cvdf-datasets/mnist",
    tuple(f"{name}.gz" for name in TRAINING + HELD_OUT),
    read,
)
