"""Results as JSON and plain arrays. Unlike a pickle, a file in this form cannot run code when it is opened."""

import json
import re
from dataclasses import fields, is_dataclass
from hashlib import sha256
from importlib import import_module
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.lib.npyio import NpzFile

_OWN_MODULE = re.compile(r"toolkit\.(core|boards|measures|cluster|regression|study)(\.[a-z]\w*)+")


class UnstorableError(TypeError):
    """A value of a kind that has no plain form, such as an interval among a user's categories."""


class DamagedEntryError(ValueError):
    """A file that is cut short, altered, or not one of ours."""


def fingerprint(value: Any) -> str:
    """A hash that is equal for equal content."""
    arrays: list[np.ndarray] = []
    digest = sha256(json.dumps(_encode(value, arrays)).encode())
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def dump(value: Any, file: IO[bytes]) -> None:
    arrays: list[np.ndarray] = []
    layout = json.dumps(_encode(value, arrays))
    np.savez(file, *arrays, layout=np.frombuffer(layout.encode(), np.uint8))


def load(file: IO[bytes]) -> Any:
    try:
        with NpzFile(file, allow_pickle=False) as archive:
            layout, arrays = json.loads(archive["layout"].tobytes()), dict(archive)
    except (BadZipFile, EOFError, KeyError, NotImplementedError, ValueError) as error:
        raise DamagedEntryError(str(error)) from error
    return _decode(layout, arrays)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON's own scalars as they are, and everything else as [kind, parts...]."""

    def node(kind: str, *parts: Any) -> list[Any]:
        return [kind, *(_encode(part, arrays) for part in parts)]

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if value.dtype != object:
            arrays.append(value)
            return ["array", f"arr_{len(arrays) - 1}"]
        case np.ndarray():
            return node("objects", value.shape, *value.ravel())
        case pd.Categorical():
            return node("categorical", value.codes, value.categories, value.ordered)
        case pd.arrays.DatetimeArray() | pd.arrays.NumpyExtensionArray() if not isinstance(value.dtype, pd.StringDtype):
            return _encode(np.asarray(value), arrays)
        case pd.api.extensions.ExtensionArray():
            codes, values = value.factorize()
            return node("coded", codes, values.tolist(), str(value.dtype))
        case pd.RangeIndex():
            return node("range", value.start, value.stop, value.step, value.name)
        case pd.MultiIndex():
            return node("levels", *(value.get_level_values(level) for level in range(value.nlevels)))
        case pd.Index():
            return node("index", value.array, value.name)
        case pd.Series():
            return node("series", value.array, value.index, value.name)
        case pd.DataFrame():
            return node("frame", value.index, value.columns, *(column.array for _, column in value.items()))
        case dict():
            return node("dict", *value.items())
        case list() | tuple():
            return node("list" if isinstance(value, list) else "tuple", *value)
    if is_dataclass(value):
        content = {field.name: getattr(value, field.name) for field in fields(value)}
        return node("record", type(value).__module__, type(value).__name__, content)
    raise UnstorableError(f"A {type(value).__name__} cannot be stored.")


def _decode(layout: Any, archive: Any) -> Any:
    if not isinstance(layout, list):
        return layout
    match [_decode(part, archive) for part in layout]:
        case ["array", name]:
            return archive[name]
        case ["objects", shape, *values]:
            return np.fromiter(values, object, len(values)).reshape(shape)
        case ["categorical", codes, categories, ordered]:
            return pd.Categorical.from_codes(codes, categories, ordered)
        case ["coded", codes, values, dtype]:
            return pd.array(values, dtype=dtype).take(codes, allow_fill=True)
        case ["range", start, stop, step, name]:
            return pd.RangeIndex(start, stop, step, name=name)
        case ["levels", *levels]:
            return pd.MultiIndex.from_arrays(levels)
        case ["index", values, name]:
            return pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
        case ["series", values, index, name]:
            return pd.Series(values, index=index, dtype=values.dtype, name=name)
        case ["frame", index, columns, *values]:
            content = {i: pd.Series(column, dtype=column.dtype) for i, column in enumerate(values)}
            return pd.DataFrame(content, index=range(len(index))).set_axis(index).set_axis(columns, axis=1)
        case ["dict", *items]:
            return dict(items)
        case ["list", *items]:
            return items
        case ["tuple", *items]:
            return tuple(items)
        case ["record", module, name, content]:
            return _record(module, name, content)
    raise DamagedEntryError("The file is not a stored result.")


def _record(module: str, name: str, content: dict[str, Any]) -> Any:
    """One of the toolkit's own dataclasses with its fields filled in. No constructor is called."""
    kind = getattr(import_module(module), name) if _OWN_MODULE.fullmatch(module) else None
    if not (isinstance(kind, type) and is_dataclass(kind) and kind.__module__ == module):
        raise DamagedEntryError(f"{module}.{name} is not one of the toolkit's results.")
    record: Any = object.__new__(kind)
    for field in fields(record):
        object.__setattr__(record, field.name, content[field.name])
    return record
