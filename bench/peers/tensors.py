"""safetensors loading a file onto the GPU through PyTorch."""

import time

from meters import with_cpu
from protocol import Absent, serve


class Tensors:
    def __init__(self, path):
        global load_file, torch
        import safetensors
        import torch
        from safetensors.torch import load_file

        if not torch.cuda.is_available():
            raise Absent("PyTorch has no CUDA device")
        self.description = f"{safetensors.__version__}, PyTorch {torch.__version__}"
        self.path = path

    def load(self):
        """Each round starts with no memory kept from the last, as a program's one load does."""
        torch.cuda.empty_cache()
        return with_cpu(self._load)

    def _load(self):
        start = time.perf_counter()
        tensors = load_file(self.path, device="cuda")
        torch.cuda.synchronize()
        elapsed = time.perf_counter() - start
        return {"rate": sum(tensor.nbytes for tensor in tensors.values()) / elapsed / 1e9}


if __name__ == "__main__":
    serve(Tensors)
