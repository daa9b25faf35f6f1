"""Runs MiniLM with onnxruntime-gpu on bound buffers, plainly and as the runtime's CUDA graph."""

import numpy
from meters import time_each
from protocol import Absent, serve


class Sessions:
    def __init__(self, index: str) -> None:
        import onnxruntime

        if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
            raise Absent("this onnxruntime has no CUDA provider")
        self.ort, self.index = onnxruntime, int(index)
        self.description = f"onnxruntime-gpu {onnxruntime.__version__}"

    def prepare(self, path: str, batch: int, tokens: int, tf32: int) -> list[float]:
        """Makes both sessions, and gives the state of the first token."""
        ids = 1000 + numpy.arange(batch * tokens).reshape(batch, tokens)
        arrays = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        self.inputs = {name: self.ort.OrtValue.ortvalue_from_numpy(a, "cuda", self.index) for name, a in arrays.items()}
        self.output = self.ort.OrtValue.ortvalue_from_shape_and_type(
            (batch, tokens, 384), numpy.float32, "cuda", self.index
        )
        self.sessions = []
        for graph in 0, 1:
            options = {"device_id": self.index, "use_tf32": tf32, "enable_cuda_graph": graph}
            session = self.ort.InferenceSession(path, providers=[("CUDAExecutionProvider", options)])
            binding = session.io_binding()
            for name, value in self.inputs.items():
                binding.bind_ortvalue_input(name, value)
            binding.bind_ortvalue_output("last_hidden_state", self.output)
            self.sessions.append((session, binding))
            self.runs(5, graph)
        return self.output.numpy()[0, 0].tolist()

    def runs(self, count: int, graph: int) -> dict[str, object]:
        session, binding = self.sessions[graph]
        return time_each(count, lambda: session.run_with_iobinding(binding))


if __name__ == "__main__":
    serve(Sessions)
