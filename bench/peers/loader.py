"""PyTorch delivering shuffled batches of a raw file to the GPU: its DataLoader, and a ring written by hand."""

import time

from meters import cpu_seconds
from protocol import Absent, serve

RING_SLOTS = 4


class Batches:
    """A memory-mapped data set indexed by whole batches, which spares the DataLoader its work per sample."""

    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def touch_every_page(self, _worker=None):
        """Each process has its own page tables, which one warm-up epoch shared between workers would not fill."""
        self.rows.reshape(-1)[::4096].sum()

    def __getitem__(self, indices):
        return torch.from_numpy(self.rows[indices]), torch.tensor(indices)


class Loaders:
    def __init__(self, path):
        global numpy, torch
        import numpy
        import torch

        if not torch.cuda.is_available():
            raise Absent("it has no CUDA device")
        self.description = f"{torch.__version__}, {torch.get_num_threads()} threads"
        self.file = numpy.asarray(numpy.memmap(path, dtype=numpy.uint8, mode="r"))
        self.in_memory = torch.from_numpy(self.file.copy())
        self.copy_stream = torch.cuda.Stream()

    def select(self, row_bytes, batch_size):
        """Sets the shape of the rounds that follow, and ends the workers of the last one."""
        count = len(self.file) // row_bytes
        self.batch_size = batch_size
        self.rows = self.file[: count * row_bytes].reshape(count, row_bytes)
        self.tensor = self.in_memory[: count * row_bytes].view(count, row_bytes)
        self.loaders = {}
        self.ring = [
            (
                torch.empty(batch_size, row_bytes, dtype=torch.uint8, pin_memory=True),
                torch.empty(batch_size, row_bytes, dtype=torch.uint8, device="cuda"),
                torch.cuda.Event(),
            )
            for _ in range(RING_SLOTS)
        ]

    def data_loader(self, workers, seconds):
        if workers not in self.loaders:
            data = torch.utils.data
            dataset = Batches(self.rows)
            self.loaders[workers] = data.DataLoader(
                dataset,
                sampler=data.BatchSampler(data.RandomSampler(dataset), self.batch_size, drop_last=True),
                batch_size=None,
                num_workers=workers,
                persistent_workers=workers > 0,
                pin_memory=True,
                worker_init_fn=dataset.touch_every_page,
                # Workers share the memory map; any other way of starting them would pickle its 2 GiB.
                multiprocessing_context="fork" if workers else None,
            )

        def epoch():
            for rows, indices in self.loaders[workers]:
                yield rows.to("cuda", non_blocking=True), indices

        return self._time(epoch, seconds)

    def pinned_ring(self, seconds):
        def epoch():
            order = torch.randperm(len(self.tensor))
            for batch in range(len(order) // self.batch_size):
                pinned, on_device, copied = self.ring[batch % RING_SLOTS]
                indices = order[batch * self.batch_size : (batch + 1) * self.batch_size]
                copied.synchronize()
                torch.index_select(self.tensor, 0, indices, out=pinned)
                with torch.cuda.stream(self.copy_stream):
                    on_device.copy_(pinned, non_blocking=True)
                    copied.record()
                yield on_device, indices

        return self._time(epoch, seconds)

    def _time(self, epoch, seconds):
        """Runs whole epochs for at least `seconds`, and checks the last batch against the file."""
        delivered = 0
        cpu, start = cpu_seconds(), time.perf_counter()
        while time.perf_counter() - start < seconds:
            for batch, indices in epoch():
                delivered += batch.numel()
        torch.cuda.synchronize()
        elapsed = time.perf_counter() - start
        cpu = cpu_seconds() - cpu
        assert numpy.array_equal(batch.cpu().numpy(), self.rows[indices.numpy()]), "wrong rows arrived"
        return {"rate": delivered / elapsed / 1e9, "CPU": 100 * cpu / elapsed}


if __name__ == "__main__":
    serve(Loaders)
