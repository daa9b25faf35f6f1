"""Writes pyarrow's reading of table files as JSON: read.py OUTPUT FILE...

For each file, it gives the columns that a data set can hold, each row as the hex of its values. A null number
becomes 7, null text becomes "null", and a null list of varying length becomes empty. Decimals become doubles.
"""

import json
import math
import sys

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet
from pyarrow import types

TEXT = {
    "string": (types.is_string, types.is_large_string, types.is_string_view),
    "bytes": (types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary),
}
LISTS = (types.is_list, types.is_large_list, types.is_list_view, types.is_large_list_view)


def leaves(kind, keys, shape):
    """Yields the keys, shape and type of each column inside a type."""
    if isinstance(kind, pa.BaseExtensionType):
        yield from leaves(kind.storage_type, keys, shape)
    elif types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        yield from leaves(kind.value_type, keys, shape)
    elif types.is_struct(kind):
        for member in kind:
            yield from leaves(member.type, [*keys, member.name], shape)
    elif types.is_fixed_size_list(kind):
        yield from leaves(kind.value_type, keys, [*shape, kind.list_size])
    elif any(test(kind) for test in LISTS) and not types.is_map(kind):
        yield from leaves(kind.value_type, keys, [*shape, None])
    else:
        yield keys, shape, kind


def unit_of(kind: pa.DataType) -> str | None:
    if types.is_date(kind):
        return "d" if types.is_date32(kind) else "ms"
    return getattr(kind, "unit", None)


def without_times(kind: pa.DataType) -> pa.DataType:
    """Integers in place of times, of which Python's own hold only some."""
    if types.is_list(kind) and not types.is_map(kind):
        return pa.list_(kind.value_field.with_type(without_times(kind.value_type)))
    return pa.type_for_alias(f"int{kind.bit_width}") if unit_of(kind) else kind


def dtype_of(kind, shape):
    for name, tests in TEXT.items():
        if any(test(kind) for test in tests):
            return None if len(shape) > (name == "string") else name
    if None in shape[1:]:
        return None
    if types.is_boolean(kind):
        return "u8"
    if types.is_null(kind):
        return "i64"
    if types.is_decimal(kind):
        return "f64"
    if unit_of(kind):
        return f"i{kind.bit_width}"
    if types.is_integer(kind) or types.is_floating(kind):
        return f"{'f' if types.is_floating(kind) else str(kind)[0]}{kind.bit_width}"
    return None


def flatten(value, keys, shape):
    if value is None:
        return [] if None in shape else [None] * math.prod(shape)
    if isinstance(value, dict):
        return flatten(value[keys[0]], keys[1:], shape)
    if isinstance(value, list):
        return [leaf for item in value for leaf in flatten(item, keys, shape[1:])]
    return [value]


def rows_of(array, keys, shape):
    array = getattr(array, "storage", array)
    if types.is_struct(array.type):  # Python may have no value for another member.
        return rows_of(array.flatten()[array.type.get_field_index(keys[0])], keys[1:], shape)
    if (plain := without_times(array.type)) != array.type:
        array = array.view(plain)
    return [flatten(row, keys, shape) for row in array.to_pylist()]


def encode(values, dtype, shape):
    if dtype in TEXT and shape:
        return [encode([value], dtype, []) for value in values]
    if dtype in TEXT:
        value = "null" if values[0] is None else values[0]
        return (value.encode() if isinstance(value, str) else value).hex()
    filled = [7 if value is None else value for value in values]
    return np.array(filled, f"<{dtype[0]}{int(dtype[1:]) // 8}").tobytes().hex()


def load(path):
    """Gives a file's schema, and a function that reads the column at an index."""
    with open(path, "rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        parquet = pa.parquet.ParquetFile(path, page_checksum_verification=True)
        return parquet.schema_arrow, lambda i: parquet.read([parquet.schema_arrow[i].name]).column(0)
    if ".jsonl" in path:
        # pyarrow's reader moves a null from the start of a file's first list to its end, so it gives only the types.
        rows = [json.loads(line) for line in pa.input_stream(path).read().splitlines()]
        table = pa.Table.from_pylist(rows, pa.json.read_json(path).schema)
    else:
        table = (pa.ipc.open_file if magic == b"ARRO" else pa.ipc.open_stream)(path).read_all()
    return table.schema, table.column


def read(path):
    schema, column_at = load(path)
    found = [(i, *leaf) for i, field in enumerate(schema) for leaf in leaves(field.type, [field.name], [])]
    names = [".".join(keys) for _, keys, _, _ in found]
    columns = []
    for name, (i, keys, shape, kind) in zip(names, found):
        dtype = dtype_of(kind, shape)
        if dtype and names.count(name) == 1:
            chunks = column_at(i).chunks
            rows = [encode(row, dtype, shape) for chunk in chunks for row in rows_of(chunk, keys[1:], shape)]
            field = {"dtype": dtype, "shape": [None] * len(shape) if dtype in TEXT else shape}
            columns.append({"name": name, "field": field | ({"unit": u} if (u := unit_of(kind)) else {}), "rows": rows})
    return {"columns": columns, "others": len(found) - len(columns)}


def attempt(path):
    try:
        return read(path)
    except (pa.ArrowException, OSError) as error:
        return {"error": str(error)}


if __name__ == "__main__":
    with open(sys.argv[1], "w") as output:
        json.dump({path: attempt(path) for path in sys.argv[2:]}, output)
