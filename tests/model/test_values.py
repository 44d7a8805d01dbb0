import math
import sys

import pytest

from whytree.model.values import iso_moment, read_moment, read_number
from whytree.model.words import words


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        (" 90 ", ".", 90),
        ("1,400.5", ".", 1400.5),
        ("1.400,5", ",", 1400.5),
        ("1\u202f400,5", ",", 1400.5),
        ("1'400", ".", 1400),
        ("1,00,000", ".", 100_000),
        ("−3", ".", -3),
        ("(1,200)", ".", -1200),
        ("-$5.50", ".", -5.5),
        ("45 %", ".", 45),
        ("٣٫٥", ".", 3.5),
        ("1,5E3", ",", 1500),
        ("Inf", ".", sys.float_info.max),
        ("−∞", ".", -sys.float_info.max),
        *(
            (text, ".", None)
            for text in ("1,5", "0,123", "info", "1e999", "1_000", "0x1f", "e5", "$", "lots", "()")
        ),
    ],
)
def test_numbers(text, mark, number):
    assert read_number(text, mark) == number


@pytest.mark.parametrize("text", ["", " ", "NA", "n/a", "?", "NULL", "NaN"])
def test_blank_words_are_missing_numbers(text):
    assert math.isnan(read_number(text))


@pytest.mark.parametrize(
    ("text", "order", "moment"),
    [
        ("2024-02-01", None, "2024-02-01T00:00:00"),
        ("2024/2/1 13:05", None, "2024-02-01T13:05:00"),
        ("2024-02-01T01:00:00.5+02:00", None, "2024-01-31T23:00:00"),
        ("01.02.2024", "dmy", "2024-02-01T00:00:00"),
        ("2/1/24 12:30 AM", "mdy", "2024-02-01T00:30:00"),
        ("1-Feb-24", None, "2024-02-01T00:00:00"),
        ("February 1, 2024", None, "2024-02-01T00:00:00"),
        ("2024年2月1日", None, "2024-02-01T00:00:00"),
        ("2024-02-01 08:00:00 UTC", None, "2024-02-01T08:00:00"),
        ("2024. 2. 1. 오후 1:05:00", None, "2024-02-01T13:05:00"),
        ("24-02-01", "ymd", "2024-02-01T00:00:00"),
        ("1st Feb. 2024 at 1:05 p.m.", None, "2024-02-01T13:05:00"),
        ("Thu Feb 01 2024 13:05:00 GMT+0100 (Central European Time)", None, "2024-02-01T12:05:00"),
        ("2024/02/01 1:05:00 PM GMT-3", None, "2024-02-01T16:05:00"),
        ("2024-02-01 13:05:00 +0530", None, "2024-02-01T07:35:00"),
        ("01FEB24:13:05:00", None, "2024-02-01T13:05:00"),
        ("Feb '24", None, "2024-02-01T00:00:00"),
        ("2024-Q3", None, "2024-07-01T00:00:00"),
        ("Feb 24", None, None),
        ("2024-02-01 13:05 IST", None, None),
        ("01/02/2024", "ymd", None),
        ("01/02/2024", None, None),
        ("2024-02-30", None, None),
    ],
)
def test_dates(text, order, moment):
    seconds = read_moment(text, order)
    assert (seconds and iso_moment(seconds)) == moment


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't, FREE!! a_b", ["i", "don't", "free", "a", "b"]),
        ("I don’t, cafe\u0301", ["i", "don't", "café"]),
        ("服务不好", ["服务", "不好"]),
        ("好，不", ["好", "不"]),
        ("배송이 빨라요", ["배송이", "빨라요"]),
        ("خِدْمَة سيئة", ["خِدْمَة", "سيئة"]),
        ("बहुत अच्छी सेवा", ["बहुत", "अच्छी", "सेवा"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected
