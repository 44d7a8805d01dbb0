"""Makes a table from a caller's frame or list of dicts, which it leaves unchanged."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from whytree.encoding.records import plain_value
from whytree.errors import WhytreeError
from whytree_training.files.header import Header, name_columns
from whytree_training.files.python_values import (
    real_number_flags,
    stored_type,
    text_series,
    typed_series,
)
from whytree_training.files.table import THE_FRAME, Table


@dataclass(frozen=True)
class _Converted:
    """One column in Polars, with its entry for `Table.real_numbers` if it has one."""

    series: pl.Series
    real_numbers: list[pl.Series] = field(default_factory=list)


def table_from_frame(frame: Any) -> Table:
    """Returns the table of a pandas, Polars or other Narwhals frame, or of a list of dicts."""
    try:
        if isinstance(frame, list | tuple):
            return _from_records(frame)
        return _from_frame(frame)
    except UnicodeEncodeError:
        raise WhytreeError(
            f"{THE_FRAME} has half of a surrogate pair, such as \\ud83d, which is not text."
        ) from None


def _table_of(
    header: Header, columns: list[_Converted], records: bool = False, optional: Iterable[str] = ()
) -> Table:
    if not columns:
        raise WhytreeError(f"{THE_FRAME} has no columns.")
    frame = pl.DataFrame([column.series for column in columns])
    return Table(
        path=None,
        frame=frame,
        rows=np.arange(frame.height),
        optional=frozenset(optional),
        records=records,
        notices=header.notices,
        real_numbers=pl.DataFrame([flags for column in columns for flags in column.real_numbers]),
    )


def _header(keys: Iterable[Any]) -> Header:
    return name_columns(None, [str(key) for key in keys])


def _from_records(records: Sequence[Any]) -> Table:
    """Returns the table of a list of dicts. A key that some leave out is an optional column."""
    for position, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise WhytreeError(
                f"{THE_FRAME}, row at position {position}: expected a dict such as "
                f'{{"column": 1}}, got {type(record).__name__}.'
            )
    keys = list(dict.fromkeys(key for record in records for key in record))
    header = _header(keys)
    columns = []
    optional = []
    for key, name in zip(keys, header.names, strict=True):
        columns.append(_from_values(name, [record.get(key) for record in records]))
        if not all(key in record for record in records):
            optional.append(name)
    return _table_of(header, columns, records=True, optional=optional)


def _from_frame(frame: Any) -> Table:
    """Converts each column of a frame of any library, collecting a lazy frame first."""
    # Polars and Narwhals convert pandas through pyarrow, which the user may not have.
    if nw.dependencies.is_pandas_dataframe(frame):
        header = _header(frame.columns)
        places = enumerate(header.names)
        return _table_of(header, [_from_pandas(name, frame.iloc[:, at]) for at, name in places])

    wrapped = nw.from_native(frame, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        return _from_frame(wrapped.collect().to_native())
    if not isinstance(wrapped, nw.DataFrame):
        raise WhytreeError(
            f"Expected a pandas or Polars frame, or a list of dicts; got {type(frame).__name__}."
        )
    if wrapped.implementation.is_pandas():
        return _from_frame(wrapped.to_native())
    header = _header(wrapped.columns)
    named = zip(header.names, wrapped.to_polars(), strict=True)
    return _table_of(header, [_from_polars(name, series) for name, series in named])


def _from_polars(name: str, series: pl.Series) -> _Converted:
    if series.dtype == pl.Object:
        return _from_values(name, series.to_list())
    return _Converted(series.alias(name))


def _from_pandas(name: str, series: Any) -> _Converted:
    """Converts a pandas column through NumPy, or value by value if NumPy has no type for it."""
    if series.dtype.name == "category":
        return _Converted(_from_pandas_categories(name, series))
    dtype = getattr(series.dtype, "numpy_dtype", series.dtype)  # a nullable type's plain twin
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        blanks = np.flatnonzero(series.isna())
        numbers = series.to_numpy(dtype=dtype, na_value=dtype.type(0), copy=True)
        return _Converted(pl.Series(name, numbers).scatter(blanks, None))
    if isinstance(series.dtype, np.dtype) and dtype.kind in "mM":
        times = series.dt.as_unit("us").to_numpy()  # Polars has no unit of seconds
        return _Converted(pl.Series(name, times))
    return _from_values(name, series.to_numpy(dtype=object).tolist())


def _from_pandas_categories(name: str, series: Any) -> pl.Series:
    """Converts a categorical column, whose values stay categories even if they are numbers."""
    categories = [plain_value(category) for category in series.cat.categories.to_numpy()]
    texts = text_series(name, [None, *categories])
    codes = series.cat.codes.to_numpy(dtype=np.intp)  # -1 for a blank
    return texts.gather(codes + 1).cast(pl.Categorical)


def _from_values(name: str, values: list[Any]) -> _Converted:
    """Converts a column of Python values, with every kind of blank as a null."""
    values = [plain_value(value) for value in values]
    values = [None if _is_blank(value) else value for value in values]
    types = set(map(stored_type, values))
    series = typed_series(name, values, types)
    return _Converted(series, real_number_flags(series, values, types))


def _is_blank(value: Any) -> bool:
    """Returns whether the value is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")
