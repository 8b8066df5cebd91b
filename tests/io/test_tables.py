import gzip
import io
from concurrent.futures import CancelledError
from contextvars import copy_context
from threading import Event

import numpy as np
import pytest

from earscape.errors import InvalidTableError
from earscape.io.cancellation import abandoned
from earscape.io.numbers import table_batches
from earscape.io.tables import read_table

READERS = [lambda table: list(table.records()), lambda table: list(table_batches(table, ["a"]))]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "padding",
    [b"\n" * 1_000_000, b" " * 90_000 + b"\n", b"1,2" + b" " * 90_000 + b"\n"],
    ids=["empty lines", "spaces", "padded rows"],
)
def test_a_table_of_padding_is_refused_near_its_start(read, padding):
    member = gzip.compress((b"1,2\n" + padding) * (10_000_000 // len(padding)))
    file = io.BytesIO(gzip.compress(b"a,b\n") + member * 100)
    with pytest.raises(InvalidTableError, match="mostly empty lines or padding"):
        read(read_table(file, ["a"]))
    assert file.tell() < len(file.getvalue()) / 5


def test_a_spreadsheets_million_empty_rows_are_read():
    table = read_table(io.BytesIO(b"a,b\n1,2\n" + b",\r\n" * 1_048_574), ["a"])
    assert list(table.records()) == [(2, {"a": "1", "b": "2"})]


@pytest.mark.parametrize("read", READERS)
def test_reading_stops_with_its_request(read):
    def serve():
        abandoned.set(left := Event())
        table = read_table(io.BytesIO(b"a,b\n\n1,2\n"), ["a"])
        left.set()
        read(table)

    with pytest.raises(CancelledError):
        copy_context().run(serve)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n,,1.5\n2,,\n",
        "a;b;c\r\n;;1,5\r\n2;;\r\n",
        "a\tb\tc\nNA\t \t1,5\n2\tnan\t\n",
        'a,b,c\n"","","1,5"\n"2","",""',
    ],
)
def test_empty_cells_and_decimal_commas(text):
    (batch,) = table_batches(read_table(io.BytesIO(text.encode()), ["a"]), "abc")
    np.testing.assert_array_equal(batch.rows, [[np.nan, np.nan, 1.5], [2, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\x1b[2J\tb\n1,234\t1\n", "may separate thousands"),
        ("a\x1b[2J,b\nword,1\n", "not a finite number"),
        ("a\x1b[2J,a\x1b[2J\n", "appears twice"),
        ("b\n", "lacks"),
    ],
)
def test_an_escape_in_a_header_is_spelled_out(text, cause):
    names = ["a\x1b[2J"]
    with pytest.raises(InvalidTableError, match=cause) as caught:
        list(table_batches(read_table(io.BytesIO(text.encode()), names), names))
    assert r"a\x1b[2" in str(caught.value)


def test_a_header_in_words_and_numbers_with_separators():
    text = 'Frame Time\tStart (s)\n"1,200.25"\t1 200,5\n'
    table = read_table(io.BytesIO(text.encode()), ["frameTime", "start"], {"start_s": "start"})
    assert next(table_batches(table, ["frameTime", "start"])).rows.tolist() == [[1200.25, 1200.5]]
