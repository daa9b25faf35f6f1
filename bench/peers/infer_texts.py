"""Embeds a column of CSV with sentence-transformers, in f16 on CUDA: infer_texts.py MODEL DEVICE CSV ROWS OUT.

It prints how many of its seconds depend on the number of rows.
"""

import json
import os
import sys
from time import perf_counter

import numpy
import pandas
from sentence_transformers import SentenceTransformer

name, device, table, rows, out = sys.argv[1:]
model = SentenceTransformer(name, device=device)
if device == "cuda":
    model.half()
model.encode("The first run loads the kernels.")
start = perf_counter()
texts = pandas.read_csv(table, usecols=["body"], nrows=int(rows), keep_default_na=False)["body"].tolist()
vectors = model.encode(texts, batch_size=1024 if device == "cuda" else 32)
with open(out, "wb") as file:
    numpy.save(file, vectors.astype(numpy.float32))
    file.flush()
    os.fsync(file.fileno())
print(json.dumps({"seconds": perf_counter() - start}))
