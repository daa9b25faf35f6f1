"""Embeds on CUDA with tokenizers, NumPy, onnxruntime-gpu on our own packed graph, and pooling in PyTorch.

One thread tokenises ahead while another packs and enqueues, and nothing waits for the device until the end.
"""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import numpy
from meters import rate_of
from protocol import serve

CHUNK, BATCH_TOKENS, WIDTH = 4096, 16384, 384


class ByHand:
    def __init__(self, folder: str) -> None:
        import onnxruntime
        import tokenizers
        import torch

        self.torch, self.folder = torch, Path(folder)
        self.texts = json.loads((self.folder / "texts.json").read_text())
        self.tokeniser = tokenizers.Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.tokeniser.no_padding()
        self.tokeniser.enable_truncation(256)
        torch.cuda.set_stream(torch.cuda.Stream())
        provider = "CUDAExecutionProvider", {"user_compute_stream": str(torch.cuda.current_stream().cuda_stream)}
        self.session = onnxruntime.InferenceSession(str(self.folder / "model.onnx"), providers=[provider])
        self.options = onnxruntime.RunOptions()
        self.options.add_run_config_entry("disable_synchronize_execution_providers", "1")
        self.saved = [self.bind(batch) for batch in self.read_batches()]
        self.description = f"tokenizers {tokenizers.__version__}, onnxruntime-gpu {onnxruntime.__version__}"

    def read_batches(self) -> list[dict[str, Any]]:
        values = self.torch.from_numpy(numpy.fromfile(self.folder / "batches.bin", numpy.int32)).cuda()
        batches = json.loads((self.folder / "batches.json").read_text())
        parts = iter(values.split([math.prod(shape) for batch in batches for _, shape in batch]))
        return [{name: next(parts).view(shape).clone() for name, shape in batch} for batch in batches]

    def bind(self, inputs: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
        """Gives the binding, its output, and the inputs, which must outlive it."""
        binding = self.session.io_binding()
        for name, value in inputs.items():
            binding.bind_input(name, "cuda", 0, numpy.int32, tuple(value.shape), value.data_ptr())
        states = self.torch.empty((*inputs["token_places"].shape, WIDTH), dtype=self.torch.float16, device="cuda")
        binding.bind_output("last_hidden_state", "cuda", 0, numpy.float16, tuple(states.shape), states.data_ptr())
        return binding, states, inputs

    def embed_batch(self, rows: list[list[int]], lengths: numpy.ndarray) -> Any:
        torch = self.torch
        mask = numpy.arange(lengths.max()) < lengths[:, None]
        used = numpy.flatnonzero(mask)
        arrays = {
            "input_ids": numpy.fromiter(chain.from_iterable(rows), numpy.int32, len(used)),
            "token_type_ids": numpy.zeros(len(used)),
            "positions": used % mask.shape[1],
            "token_places": numpy.concatenate([used, numpy.flatnonzero(~mask)]).reshape(mask.shape),
            "starts": numpy.concatenate([[0], lengths.cumsum()]),
        }
        inputs = {
            name: torch.from_numpy(a.astype(numpy.int32)).pin_memory().cuda(non_blocking=True)
            for name, a in arrays.items()
        }
        binding, states, _ = self.bind(inputs)
        self.session.run_with_iobinding(binding, self.options)
        # The graph gives zeros for the padding, and scaling to length 1 makes a sum as good as a mean.
        return torch.nn.functional.normalize(states.sum(1, dtype=torch.float32))

    def embed(self, texts: list[str]) -> Any:
        vectors = self.torch.empty((len(texts), WIDTH), pin_memory=True)
        starts = range(0, len(texts), CHUNK)
        with ThreadPoolExecutor(1) as ahead:
            chunks = ahead.map(lambda at: self.tokeniser.encode_batch_fast(texts[at : at + CHUNK]), starts)
            for start, encodings in zip(starts, chunks):
                rows = [encoding.ids for encoding in encodings]
                lengths = numpy.fromiter(map(len, rows), numpy.int32, len(rows))
                order = lengths.argsort()
                cuts = numpy.flatnonzero(numpy.diff(lengths[order].cumsum() // BATCH_TOKENS)) + 1
                parts = [
                    self.embed_batch([rows[i] for i in part.tolist()], lengths[part])
                    for part in numpy.split(order, cuts)
                ]
                back = self.torch.from_numpy(order.argsort()).pin_memory().cuda(non_blocking=True)
                vectors[start : start + CHUNK].copy_(self.torch.cat(parts)[back], non_blocking=True)
        self.torch.cuda.synchronize()
        return vectors

    def first(self) -> list[float]:
        return self.embed(self.texts[:64])[0].tolist()

    def rate(self, count: int) -> dict[str, float]:
        return rate_of(count, lambda: self.embed(self.texts[:count]))

    def network_rate(self, count: int) -> dict[str, float]:
        def run() -> None:
            for binding, _, _ in self.saved:
                self.session.run_with_iobinding(binding, self.options)
            self.torch.cuda.synchronize()

        return rate_of(count, run)


if __name__ == "__main__":
    serve(ByHand)
