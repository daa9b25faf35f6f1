"""pyarrow's take under PyTorch's DataLoader, delivering shuffled, padded batches of a list column."""

import time

from meters import cpu_seconds
from protocol import Absent, serve


class Batches:
    """Indexed by whole batches, and padded with no Python loop over the rows."""

    def __init__(self, column):
        self.column = column

    def __getitem__(self, indices):
        """One tensor of the indices, the lengths and the padded rows, since a worker pays for each that it sends."""
        rows = self.column.take(indices)
        lengths = numpy.diff(rows.offsets.to_numpy())
        count, width = len(indices), lengths.max()
        batch = numpy.zeros(count * (2 + width), dtype=numpy.int32)
        batch[:count], batch[count : 2 * count] = indices, lengths
        padded = batch[2 * count :].reshape(count, width)
        padded[numpy.arange(width, dtype=numpy.int32) < lengths[:, None]] = rows.values.to_numpy()
        return torch.from_numpy(batch), len(rows.values)


class Shuffled:
    """The batches of one epoch after another, so that the workers never run dry between two."""

    def __init__(self, length, batch_size):
        self.length, self.batch_size = length, batch_size

    def __iter__(self):
        used = self.length - self.length % self.batch_size
        while True:
            yield from numpy.random.permutation(self.length)[:used].reshape(-1, self.batch_size)


class Loaders:
    def __init__(self, path, device):
        global numpy, torch
        import numpy
        import pyarrow
        import torch

        if device == "cuda" and not torch.cuda.is_available():
            raise Absent("it has no CUDA device")
        self.description = f"{torch.__version__}, pyarrow {pyarrow.__version__}"
        self.device = device
        # take is far slower on a column of many record batches, so they are joined in memory first.
        self.column = pyarrow.ipc.open_file(pyarrow.memory_map(path)).read_all()["tokens"].combine_chunks()

    def select(self, batch_size):
        """Sets the batch size of the rounds that follow, and ends the workers of the last one."""
        self.batch_size = batch_size
        self.loops = {}

    def data_loader(self, workers, seconds):
        """Takes batches for `seconds`, and checks the last against the column."""
        if workers not in self.loops:
            loader = torch.utils.data.DataLoader(
                Batches(self.column),
                sampler=Shuffled(len(self.column), self.batch_size),
                batch_size=None,
                num_workers=workers,
                pin_memory=self.device == "cuda",
                multiprocessing_context="fork" if workers else None,
            )
            self.loops[workers] = iter(loader)
        loop, tokens = self.loops[workers], 0
        next(loop)
        cpu, start = cpu_seconds(), time.perf_counter()
        while time.perf_counter() - start < seconds:
            batch, count = next(loop)
            batch = batch.to(self.device, non_blocking=True)
            tokens += count
        if self.device == "cuda":
            torch.cuda.synchronize()
        elapsed = time.perf_counter() - start
        cpu = cpu_seconds() - cpu

        indices, lengths, rows = numpy.split(batch.cpu().numpy(), [self.batch_size, 2 * self.batch_size])
        for index, length, row in zip(indices, lengths, rows.reshape(self.batch_size, -1)):
            is_right = row[:length].tolist() == self.column[int(index)].as_py() and not row[length:].any()
            assert is_right, "wrong rows arrived"
        return {"rate": tokens / elapsed / 1e6, "CPU": 100 * cpu / elapsed}


if __name__ == "__main__":
    serve(Loaders)
