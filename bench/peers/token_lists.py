"""pyarrow's take under PyTorch's DataLoader, delivering shuffled, padded batches of a list column."""

import time

from meters import cpu_seconds
from protocol import Absent, serve

# How many rows a worker of the tuned loader sends at a time.
TUNED_ROWS = 2048


class Padded:
    """Indexed by whole batches, which it pads with no Python loop over the rows."""

    def __init__(self, column, batch_size):
        self.column, self.rows_per_item = column, batch_size

    def __getitem__(self, indices):
        """One tensor of the lengths and the padded rows, since a worker pays for each that it sends."""
        rows = self.column.take(indices)
        lengths = numpy.diff(rows.offsets.to_numpy())
        count, width = len(indices), lengths.max()
        item = numpy.zeros(count * (1 + width), dtype=numpy.int32)
        item[:count] = lengths
        mask = numpy.arange(width, dtype=numpy.int32) < lengths[:, None]
        item[count:].reshape(count, width)[mask] = rows.values.to_numpy()
        return torch.from_numpy(item), Notes(indices, len(rows.values))

    def batches(self, item, notes):
        count = self.rows_per_item
        yield item[count:].view(count, -1), item[:count], notes.indices, notes.sizes


class Tuned:
    """Sends many batches at a time with no padding, which the device then adds."""

    def __init__(self, column, batch_size):
        self.column, self.batch_size, self.rows_per_item = column, batch_size, TUNED_ROWS

    def __getitem__(self, indices):
        rows = self.column.take(indices)
        lengths = numpy.diff(rows.offsets.to_numpy())
        by_batch = lengths.reshape(-1, self.batch_size)
        sizes = list(zip(by_batch.sum(1).tolist(), by_batch.max(1).tolist()))
        return torch.from_numpy(numpy.concatenate([lengths, rows.values.to_numpy()])), Notes(indices, sizes)

    def batches(self, item, notes):
        count, start = self.batch_size, self.rows_per_item
        columns = torch.arange(max(width for _, width in notes.sizes), device=item.device)
        masks = columns < item[:start, None]
        for batch, (tokens, width) in enumerate(notes.sizes):
            own = slice(batch * count, (batch + 1) * count)
            padded = item.new_zeros(count, width).masked_scatter_(masks[own, :width], item[start : start + tokens])
            yield padded, item[own], notes.indices[own], tokens
            start += tokens


class Notes:
    """What stays on the host. The DataLoader leaves an object of an unknown class as it is."""

    def __init__(self, indices, sizes):
        self.indices, self.sizes = indices, sizes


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
        # Or the copy into page-locked memory has every core spin, against the workers.
        torch.set_num_threads(1)
        # take is far slower on a column of many record batches, so they are joined in memory first.
        self.column = pyarrow.ipc.open_file(pyarrow.memory_map(path)).read_all()["tokens"].combine_chunks()

    def select(self, batch_size):
        """Sets the batch size of the rounds that follow, and ends the workers of the last one."""
        self.batch_size = batch_size
        self.loops = {}

    def _batches(self, dataset, workers):
        loader = torch.utils.data.DataLoader(
            dataset,
            sampler=Shuffled(len(self.column), dataset.rows_per_item),
            batch_size=None,
            num_workers=workers,
            pin_memory=self.device == "cuda",
            multiprocessing_context="fork" if workers else None,
        )
        for item, notes in loader:
            yield from dataset.batches(item.to(self.device, non_blocking=True), notes)

    def data_loader(self, kind, workers, seconds):
        """Takes batches for `seconds`, and checks the last against the column."""
        if (kind, workers) not in self.loops:
            dataset = {"padded": Padded, "tuned": Tuned}[kind](self.column, self.batch_size)
            self.loops[kind, workers] = self._batches(dataset, workers)
        loop, tokens = self.loops[kind, workers], 0
        # What the workers have made between two rounds is not counted.
        for _ in range(1 + 2 * workers * (TUNED_ROWS // self.batch_size if kind == "tuned" else 1)):
            next(loop)
        cpu, start = cpu_seconds(), time.perf_counter()
        while time.perf_counter() - start < seconds:
            rows, lengths, indices, count = next(loop)
            tokens += count
        if self.device == "cuda":
            torch.cuda.synchronize()
        elapsed = time.perf_counter() - start
        cpu = cpu_seconds() - cpu

        for index, length, row in zip(indices, lengths.tolist(), rows.cpu().numpy()):
            is_right = row[:length].tolist() == self.column[int(index)].as_py() and not row[length:].any()
            assert is_right, "wrong rows arrived"
        return {"rate": tokens / elapsed / 1e6, "CPU": 100 * cpu / elapsed}


if __name__ == "__main__":
    serve(Loaders)
