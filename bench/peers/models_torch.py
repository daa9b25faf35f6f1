"""Calls a .pt2 model from Python as PyTorch's manual does, in the quickest way that PyTorch has, and as a CUDA graph."""

import os
from functools import cache
from pathlib import Path
from time import perf_counter

from meters import time_each, with_cpu
from protocol import Absent, serve

# Otherwise loading a package first builds and runs a trial program for each vector instruction set of the CPU.
os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "1")


@cache
def load_package(path, index, **options):
    import torch._inductor.codecache

    return torch._inductor.aoti_load_package(str(path), device_index=index, **options)


def load(path, index):
    """The loader itself takes a flat list, and so leaves out the cost of PyTorch's argument trees.

    Single-threaded, it does not wait for the run before.
    """
    return load_package(path, index, run_single_threaded=True).loader


def open_torch(index):
    import torch

    if not torch.cuda.is_available():
        raise Absent("this PyTorch has no CUDA")
    torch.cuda.set_device(index)
    torch.set_grad_enabled(False)
    return torch


class Models:
    def __init__(self, index):
        self.index = int(index)
        self.torch = open_torch(self.index)
        self.description = f"torch {self.torch.__version__}"
        self.streams = [self.torch.cuda.Stream() for _ in range(2)]

    def prepare(self, folder, size, tokens):
        """Loads a model and a batch of its saved samples."""
        torch, folder = self.torch, Path(folder)
        files = sorted(folder.glob("input*.bin"))
        dtype, row = (torch.float16, (3, 224, 224)) if len(files) == 1 else (torch.int64, (64,))
        saved = [torch.frombuffer(bytearray(file.read_bytes()), dtype=dtype).view(-1, *row).cuda() for file in files]
        self.inputs = [rows[torch.arange(size) % len(rows)] for rows in saved]
        self.inputs = [rows[:, :tokens].contiguous() if rows.dim() == 2 else rows for rows in self.inputs]
        self.model = load(folder / "model.pt2", self.index)
        self.usual_model = load_package(folder / "model.pt2", self.index)
        row = self.model.run(self.inputs)[0][0].cpu()
        eager = torch.frombuffer(bytearray((folder / "eager.bin").read_bytes()), dtype=torch.float32)[: len(row)]
        assert tokens != 64 or (row - eager).norm() < 0.02 * eager.norm()
        self.graph, self.graph_inputs = torch.cuda.CUDAGraph(), [rows.clone() for rows in self.inputs]
        with torch.cuda.graph(self.graph):
            self.graph_output = self.model.run(self.graph_inputs)[0]

    def graph_runs(self, count: int) -> dict[str, float]:
        return self.time(count, 1, self.graph.replay)

    def awaited_graph_runs(self, count: int, copies: int) -> dict[str, object]:
        stream = self.streams[0]
        self.torch.cuda.set_stream(stream)

        def run() -> None:
            for place, rows in zip(self.graph_inputs, self.inputs) if copies else ():
                place.copy_(rows)
            self.graph.replay()
            if copies:
                self.graph_output.clone()
            stream.synchronize()

        return time_each(count, run)

    def usual_runs(self, count):
        return self.time(count, 1, lambda: self.usual_model(*self.inputs))

    def tuned_runs(self, count, streams):
        return self.time(count, streams, lambda: self.model.run(self.inputs))

    def time(self, count, streams, call):
        def measure():
            start = perf_counter()
            for run in range(count):
                if run == 0 or streams > 1:
                    self.torch.cuda.set_stream(self.streams[run % streams])
                call()
            self.torch.cuda.synchronize()
            return {"time": (perf_counter() - start) * 1e6 / count}

        return with_cpu(measure)


if __name__ == "__main__":
    serve(Models)
