"""Distributions keep no one's value, and show drift only where there is some."""

import math

import numpy as np
import pytest

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import UNSEEN, CategoryColumn, DateColumn, NumberColumn, TextColumn
from whytree.model.description import Distribution
from whytree_training.dataset.describe import describe
from whytree_training.dataset.distribution import count_bins, distributions, stability_index

NUMBER = NumberColumn(name="x")
CATEGORY = CategoryColumn(name="x")


def texts(rng, mean_words):
    return ["word " * count for count in rng.poisson(mean_words, 2000)]


# A column, and how to draw its cells from the usual population (0) or a shifted one (1).
POPULATIONS = {
    "numbers": (NUMBER, lambda rng, shift: rng.normal(shift, 1, 2000)),
    "mostly ones": (NUMBER, lambda rng, shift: (rng.random(2000) > 0.03 + shift / 3) * 1.0),
    "a constant": (NUMBER, lambda rng, shift: np.full(2000, 7.0 - shift)),
    "new blanks": (NUMBER, lambda rng, shift: np.where(rng.random(2000) < shift / 5, np.nan, 1)),
    "all blank": (NUMBER, lambda rng, shift: np.full(2000, 1.0 if shift else np.nan)),
    "dates": (DateColumn(name="x"), lambda rng, shift: rng.integers(0, 365, 2000) + 200.0 * shift),
    "categories": (CATEGORY, lambda rng, shift: rng.choice(list("abc" + "a" * 6 * shift), 2000)),
    "unseen": (CATEGORY, lambda rng, shift: rng.choice(list("abc" + "z" * shift), 2000)),
    "text": (TextColumn(name="x"), lambda rng, shift: texts(rng, 8 + 5 * shift)),
}


def fitted(column, values):
    cells = values
    if isinstance(column, CategoryColumn | TextColumn):
        cells = FactorizedCells.of([str(value) for value in values])
        column = describe(column, cells)
    return column, distributions([column], [cells])["x"]


def drift(column, distribution, values):
    if isinstance(column, TextColumn):
        values = column.count(values).lengths
    elif isinstance(column, CategoryColumn):
        values = np.array([column.read(str(value)) for value in values])
    return stability_index(distribution, count_bins(column, distribution, values))


@pytest.mark.parametrize("kind", POPULATIONS)
def test_only_a_shifted_population_has_drifted(kind):
    rng = np.random.default_rng(0)
    column, draw = POPULATIONS[kind]
    column, distribution = fitted(column, draw(rng, 0))
    assert sum(distribution.shares) == pytest.approx(1, abs=1e-4)
    assert 0 <= drift(column, distribution, draw(rng, 0)) < 0.03
    assert 0.25 < drift(column, distribution, draw(rng, 1)) < math.inf


def test_the_index_is_the_textbook_sum():
    distribution = Distribution(edges=(0,), shares=(0.5, 0.5, 0))
    expected = 0.3 * math.log(0.8 / 0.5) - 0.3 * math.log(0.2 / 0.5)
    assert stability_index(distribution, np.array([80, 20, 0])) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [1, 9, 10, 11, 60, 5000])
def test_no_edge_is_a_persons_value(rows):
    salaries = np.random.default_rng(rows).lognormal(10, 1, rows).round(2)
    _, distribution = fitted(NUMBER, salaries)
    assert not set(distribution.edges) & set(salaries)
    assert bool(distribution.edges) == (rows >= 10)


def test_rare_and_unseen_categories_share_a_bin_without_a_name():
    column, distribution = fitted(CATEGORY, ["nurse"] * 70 + ["clerk"] * 20 + ["mayor"] * 9 + [""])
    assert distribution == Distribution(
        categories=("nurse", "clerk"), shares=(0.7, 0.2, 0.09, 0.01)
    )
    values = np.array([UNSEEN, column.read("mayor"), column.read("clerk"), np.nan])
    assert count_bins(column, distribution, values).tolist() == [0, 1, 2, 1]
