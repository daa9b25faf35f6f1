"""pyarrow writing the tables of the suite, and reading them."""

import glob
import shutil
import time

from protocol import serve


class Tables:
    def __init__(self):
        global np, pa
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute
        import pyarrow.csv
        import pyarrow.json
        import pyarrow.parquet

        self.description = f"{pa.__version__}, {pa.cpu_count()} threads"

    def write(self, folder, rows, shards):
        """Writes `shards` equal files of `rows` rows in each format. Each Parquet file is one row group."""
        random = np.random.default_rng(0)
        offsets = np.concatenate([[0], random.integers(0, 9, rows).cumsum()]).astype("int32")
        tokens = pa.ListArray.from_arrays(offsets, random.integers(0, 50_000, offsets[-1], "int32"))
        ids, score = pa.array(np.arange(rows)), pa.array(random.random(rows, "float32"))
        text = self._join("sample ", pa.array(random.integers(0, 10**9, rows)))
        table = pa.table({"id": ids, "score": score, "text": text, "tokens": tokens})

        first = f"{folder}/0"
        pa.parquet.write_table(table, f"{first}.parquet", row_group_size=rows)
        with pa.ipc.new_stream(f"{first}.arrow", table.schema) as writer:
            writer.write_table(table, 1000)  # As Hugging Face does.
        listed = pa.compute.binary_join(tokens.cast(pa.list_(pa.string())), ", ")
        lines = self._join('{"id": ', ids, ', "score": ', score, ', "text": "', text, '", "tokens": [', listed, "]}\n")
        with open(f"{first}.jsonl", "wb") as file:
            file.write(lines.buffers()[2])
        for shard in range(1, shards):
            for extension in ("parquet", "arrow", "jsonl"):
                shutil.copy(f"{first}.{extension}", f"{folder}/{shard}.{extension}")

    def write_csv(self, path: str, copies: int) -> int:
        """Writes one file with 100,000 rows of an id, a float and a quoted text, so many times over."""
        random = np.random.default_rng(0)
        words = np.array(["table", "of", "words,", "na\u00efve", "and", "\u201cquoted\u201d", "paragraphs"])
        texts = [" ".join(random.choice(words, random.integers(5, 50))) for _ in range(100_000)]
        table = pa.table({"id": range(len(texts)), "score": random.random(len(texts)).round(6), "text": texts})
        with pa.csv.CSVWriter(path, table.schema) as writer:
            for _ in range(copies):
                writer.write_table(table)
        return len(texts)

    def read(self, pattern):
        """Reads all files into memory, or maps them if they are Arrow."""
        paths = sorted(glob.glob(pattern))
        start = time.perf_counter()
        if pattern.endswith(".parquet"):
            table = pa.parquet.read_table(paths)
        elif pattern.endswith(".csv"):
            table = pa.csv.read_csv(pattern)
        elif pattern.endswith(".arrow"):
            table = pa.concat_tables(pa.ipc.open_stream(pa.memory_map(path)).read_all() for path in paths)
        else:
            table = pa.concat_tables(pa.json.read_json(path) for path in paths)
        elapsed = time.perf_counter() - start
        assert table.num_columns == (3 if pattern.endswith(".csv") else 4)
        return {"time": elapsed, "memory": pa.total_allocated_bytes() / 2**20}

    def _join(self, *parts):
        texts = [part if isinstance(part, str) else part.cast(pa.string()) for part in parts]
        return pa.compute.binary_join_element_wise(*texts, "")


if __name__ == "__main__":
    serve(Tables)
