"""Writes tables with each of pyarrow's codecs, encodings and types: write.py FOLDER."""

import gzip
import json
import os
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 100
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
random = np.random.default_rng(1)


def make_table(has_nulls):
    def holes(values):
        return [None if has_nulls and random.random() < 0.2 else value for value in values]

    def lists(make, length=lambda: random.integers(0, 40)):
        return holes([make(length()) for _ in range(ROWS)])

    def small(count):
        return holes(random.integers(0, 100, count).tolist())

    columns = {}
    for name in INTEGERS:
        limits = np.iinfo(name)
        values = random.integers(limits.min, limits.max, ROWS - 2, name, endpoint=True).tolist()
        columns[name] = pa.array(holes([limits.min, limits.max, *values]), name)
    for name in ("float16", "float32", "float64"):
        values = np.array([np.nan, np.inf, -0.0, *random.normal(size=ROWS - 3)], name)
        columns[name] = pa.array(values, mask=np.array(holes(range(ROWS))) == None)
    words = ["", "\ufeffmark", "naïve", "日本語 😀", "nul\0", "a longer text " * 9]
    texts = [words[i % 6] + str(i) * (i % 4) for i in range(ROWS)]
    blobs = [random.bytes(random.integers(0, 50)) for _ in range(ROWS)]
    box = pa.list_(pa.int16(), 2)
    return pa.table(
        columns
        | {
            "moment": pa.array(holes(range(-50, 50)), pa.timestamp("us", "UTC")),
            "day": pa.array(holes(range(-50, 50)), pa.date32()),
            "clock": pa.array(holes(range(ROWS)), pa.time64("ns")),
            "price": pa.array(holes([Decimal(i * 1234567) / 1000 for i in range(-50, 50)]), pa.decimal128(30, 3)),
            "tags": pa.array(lists(lambda n: holes(texts[:n])), pa.list_(pa.string())),
            "bool": pa.array(holes((random.random(ROWS) < 0.5).tolist())),
            "string": pa.array(holes(texts)),
            "large_string": pa.array(holes(texts), pa.large_string()),
            "binary": pa.array(holes(blobs)),
            "large_binary": pa.array(holes(blobs), pa.large_binary()),
            "fixed_binary": pa.array(holes([random.bytes(5) for _ in range(ROWS)]), pa.binary(5)),
            "category": pa.array(holes([words[i % 6] for i in range(ROWS)])).dictionary_encode(),
            "list": pa.array(lists(small), pa.list_(pa.int32())),
            "large_list": pa.array(lists(small), pa.large_list(pa.float64())),
            "flags": pa.array(lists(lambda n: holes([True, False] * n)), pa.list_(pa.bool_())),
            "vector": pa.array([small(3) for _ in range(ROWS)], pa.list_(pa.float32(), 3)),
            "matrix": pa.array([[small(2), small(2), small(2)] for _ in range(ROWS)], pa.list_(box, 3)),
            "boxes": pa.array(lists(lambda n: [small(2) for _ in range(n)]), pa.list_(box)),
            "struct": pa.array(holes([{"a": i, "b": {"c": texts[i], "d": small(i % 3)}} for i in range(ROWS)])),
            "objects": pa.array(lists(lambda n: holes([{"x": x, "y": 0.5} for x in small(n)]))),
        }
    )


def with_arrow_types(table):
    """Adds the types that Parquet lacks, and one of each kind that is not supported, between the others."""
    rows = table["list"].to_pylist()
    added = {
        "time": pa.array(range(ROWS), pa.timestamp("ms")),
        "string_view": pa.array(table["string"].to_pylist(), pa.string_view()),
        "map": pa.array([[("k", i)] for i in range(ROWS)], pa.map_(pa.string(), pa.int16())),
        "binary_view": pa.array(table["binary"].to_pylist(), pa.binary_view()),
        "union": pa.UnionArray.from_sparse(pa.array([0] * ROWS, "int8"), [pa.array(range(ROWS))]),
        "list_view": pa.array(rows, pa.list_view(pa.int32())),
        "large_list_view": pa.array(rows, pa.large_list_view(pa.int32())),
        "null": pa.nulls(ROWS),
        "runs": pa.RunEndEncodedArray.from_arrays([10, 11, ROWS], [1.5, None, 3]),
        "null_vector": pa.array([None if i % 3 else [i, 1] for i in range(ROWS)], pa.list_(pa.int32(), 2)),
    }
    for name, column in added.items():
        table = table.add_column(3, name, column)
    return table


