"""Saves one table as pandas, polars, DuckDB and Hugging Face's datasets do by default: writers.py FOLDER.

It also writes readings.json, which has pandas' reading of each text file and pyarrow's of each folder.
"""

import json
import os
import sys
from pathlib import Path

import datasets
import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
frame = pd.DataFrame(
    {
        "id": range(12),
        "score": [0.1, None, 1e-7, -2.5] * 3,
        "text": ['say "hi", twice\nthen stop', "naïve 😀", " padded\t", "a;b"] * 3,
        "flag": [True, False] * 6,
        "group": ["a b", "c/d", "e=f"] * 4,
        "year": [9] * 6 + [10] * 6,
    }
)
rich = frame.assign(when=pd.date_range("2024-01-01", periods=12), tags=[["x", "y"], []] * 6, vector=[[1.5, 2.0]] * 12)

frame.to_csv("pandas.csv")
frame.to_csv("pandas.tsv", sep="\t", index=False)
frame.to_csv("pandas.csv.gz", index=False)
frame.to_json("pandas.json", orient="records", indent=2)
frame.to_json("pandas.jsonl", orient="records", lines=True)
frame.to_parquet("pandas-folder", partition_cols=["group", "year"])
rich.astype({"group": "category"}).iloc[[3, 1, 2]].to_parquet("pandas.parquet")
rich.to_feather("pandas.feather")

polars = pl.from_pandas(frame)
polars.write_csv("polars.csv")
polars.write_json("polars.json")
polars.write_ndjson("polars.jsonl")
polars.write_parquet("polars-folder", partition_by=["group", "year"])
pl.from_pandas(rich).write_parquet("polars.parquet")
pl.from_pandas(rich).write_ipc("polars.arrow")

duckdb.sql("COPY frame TO 'duckdb.csv'; COPY frame TO 'duckdb.jsonl'; COPY frame TO 'duckdb.json' (ARRAY true)")
duckdb.sql("COPY frame TO 'duckdb-folder' (FORMAT parquet, PARTITION_BY (\"group\", year))")
duckdb.sql("COPY (SELECT *, id + 0.5 AS half, \"when\"::DATE AS day FROM rich) TO 'duckdb.parquet'")

saved = datasets.Dataset.from_pandas(frame)
saved.to_csv("datasets.csv")
saved.to_json("datasets.jsonl")
saved.save_to_disk("datasets-folder", num_shards=3)
datasets.load_from_disk("datasets-folder").filter(lambda row: row["id"] < 2)
datasets.Dataset.from_pandas(rich).to_parquet("datasets.parquet")
grids = datasets.Features({"grid": datasets.Array2D((2, 3), "int32")})
datasets.Dataset.from_dict({"grid": [[[1, 2, 3], [4, 5, 6]]]}, grids).save_to_disk("grids")

readings: dict[str, pd.DataFrame] = {}
for name in os.listdir():
    if ".csv" in name or ".tsv" in name:
        readings[name] = pd.read_csv(name, sep="\t" if ".tsv" in name else ",", float_precision="round_trip")
    elif ".json" in name:
        readings[name] = pd.read_json(name, lines=name.endswith("l"), precise_float=True, convert_dates=False)
    elif name == "datasets-folder":
        readings[name] = datasets.load_from_disk(name).to_pandas()
    elif name == "polars-folder":  # Its files hold the keys too, as another type than pyarrow gives a key.
        readings[name] = pq.read_table(name, partitioning=None).to_pandas()
    elif name.endswith("-folder"):
        readings[name] = pq.read_table(name).to_pandas()
records = {name: json.loads(read.to_json(orient="records")) for name, read in readings.items()}
Path("readings.json").write_text(json.dumps(records))
