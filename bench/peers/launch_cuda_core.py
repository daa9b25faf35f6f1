"""cuda.core in the launch suite, on memory from CuPy. Argument: the CUDA device's index."""

from functools import partial

from launching import OPERANDS, SOURCE, LaunchPeer
from protocol import serve


class CudaCore(LaunchPeer):
    def __init__(self, index):
        import cupy
        from cuda.core import Device, LaunchConfig, Program, ProgramOptions, __version__, launch

        self.description = __version__
        device = Device(int(index))
        device.set_current()
        cupy.cuda.Device(int(index)).use()
        self.operands = [cupy.array([value], dtype=cupy.uint32) for value in OPERANDS]
        self.device = device
        device.sync()

        options = ProgramOptions(arch=f"sm_{device.arch}")
        self.module = Program(SOURCE, code_type="c++", options=options).compile("cubin")
        stream = device.create_stream()
        config = LaunchConfig(grid=1, block=1)
        pointers = [operand.data.ptr for operand in self.operands]
        self.launch_empty = partial(launch, stream, config, self.module.get_kernel("empty"))
        self.step_launchers = [
            partial(launch, stream, config, self.module.get_kernel(name), *pointers)
            for name in ("step_add", "step_xor")
        ]
        self.finish = stream.sync

    def launch_steps(self, count):
        # As in CuPy, a Python integer is the fastest scalar, and the kernel takes its low half.
        add, xor = self.step_launchers
        for k in range(0, count, 2):
            add(k)
            xor(k + 1)

    def take_total(self):
        total = self.operands[0].item()
        self.operands[0].fill(0)
        self.device.sync()
        return total


serve(CudaCore)
