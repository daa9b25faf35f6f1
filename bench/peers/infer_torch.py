"""Runs a .pt2 model over a folder of JPEGs, in the two quickest ways that a plain PyTorch script has.

Usage: infer_torch.py METHOD OUT DEVICE_INDEX MODEL FOLDER. It prints its rate after the first batch.
"""

import faulthandler
import json
import os
import sys
from pathlib import Path
from time import perf_counter

from models_torch import open_torch

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BATCH_SIZE = 256


def centre(picture):
    from torchvision.transforms.v2 import functional

    return functional.center_crop(functional.resize(picture, 256, antialias=True), 224)


class Files:
    def __init__(self, paths, read):
        self.paths, self.read = paths, read

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.read(self.paths[index])


class Infer:
    def __init__(self, index, model, folder):
        faulthandler.dump_traceback_later(60, exit=True)  # A start that is stuck then says where.
        self.torch = torch = open_torch(int(index))
        import torchvision

        self.io = torchvision.io
        # This is the loader behind aoti_load_package, single-threaded so that a run does not wait for the last.
        self.model = torch._C._aoti.AOTIModelPackageLoader(model, "model", True, 1, int(index))
        self.paths = sorted(str(path) for path in Path(folder).rglob("*.jpg"))
        mean, std = (torch.tensor(values, device="cuda").view(3, 1, 1) for values in (MEAN, STD))
        self.scale, self.shift = 1 / (255 * std), -mean / std
        faulthandler.cancel_dump_traceback_later()

    def decode_in_workers(self, out):
        """A worker on every core decodes and resizes. Bytes go to the GPU, which normalises them."""
        files = Files(self.paths, lambda path: centre(self.io.decode_image(path, mode="RGB")))
        loader = self.torch.utils.data.DataLoader(files, BATCH_SIZE, num_workers=os.cpu_count(), pin_memory=True)
        return self.save(out, (batch.cuda(non_blocking=True) for batch in loader))

    def decode_on_gpu(self, out):
        """Workers only read the files, and send each batch as one tensor. nvJPEG decodes them."""
        torch = self.torch

        def join(files):
            return torch.cat(files), [len(file) for file in files]

        def decode(data, sizes):
            pictures = self.io.decode_jpeg(list(data.split(sizes)), mode="RGB", device="cuda")
            return torch.stack([centre(picture) for picture in pictures])

        files = Files(self.paths, self.io.read_file)
        loader = torch.utils.data.DataLoader(files, BATCH_SIZE, num_workers=4, collate_fn=join)
        return self.save(out, (decode(*batch) for batch in loader))

    def save(self, out, batches):
        """Keeps the results on the GPU until the end, so that the loop waits for it only after the first batch."""
        import numpy

        torch, results = self.torch, []
        for pictures in batches:
            results += self.model.run([torch.addcmul(self.shift, pictures, self.scale).half()])
            if len(results) == 1:
                torch.cuda.synchronize()
                first = perf_counter()
        with open(f"{out}.npy", "wb") as file:
            numpy.save(file, torch.cat(results).cpu().numpy())
            file.flush()
            os.fsync(file.fileno())
        Path(f"{out}.paths.json").write_text(json.dumps(self.paths))
        return {"rate": (len(self.paths) - BATCH_SIZE) / (perf_counter() - first)}


if __name__ == "__main__":
    print(json.dumps(getattr(Infer(*sys.argv[3:]), sys.argv[1])(sys.argv[2])))