def write_arrow(name, table, new=pa.ipc.new_stream, rows=45, **options):
    with new(name, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=rows)


def write_parquet(table, suffix):
    for version in ("1.0", "2.0"):
        pages = {"data_page_version": version, "data_page_size": 64, "write_batch_size": 17, "row_group_size": 45}
        for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
            pq.write_table(table, f"{codec}-v{version}-{suffix}.parquet", compression=codec, **pages)
        texts = ["string", "binary", "struct.b.c"]
        encodings = {
            "PLAIN": [],
            "RLE": ["bool", "flags.list.element"],
            "DELTA_BINARY_PACKED": [*INTEGERS, "list.list.element"],
            "DELTA_LENGTH_BYTE_ARRAY": texts,
            "DELTA_BYTE_ARRAY": [*texts, "fixed_binary"],
            "BYTE_STREAM_SPLIT": [*INTEGERS, "float16", "float32", "float64", "fixed_binary", "vector.list.element"],
        }
        for encoding, names in encodings.items():
            options = {"use_dictionary": False, "column_encoding": dict.fromkeys(names, encoding), **pages}
            pq.write_table(table, f"{encoding}-v{version}-{suffix}.parquet", **options)
    pq.write_table(table, f"dictionary-overflow-{suffix}.parquet", dictionary_pagesize_limit=200, write_batch_size=20)
    pq.write_table(table, f"checksums-{suffix}.parquet", write_page_checksum=True, write_page_index=True)
    pq.write_table(table, f"no-arrow-schema-{suffix}.parquet", store_schema=False, use_compliant_nested_type=False)


def write_json(table):
    names = ["int8", "int64", "bool", "string", "list", "large_list", "struct", "objects"]
    text = "".join(json.dumps(row) + "\n" for row in table.select(names).to_pylist())
    with open("rows.jsonl", "w") as plain, gzip.open("rows.jsonl.gz", "wt") as packed:
        plain.write(text)
        packed.write(text)


def write_dictionaries():
    batches = [
        pa.record_batch({"word": pa.DictionaryArray.from_arrays(pa.array(indices, "int8"), words)})
        for indices, words in (([0, 1], ["a", "b"]), ([2, 0], ["a", "b", "c"]), ([0, 1], ["z", None]))
    ]
    write_arrow("dictionary-changes.arrow", pa.Table.from_batches(batches), emit_dictionary_deltas=True)
    deltas = pa.Table.from_batches(batches[:2])
    write_arrow("dictionary-deltas.arrow", deltas, pa.ipc.new_file, emit_dictionary_deltas=True)


os.chdir(sys.argv[1])
for suffix, table in (("full", make_table(False)), ("nulls", make_table(True))):
    write_parquet(table, suffix)
    extended = with_arrow_types(table)
    for codec in (None, "lz4", "zstd"):
        write_arrow(f"stream-{codec}-{suffix}.arrow", extended, compression=codec)
        write_arrow(f"file-{codec}-{suffix}.arrow", extended, pa.ipc.new_file, compression=codec)
    write_arrow(f"sliced-{suffix}.arrow", extended.slice(13, 71), rows=ROWS)
    write_arrow(f"legacy-{suffix}.arrow", table, use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
pq.write_table(table.slice(0, 0), "no-rows.parquet")
write_arrow("no-rows.arrow", table.slice(0, 0))
write_arrow("small-batches.arrow", pa.table({"x": range(1100)}), rows=1)
write_json(table)
write_dictionaries()

# Buffers that span many blocks of a codec, and one that is too large to be read whole.
tokens = pa.table({"tokens": [random.zipf(1.3, 30_000).astype("int32") for _ in range(8)]})
pq.write_table(tokens, "long-rows.parquet", data_page_size=50_000)
for codec in ("lz4", "zstd"):
    write_arrow(f"long-rows-{codec}.arrow", tokens, compression=codec)
write_arrow(
    "large-buffer.arrow", pa.table({"blob": [None, *(random.bytes(40_000 + 99 * i) for i in range(330))]}), rows=999
)
