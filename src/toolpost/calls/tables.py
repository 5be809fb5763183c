"""numpy and pandas values as ordinary Python ones. Whoever made such a value has imported its library."""

import sys
from typing import Any


class RepeatedLabel(ValueError):
    """A table whose columns cannot be an object's keys without loss."""


def is_known(cls: type) -> bool:
    return any(base.__module__.partition(".")[0] in ("numpy", "pandas") for base in cls.__mro__)


def simplify(value: Any) -> Any:
    numpy, pandas = sys.modules["numpy"], sys.modules.get("pandas")
    if isinstance(value, numpy.ndarray | numpy.generic):
        return _from_numpy(value)
    if pandas is None:
        raise TypeError(type(value))
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, pandas.DataFrame):
        return _rows(value)
    if isinstance(value, pandas.Series) and _has_labels(value):
        if value.index.is_unique and value.index.nlevels == 1:
            return dict(zip(_cells(value.index), _cells(value), strict=True))
        return _rows(value.to_frame("value" if value.name is None else value.name))
    if isinstance(value, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
        return _cells(value)
    if isinstance(value, pandas.Timestamp):
        return value.isoformat() if value.nanosecond else value.to_pydatetime()
    if isinstance(value, pandas.Timedelta):
        return value.isoformat() if value.nanoseconds else value.to_pytimedelta()
    if isinstance(value, pandas.Period | pandas.Interval):
        return str(value)
    raise TypeError(type(value))


def _from_numpy(value: Any) -> Any:
    if value.dtype.names:
        return list(value) if value.ndim else {name: value[name] for name in value.dtype.names}
    if value.dtype.kind in "mM" and value.dtype.name.endswith("[ns]"):  # else they would come out as integers
        value = value.astype(value.dtype.name.replace("ns", "us"))
    elif value.dtype.kind == "f" and value.dtype.itemsize != 8:  # so that float32(0.1) is 0.1
        value = value.astype(str).astype(float)
    elif value.dtype.kind == "c":
        raise TypeError(value.dtype)
    return value.tolist()


def _rows(table: Any) -> list[dict[str, Any]]:
    if _has_labels(table):
        copies = [name for name in table.index.names if name in table.columns]  # set_index(drop=False)
        same = copies == table.index.names and table.index.equals(table.set_index(copies).index)
        table = table.reset_index(drop=same, allow_duplicates=True)
    names = [_label(column) for column in table.columns]
    if len(set(names)) < len(names):
        raise RepeatedLabel(f"a table with two columns named {max(names, key=names.count)!r}")
    columns = [_cells(column) for _, column in table.items()]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _has_labels(table: Any) -> bool:
    """Whether the index is anything but 0, 1, 2 and so on."""
    index = table.index
    return index.name is not None or not index.equals(sys.modules["pandas"].RangeIndex(len(index)))


def _label(column: Any) -> str:
    return ".".join(str(part) for part in column if part != "") if isinstance(column, tuple) else str(column)


def _cells(column: Any) -> list[Any]:
    if getattr(column, "nlevels", 1) > 1:
        return list(column)
    cells = _from_numpy(column.to_numpy()) if column.dtype == "float32" else column.tolist()
    return [None if missing else cell for cell, missing in zip(cells, column.isna().tolist(), strict=True)]
