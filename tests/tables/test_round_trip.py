"""Typed tables, written in any of the forms that people have, are read back as the same values."""

import csv
import gzip
import io
import math
import random
import zipfile
from datetime import UTC, datetime, timedelta

import numpy as np
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from whytree.model.values import INFINITE
from whytree_training.dataset.dataset import load
from whytree_training.options import Options

ROWS = 40
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
BLANKS = ["", "NA", "#DIV/0!", "#N/A", "Unknown", "?"]


def amounts(generator):
    form = generator.choice(["{}", "{:,}", "{} kmpl", "{}GB", "EUR {}", "{} sq ft", "${:,}"])
    values = [generator.randrange(10**6) / 4 for _ in range(ROWS)]
    return [form.format(value) for value in values], values


def ratios(generator):
    spellings = {"inf": INFINITE, "-Inf": -INFINITE, "Infinity": INFINITE}
    spellings |= {str(n / 8): n / 8 for n in range(-10, 10)}
    cells = generator.choices(list(spellings), k=ROWS)
    return cells, [spellings[cell] for cell in cells]


def durations(generator):
    seconds = [generator.randrange(200_000) for _ in range(ROWS)]
    form = generator.choice(["{}:{:02}:{:02}", "PT{}H{}M{}S", "{}h {}m {}s"])
    return [form.format(each // 3600, each // 60 % 60, each % 60) for each in seconds], seconds


def days(generator):
    forms = ["%Y-%m-%d", "%d%b%Y", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%A, %B %d, %Y", "%d-%b-%y"]
    form = generator.choice(forms)
    values = [generator.randrange(19_000, 20_000) for _ in range(ROWS)]
    return [(EPOCH + timedelta(value)).strftime(form) for value in values], values


def months(generator):
    form = generator.choice(["%b-%Y", "%B %Y", "%Y-%m", "%m/%Y", "%b-%y", "%YM%m"])
    firsts = [
        datetime(generator.randrange(2015, 2025), generator.randrange(1, 13), 1, tzinfo=UTC)
        for _ in range(ROWS)
    ]
    return [first.strftime(form) for first in firsts], [(first - EPOCH).days for first in firsts]


def moments(generator):
    form, hours_ahead = generator.choice(
        [
            ("%Y/%m/%d %I:%M:%S %p GMT+1", 1),
            ("%Y/%m/%d %I:%M:%S %p MDT", -6),
            ("%d%b%Y:%H:%M:%S", 0),
            ("%a, %d %b %Y %H:%M:%S -0330", -3.5),
            ("%a %b %d %H:%M:%S UTC %Y", 0),
        ]
    )
    values = [generator.randrange(1_600_000_000, 1_700_000_000) for _ in range(ROWS)]
    clocks = [EPOCH + timedelta(seconds=value, hours=hours_ahead) for value in values]
    return [clock.strftime(form) for clock in clocks], values


def as_text(rows, generator):
    text = io.StringIO()
    dialect = {
        "delimiter": generator.choice(",;\t"),
        "lineterminator": generator.choice(["\n", "\r\n"]),
        "quoting": generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"]))


def save(rows, container, folder, generator):
    path = folder / f"table.{container}"
    if container == "xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    elif container == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("table.csv", as_text(rows, generator))
    else:
        text = as_text(rows, generator)
        path.write_bytes(gzip.compress(text) if container == "csv.gz" else text)
    return path


@settings(parent=settings.default, max_examples=max(60, settings.default.max_examples))
@given(
    kinds=st.lists(
        st.sampled_from([amounts, ratios, durations, days, months, moments]), min_size=2, max_size=5
    ),
    container=st.sampled_from(["csv", "csv.gz", "zip", "xlsx"]),
    top=st.sampled_from(["header", "title", "none"]),
    has_footer=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_typed_tables_are_read_back(tmp_path_factory, kinds, container, top, has_footer, seed):
    generator = random.Random(seed)
    columns, expected = map(list, zip(*(kind(generator) for kind in kinds), strict=True))
    for cells, values in zip(columns, expected, strict=True):
        for row in generator.sample(range(1, ROWS), 4):
            cells[row], values[row] = generator.choice(BLANKS), math.nan

    target = f"column_{len(kinds) + 1}" if top == "none" else "y"
    header = [*(kind.__name__ for kind in kinds), "y"]
    above = {"header": [header], "title": [["Ledger"], [], header], "none": []}[top]
    body = [[*cells, "ab"[n % 2]] for n, cells in enumerate(zip(*columns, strict=True))]
    below = [[], ["Source: the ledger"]] if has_footer else []
    path = save(above + body + below, container, tmp_path_factory.mktemp("t"), generator)

    data = load(path, Options(target=target, no_header=top == "none"))
    np.testing.assert_array_equal(data.cells, expected)
