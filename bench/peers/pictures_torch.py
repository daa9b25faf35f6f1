"""torchvision delivering randomly cropped, flipped and normalised pictures to the device, in three ways.

Each way sends bytes to the device and normalises there, which is faster than the usual Normalize in the workers.
"""

import functools
import os
import time

from meters import cpu_seconds
from protocol import serve

SIZE = [224, 224]
MEAN = [0.485, 0.456, 0.406]
STD = [0.229, 0.224, 0.225]
MAX_DECODE_JPEG_SECONDS = 2


class Batches:
    """Makes a whole batch in any of the ways, so that one set of workers serves them all."""

    def __init__(self, folder):
        self.folder = torchvision.datasets.ImageFolder(folder)
        self.crop = v2.RandomResizedCrop(SIZE)
        self.augment = v2.Compose([self.crop, v2.RandomHorizontalFlip()])

    def __getitem__(self, request):
        way, indices = request
        paths, labels = zip(*(self.folder.samples[index] for index in indices))
        return getattr(self, way)(paths), torch.tensor(labels)

    def pillow(self, paths):
        pictures = (self.augment(self.folder.loader(path)) for path in paths)
        return torch.utils.data.default_collate([v2.functional.pil_to_tensor(picture) for picture in pictures])

    def decode_image(self, paths):
        pictures = (self.augment(torchvision.io.decode_image(path, "RGB")) for path in paths)
        return torch.utils.data.default_collate(list(pictures))

    def decode_jpeg(self, paths):
        """Reads the files and draws the crops, which leaves the least work to the thread that drives the device."""
        files = [torchvision.io.read_file(path) for path in paths]
        boxes = []
        for path in paths:
            with Image.open(path) as header:
                box = self.crop.make_params([header])
            boxes.append([box["top"], box["left"], box["height"], box["width"]])
        return torch.cat(files), torch.tensor([len(file) for file in files]), torch.tensor(boxes)


class Loaders:
    def __init__(self, device, folder, batch_size):
        global Image, torch, torchvision, v2
        import torch
        import torchvision
        from PIL import Image
        from torchvision.transforms import v2

        torch.set_num_threads(1)
        workers = len(os.sched_getaffinity(0))
        self.description = f"{torchvision.__version__}, {workers} workers"
        self.device = torch.device(device)
        self.batch_size = int(batch_size)
        self.batches = Batches(folder)
        self.requests = []
        self.loader = torch.utils.data.DataLoader(
            self.batches,
            sampler=self.requests,
            batch_size=None,
            num_workers=workers,
            persistent_workers=True,
            pin_memory=self.device.type == "cuda",
            multiprocessing_context="fork",
        )
        # The workers start much sooner while this process has no CUDA context.
        list(self.loader)
        std = torch.tensor(STD).view(3, 1, 1)
        self.scale = (1 / 255 / std).to(self.device, torch.float16)
        self.shift = (-torch.tensor(MEAN).view(3, 1, 1) / std).to(self.device, torch.float16)

    def epoch(self, way):
        order = torch.randperm(len(self.batches.folder))
        self.requests[:] = [(way, indices.tolist()) for indices in order.split(self.batch_size)]
        delivered = 0
        cpu, start = cpu_seconds(), time.perf_counter()
        for made, labels in self.loader:
            pixels = self._decode(*made) if way == "decode_jpeg" else made.to(self.device, non_blocking=True)
            images = torch.addcmul(self.shift, pixels.half(), self.scale)
            labels = labels.to(self.device, non_blocking=True)
            delivered += len(images)
            # This way works at a steady rate on one thread, so part of an epoch shows that rate.
            if way == "decode_jpeg" and time.perf_counter() - start > MAX_DECODE_JPEG_SECONDS:
                break
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        elapsed = time.perf_counter() - start
        cpu = cpu_seconds() - cpu
        assert list(images.shape[1:]) == [3, *SIZE], "the pictures have another shape"
        assert 0.3 < images.float().std() < 3, "the pictures are not normalised"
        return {"rate": delivered / elapsed, "CPU": 100 * cpu / elapsed}

    def _decode(self, files, lengths, boxes):
        pictures = torchvision.io.decode_jpeg(list(files.split(lengths.tolist())), "RGB", device=self.device)
        # This is what resized_crop calls, without its checks and its rounding to bytes.
        resize = functools.partial(torch.nn.functional.interpolate, size=SIZE, mode="bilinear", antialias=True)
        crops = torch.cat(
            [
                resize(picture[None, :, top : top + height, left : left + width].float())
                for picture, (top, left, height, width) in zip(pictures, boxes.tolist())
            ]
        )
        return torch.where(torch.rand(len(crops), 1, 1, 1, device=self.device) < 0.5, crops.flip(3), crops)


if __name__ == "__main__":
    serve(Loaders)
