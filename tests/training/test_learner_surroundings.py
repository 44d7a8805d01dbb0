"""Learners leave the caller's warnings alone, and need no writable disk."""

import errno
import threading
import warnings

import numpy as np
import pytest
from numba.core import caching

from whytree.compiled import compiled
from whytree_training.dataset.features import Features
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.validation import in_parallel


def test_cart_does_not_warn_when_each_row_has_its_own_class(recwarn):
    y = np.arange(30.0)
    root = Cart().grow(Features.of(y[:, np.newaxis]), y, classes=30)
    assert root.count_leaves() == 30
    assert not recwarn.list


def test_only_user_warnings_are_dropped_even_if_a_job_clears_the_filters(recwarn):
    def job():
        warnings.resetwarnings()  # as scikit-learn does around each tree of a forest
        warnings.warn("of no concern", UserWarning, stacklevel=1)
        warnings.warn("overflow", RuntimeWarning, stacklevel=1)

    filters = list(warnings.filters)
    in_parallel([job])
    assert [str(warning.message) for warning in recwarn] == ["overflow"]
    assert warnings.filters == filters


def test_overlapping_trainings_leave_the_filters_as_they_were():
    filters = list(warnings.filters)
    second_started = threading.Event()
    first_ended = threading.Event()

    def second_job():
        second_started.set()
        first_ended.wait(30)

    def first_job():
        second.start()
        second_started.wait(30)

    second = threading.Thread(target=in_parallel, args=([second_job],))
    in_parallel([first_job])
    first_ended.set()
    second.join()
    assert warnings.filters == filters


def double(number):
    return 2 * number


@pytest.mark.parametrize(
    ("owner", "method", "code"),
    [
        (caching.IndexDataCacheFile, "save", errno.ENOSPC),
        (caching._CacheLocator, "ensure_cache_path", errno.EROFS),
    ],
    ids=["full", "read-only"],
)
def test_loops_compile_where_they_cannot_be_cached(monkeypatch, owner, method, code):
    def fail(*_):
        raise OSError(code, "cannot write")

    monkeypatch.setattr(owner, method, fail)
    assert compiled(double)(21) == 42


def test_compiled_loops_are_cached(monkeypatch, tmp_path):
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
    compiled(double)(21)
    again = compiled(double)
    assert again(21) == 42
    assert again.stats.cache_hits
