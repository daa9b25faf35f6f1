"""Makes the models of the tests and benchmarks, and prints their folders as JSON.

    make.py onnx mixed embedder      functions of onnx_models.py
    make.py cuda resnet50 bert       functions of pytorch_models.py, compiled for cuda or cpu
    make.py trained fashion_mnist    functions of trained_models.py
    make.py hub minilm               functions of hub_models.py
    make.py task small_bert          functions of task_models.py

Compiling a model takes a minute, so each is kept outside the checkout, under a hash of the script that made it.
"""

import fcntl
import hashlib
import importlib
import importlib.metadata
import json
import multiprocessing
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpu-streams-tests/models"
CORES_FOR_EACH = 2
DEVICES = "cuda", "cpu"
HELPER = Path(__file__).parents[2] / "python/gpu_streams_export.py"
sys.path.append(str(HELPER.parent))


def module_of(target):
    return "pytorch_models" if target in DEVICES else f"{target}_models"


def folder_of(target, name):
    script = Path(__file__).with_name(f"{module_of(target)}.py").read_bytes()
    library = {"onnx": "onnx", "hub": None}.get(target, "torch")
    script += HELPER.read_bytes() if library == "torch" else b""
    version = importlib.metadata.version(library) if library else ""
    return CACHE / f"{name}-{target}-{hashlib.sha256(script + version.encode()).hexdigest()[:12]}"


def make(target, name):
    """Makes one model, unless another process has done so. Its folder appears only once it is whole."""
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    folder = folder_of(target, name)
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.exists():
            return
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        function = getattr(importlib.import_module(module_of(target)), name)
        function(draft, target) if target in DEVICES else function(draft)
        draft.rename(folder)


def main(target, *names):
    if target == "cuda":
        # Otherwise PyTorch first builds and runs a trial program for each vector instruction set of the CPU.
        os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "1")
    CACHE.mkdir(parents=True, exist_ok=True)
    missing = [name for name in names if not folder_of(target, name).exists()]
    if missing:
        workers = min(len(missing), max(1, os.cpu_count() // CORES_FOR_EACH))
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(make, [target] * len(missing), missing))
    print(json.dumps({name: str(folder_of(target, name)) for name in names}))


if __name__ == "__main__":
    main(*sys.argv[1:])
