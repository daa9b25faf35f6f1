"""PyTorch in the launch suite. Argument: the CUDA device's index.

PyTorch has no public way to launch a kernel from source but a compiled extension, so it runs its built-in
kernels with the same arguments: a sleep of no cycles, and addcmul_ and addcdiv_ on one element.
"""

from functools import partial

from launching import OPERANDS, LaunchPeer
from protocol import Absent, serve


class PyTorch(LaunchPeer):
    def __init__(self, index):
        import torch

        if not torch.cuda.is_available():
            raise Absent("this build cannot use CUDA")
        self.description = f"{torch.__version__}, with its built-in kernels for like work"
        torch.cuda.set_device(int(index))
        torch.set_grad_enabled(False)
        stream = torch.cuda.Stream()
        torch.cuda.set_stream(stream)
        self.total, self.a, self.b = (torch.tensor([n], dtype=torch.float64, device="cuda") for n in OPERANDS)
        self.launch_empty = partial(torch.cuda._sleep, 0)
        self.finish = stream.synchronize

    def launch_steps(self, count):
        multiply, divide, a, b = self.total.addcmul_, self.total.addcdiv_, self.a, self.b
        for k in range(0, count, 2):
            multiply(a, b, value=k)
            divide(b, a, value=k + 1)

    def take_total(self):
        total = self.total.item()
        self.total.zero_()
        self.finish()
        return total

    def total_after(self, count):
        _, a, b = OPERANDS
        return sum(k * b / a if k % 2 else k * a * b for k in range(count))


serve(PyTorch)
