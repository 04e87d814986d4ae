"""Reads the UCI census income table: UCI's own adult.data, or a CSV export of it.

With a header, columns are found by name; without one, they are in UCI's order. Rows with no income
are left out. Every fifth of the others is held out.
"""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from dataset import DataError, Dataset, Examples, Source, read_bounded

FILE_NAME = "adult.data"
UCI_COLUMNS = (
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation"),
    *("relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week"),
    *("native-country", "income"),
)
NUMBERS = ("age", "education-num", "capital-gain", "capital-loss", "hours-per-week")
CATEGORIES = ("workclass", "education", "marital-status", "occupation", "relationship")
USED_COLUMNS = (*NUMBERS, *CATEGORIES, "income")
CROSSES = (("education", "occupation"), ("marital-status", "occupation"))
INCOMES = {"<=50k": 0, "small": 0, ">50k": 1, "large": 1}  # UCI's words, and those of R's arules
MISSING = ("", "?", "na", "n/a", "null")
HEADER_LINES = 20  # how far down a header is looked for

Row = dict[str, str]


def read(path: Path) -> Dataset:
    if path.is_dir():
        path = path / FILE_NAME
    ids: dict[tuple[str, ...], int] = {}
    numbers, categories, labels = [], [], []
    for place, row in _rows(path):
        if row["income"]:
            labels.append(_label(row["income"], place))
            numbers.append([_number(row, column, place) for column in NUMBERS])
            categories.append([ids.setdefault(key, len(ids)) for key in _category_keys(row)])
    if not labels:
        raise DataError(f"{path}: no row has an income")
    held_out = np.arange(len(labels)) % 5 == 4
    scaled = np.array(numbers, np.float32)
    scaled -= scaled[~held_out].mean(axis=0)
    scaled /= np.maximum(scaled[~held_out].std(axis=0), 1)
    examples = Examples((scaled, np.array(categories, np.int32)), np.array(labels, np.int32))
    return Dataset(examples.take(~held_out), examples.take(held_out))


def _category_keys(row: Row) -> list[tuple[str, ...]]:
    single = [(column, row[column]) for column in CATEGORIES]
    return [*single, *((a, b, row[a], row[b]) for a, b in CROSSES)]


def _label(income: str, place: str) -> int:
    label = INCOMES.get(income.rstrip("."))  # adult.test ends its lines with a full stop
    if label is None:
        raise DataError(f"{place}: income is {income[:40]!r}, not one of {', '.join(INCOMES)}")
    return label


def _number(row: Row, column: str, place: str) -> int:
    # "2.000" could be two or two thousand, so a fraction is taken only as zeros or before an "e".
    text = row[column]
    if not re.fullmatch(r"[0-9]{1,9}([.,]00?)?|[0-9]([.,][0-9]+)?e\+?0*[0-8]", text):
        raise DataError(f"{place}: {column} is {text[:40]!r}, not a number in plain digits")
    return round(float(text.replace(",", ".")))


def _rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Each row by column name, with its place in the file."""
    records = _records(path)
    top = list(itertools.islice(records, HEADER_LINES))
    columns = list(UCI_COLUMNS)
    for position, (place, cells) in enumerate(top):
        names = [re.sub(r"[ ._]", "-", cell) for cell in cells]
        if "age" in names:
            if absent := [name for name in USED_COLUMNS if name not in names]:
                raise DataError(f"{place}: the header lacks {', '.join(absent)}")
            columns, top = names, top[position + 1 :]
            break
    while not columns[-1]:
        columns.pop()
    for place, cells in itertools.chain(top, records):
        if len(cells) < len(columns) or any(cells[len(columns) :]):
            raise DataError(f"{place}: {len(cells)} columns, not the table's {len(columns)}")
        values = ("" if cell in MISSING else cell for cell in cells)
        yield place, dict(zip(columns, values, strict=False))


def _records(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The cells of each line that is neither blank nor a comment, trimmed and in lower case."""
    with path.open("rb") as file:
        content = read_bounded(file, path)
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    delimiter = max(",;\t|", key=text[:10_000].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            cells = [cell.strip().lower() for cell in record]
            # A whole row is no comment, even if a spreadsheet left "#REF!" in its first cell.
            comment = len(cells) < len(USED_COLUMNS) and "".join(cells).startswith(("|", "#"))
            if any(cells) and not comment:
                yield f"{path}, line {reader.line_num}", cells
    except csv.Error as error:
        raise DataError(f"{path}, line {reader.line_num}: {error}") from error


SOURCE = Source(
    "census",
    "https://archive.ics.uci.edu/ml/machine-learning-databases/adult",
    (FILE_NAME,),
    read,
)
