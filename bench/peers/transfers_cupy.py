"""CuPy moving ordinary NumPy arrays, in the transfers suite. Argument: the CUDA device's index."""

from time import perf_counter

from meters import with_cpu
from protocol import serve


class CuPy:
    def __init__(self, index):
        import cupy

        self.description = cupy.__version__
        self.cupy = cupy
        cupy.cuda.Device(int(index)).use()
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.stream.use()
        self.host = None

    def set(self, count, size):
        self._select(size)
        self.device.fill(0)
        samples = self._rate(count, lambda: self.device.set(self.host))
        self._check(self.device[-1].item())
        return samples

    def get(self, count, size):
        self._select(size)
        samples = self._rate(count, self.device.get)
        self._check(self.last[-1])
        return samples

    def get_into(self, count, size):
        self._select(size)
        self.out[-1] = 0
        samples = self._rate(count, lambda: self.device.get(out=self.out))
        self._check(self.out[-1])
        return samples

    def _select(self, size):
        if self.host is None or self.host.nbytes != size:
            self.device = self.cupy.arange(1, size // 4 + 1, dtype="uint32")
            self.host, self.out = self.device.get(), self.device.get()

    def _check(self, last_word):
        if last_word != self.host.size:
            raise RuntimeError("the data did not arrive intact")

    def _rate(self, count, transfer):
        def measure():
            finish, start = self.stream.synchronize, perf_counter()
            for _ in range(count):
                self.last = None  # Lets NumPy use the same memory again.
                self.last = transfer()
                finish()
            return {"rate": count * self.host.nbytes / (perf_counter() - start) / 1e9}

        self.stream.synchronize()
        return with_cpu(measure)


serve(CuPy)
