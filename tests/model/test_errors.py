"""Errors cross from a Dask or Spark worker to the caller by being pickled."""

import pickle

import pytest

from whytree.errors import InputError, WhytreeError


@pytest.mark.parametrize("kind", [WhytreeError, *WhytreeError.__subclasses__()])
def test_every_error_keeps_its_type_and_message(kind):
    copy = pickle.loads(pickle.dumps(kind("Something is wrong.")))
    assert type(copy) is kind
    assert str(copy) == "Something is wrong."


def test_an_input_error_keeps_its_row_and_column():
    error = InputError("Age must be a number.", row=3, column="Age")
    copy = pickle.loads(pickle.dumps(error))
    assert str(copy) == "Row 3: Age must be a number."
    assert (copy.problem, copy.row, copy.column) == ("Age must be a number.", 3, "Age")
    assert str(copy.at(7)) == "Row 7: Age must be a number."
