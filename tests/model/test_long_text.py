"""No step that holds the interpreter gets more than a short piece of a text."""

import unicodedata

import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st

from whytree.model.columns import CategoryColumn, TextColumn
from whytree.model.values import fold, read_moment, read_number, tidy
from whytree.model.words import words

NORMALIZE = unicodedata.normalize


def is_reordered(character):
    return unicodedata.combining(NORMALIZE("NFKD", character)[0]) > 0


@pytest.fixture
def normalised(monkeypatch):
    """Every text that is given to the normaliser."""
    texts = []
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: texts.append(text) or NORMALIZE(form, text)
    )
    return texts


@pytest.mark.parametrize(
    "read", [words, tidy, fold, read_number, read_moment, CategoryColumn(name="c").read]
)
def test_the_normaliser_never_gets_a_long_run_of_marks(normalised, read):
    marks = {mark for mark in map(chr, range(0x300, 0x1F000)) if is_reordered(mark)}
    assert {"\u0301", "\u0f73", "\uff9e"} <= marks
    for mark in marks:
        read("a" + (mark + "\u200b" * (read is tidy)) * 200)
    assert 0 < max(sum(map(marks.__contains__, text)) for text in normalised) < 200


def test_a_long_text_is_read_in_pieces(normalised, monkeypatch):
    cut, segmented = rjieba.cut, []
    monkeypatch.setattr(rjieba, "cut", lambda text: segmented.append(text) or cut(text))
    assert words("服务" * 15_000) == ["服务"] * 15_000
    fold("\ufdfa" * 30_000)
    assert max(map(len, normalised + segmented)) <= 10_000


@pytest.mark.parametrize(
    "sentence", ["Cafe\u0301 don’t बहुत अच्छी ", "服务不好，不推荐。", "배송이 빨라요\n"]
)
def test_long_prose_has_the_words_of_its_sentences(sentence):
    assert words(sentence * 3_000) == words(sentence) * 3_000
    term = words(sentence)[0]
    _, _, counts, lengths = TextColumn(name="t", terms=(term,)).count([sentence * 3_000])
    assert (counts.tolist(), lengths.tolist()) == ([3_000], [3_000 * len(words(sentence))])


def test_marks_beyond_the_basic_plane_stay_in_their_word():
    assert words("\U00011013\U00011038\U00011013 a😀b") == [
        "\U00011013\U00011038\U00011013",
        "a",
        "b",
    ]


@given(
    st.lists(
        st.text("e=←😀Ａ각ﾊ\u1100\u1161\uff9e\u0338\u0301\u0316\u0f73", max_size=10), max_size=30
    )
)
def test_ordinary_text_is_normalised_as_unicode_says(parts):
    text = "e".join(parts)
    assert tidy(text) == NORMALIZE("NFC", text)
    assert fold(text) == NORMALIZE("NFKC", text).casefold()
