"""Bodies of unusual shapes keep their rows, and take little memory."""

import json
import tracemalloc

import pytest

from whytree.errors import LimitError
from whytree.http.json_api.body import BodyReader
from whytree.model.columns import NumberColumn

CSV = b"text/csv"


@pytest.fixture(scope="module")
def reader():
    """Reads for a model whose only column is the number x."""
    return BodyReader((NumberColumn(name="x"),), 100_000)


@pytest.mark.parametrize("part_rows", [1, 100])
def test_an_empty_line_is_a_blank_when_there_is_one_column(reader, part_rows):
    def cells(body):
        parts = reader.split(body, CSV, part_rows).parts
        return [cell for part in parts for cell in part.read().columns[0].cells()]

    assert cells(b'x\n1\n\n""\n9\n') == ["1", None, None, "9"]
    assert cells(b"\ny;x\n0;1\n\n0;9\n\n") == ["1", "9"]


@pytest.mark.parametrize("content_type", [CSV, b"application/json"])
def test_ignored_columns_are_not_held(reader, content_type):
    header = [*map(str, range(199)), "x"]
    rows = [[11] * 199 + [number] for number in range(2_500)]
    if content_type == CSV:
        body = "\n".join(",".join(map(str, row)) for row in [header, *rows]).encode()
    else:
        body = json.dumps({"columns": header, "data": rows}).encode()
    (part,) = reader.split(body, content_type, 100_000).parts

    tracemalloc.start()
    cells = part.read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    numbers = cells.columns[0].cells() if content_type == CSV else cells.cells
    assert list(map(float, numbers)) == list(range(2_500))
    assert peak < 8 * len(body)  # what the service sets aside for a body


def test_a_csv_row_is_bounded_however_many_lines_it_spans(reader):
    body = b"x\n" + (b'"' + b"a" * 2**20 + b'\n",') * 5 + b"1\n"
    with pytest.raises(LimitError, match="row is larger than 4 MB"):
        reader.split(body, CSV, 100)
