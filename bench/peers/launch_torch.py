"""PyTorch in the launch suite. Argument: the CUDA device's index.

PyTorch has no public way to launch a kernel from source but a compiled extension, so it runs its built-in
kernels for the same work: a sleep of no cycles, and addcmul_ on one element.
"""

from functools import partial

from launching import OPERANDS, LaunchPeer
from protocol import Absent, serve


class PyTorch(LaunchPeer):
    def __init__(self, index):
        import torch

        if not torch.cuda.is_available():
            raise Absent("this build cannot use CUDA")
        self.description = f"{torch.__version__}, with its built-in kernels for the same work"
        torch.cuda.set_device(int(index))
        torch.set_grad_enabled(False)
        stream = torch.cuda.Stream()
        torch.cuda.set_stream(stream)
        self.total, self.a, self.b = (torch.tensor([n], dtype=torch.int32, device="cuda") for n in OPERANDS)
        self.launch_empty = partial(torch.cuda._sleep, 0)
        self.finish = stream.synchronize

    def launch_accumulate(self, count):
        accumulate, a, b = self.total.addcmul_, self.a, self.b
        for _ in range(count):
            accumulate(a, b)


serve(PyTorch)
