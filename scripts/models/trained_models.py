"""Models that are trained here, on the CPU. Each public function writes model.pt2 and model.onnx into a folder."""

import gzip
import os
from pathlib import Path

import numpy
import torch
from pytorch_models import _compile
from torch import nn
from torch.export import Dim

FASHION_MNIST = Path(os.environ.get("FASHION_MNIST") or "/usr/share/datasets/fashion-mnist")


def _read(name, header):
    return torch.tensor(numpy.frombuffer(gzip.decompress((FASHION_MNIST / name).read_bytes()), "u1", offset=header))


def _pictures(part):
    return (_read(f"{part}-images-idx3-ubyte.gz", 16).view(-1, 1, 28, 28) / 255 - 0.286) / 0.353


def _block(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 3, stride=2, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()


def fashion_mnist(folder):
    """A small convolutional network after two epochs. eager.npy has PyTorch's own logits for the test pictures."""
    torch.manual_seed(0)
    pictures, labels = _pictures("train"), _read("train-labels-idx1-ubyte.gz", 8).long()
    model = nn.Sequential(*_block(1, 16), *_block(16, 32), nn.Flatten(), nn.Linear(32 * 7 * 7, 10))
    batches = [batch for _ in range(2) for batch in torch.randperm(len(labels)).split(128)]
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, len(batches))
    for batch in batches:
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(pictures[batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()

    model.eval()
    with torch.no_grad():
        numpy.save(folder / "eager.npy", model(_pictures("t10k")).numpy())
    example = (pictures[:8].clone(),)
    names = {"input_names": ["image"], "output_names": ["logits"]}
    axes = {"image": {0: "batch"}, "logits": {0: "batch"}}
    torch.onnx.export(model, example, str(folder / "model.onnx"), dynamic_axes=axes, dynamo=False, **names)
    _compile(folder, model, example, ({0: Dim("batch", min=1, max=1024)},))
