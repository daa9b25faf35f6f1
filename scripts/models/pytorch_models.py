"""PyTorch models for the tests and benchmarks. Each public function writes model.pt2 into a folder."""

from pathlib import Path

import torch
from gpu_streams_export import export
from torch import nn
from torch.export import Dim
from torch.nn import functional

SETTINGS = {"aot_inductor.precompile_headers": False}  # That would pay only from a second model on.


def _compile(folder, model, args, dynamic_shapes, kwargs=None):
    export(model, folder / "model.pt2", args, kwargs, dynamic_shapes=dynamic_shapes, inductor_configs=SETTINGS)


def _compile_without_helper(folder, model, args, dynamic_shapes, kwargs=None):
    with torch.no_grad():
        program = torch.export.export(model, args, kwargs, dynamic_shapes=dynamic_shapes)
        path = str(folder / "model.pt2")
        torch._inductor.aoti_compile_and_package(program, package_path=path, inductor_configs=SETTINGS)


class _Mixed(nn.Module):
    """Several inputs and outputs of several dtypes. Its values are small integers, so that results are exact."""

    def __init__(self):
        super().__init__()
        self.table = nn.Parameter(torch.arange(40.0).reshape(10, 4))
        self.weight = nn.Parameter(torch.arange(12.0).reshape(4, 3) - 6)

    def forward(self, x, ids, *, mask):
        y = (x + functional.embedding(ids, self.table).sum(1)) @ self.weight
        return {"scores": y.t(), "positive": (y > 0) & mask[:, None], "same": x, "total": y.sum()}


def mixed(folder, device):
    batch, length = Dim("batch", min=1, max=64), Dim("length", min=1, max=32)
    args = torch.zeros(2, 4, device=device), torch.zeros(2, 5, dtype=torch.int64, device=device)
    shapes = {"x": {0: batch}, "ids": {0: batch, 1: length}, "mask": {0: batch}}
    _compile_without_helper(
        folder, _Mixed().to(device), args, shapes, {"mask": torch.ones(2, dtype=torch.bool, device=device)}
    )


class _Awkward(nn.Module):
    """An input in channels_last order, sizes that are multiples, an operator with no C function, and a changed input."""

    def forward(self, image, pairs, tiles):
        shifted = image.add_(1) + pairs.reshape(-1, 2).sum(1)[:, None, None, None]
        return shifted, torch.unique(pairs), tiles.reshape(-1, 49).sum(1)


def awkward(folder, device):
    batch = Dim("batch", min=1, max=16)
    image = torch.zeros(3, 2, 4, 5, device=device).contiguous(memory_format=torch.channels_last)
    pairs = torch.arange(6, dtype=torch.int32, device=device)
    shapes = {0: batch}, {0: 2 * batch}, {0: 49 * Dim("tiles", min=2, max=7)}
    _compile_without_helper(folder, _Awkward(), (image, pairs, torch.zeros(147, device=device)), shapes)


class _Recorded(nn.Module):
    """All that a package leaves open without the helper: equal ranges, a permuted example, and computed indices."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.arange(10.0)[:, None])
        self.places = nn.Parameter(100 * torch.arange(6.0)[:, None])

    def forward(
        self, *, x: torch.Tensor, bias: torch.Tensor, ids: torch.Tensor, total: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        places = (ids != 0).cumsum(1)
        y = x + bias[:, None] + functional.embedding(ids, self.words) + functional.embedding(places, self.places)
        total.add_(y.sum())
        return {"y": y}


def recorded(folder: Path, device: str) -> None:
    batch, length, width = Dim("batch"), Dim("length"), Dim("width")
    examples = {
        "x": torch.zeros(4, 3, 5, device=device).permute(1, 2, 0),
        "bias": torch.zeros(5, device=device),
        "ids": torch.zeros(3, 5, dtype=torch.int32, device=device),
        "total": torch.zeros(1, device=device),
    }
    shapes = {"x": {0: batch, 1: length, 2: width}, "bias": {0: length}, "ids": {0: batch, 1: length}, "total": None}
    _compile(folder, _Recorded().to(device), (), shapes, examples)


class _Noisy(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + torch.rand_like(x)


def noisy(folder: Path, device: str) -> None:
    _compile(folder, _Noisy(), (torch.zeros(8, device=device),), None)


def _convolution(inputs, outputs, size, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


class _Bottleneck(nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.branch = nn.Sequential(
            _convolution(inputs, width, 1),
            nn.ReLU(),
            _convolution(width, width, 3, stride),
            nn.ReLU(),
            _convolution(width, 4 * width, 1),
        )
        # With full-sized random branches, rounding errors would grow with every block.
        nn.init.constant_(self.branch[-1][1].weight, 0.1)
        self.shortcut = nn.Identity() if inputs == 4 * width else _convolution(inputs, 4 * width, 1, stride)

    def forward(self, x):
        return functional.relu(self.branch(x) + self.shortcut(x))


class _ToFloat(nn.Module):
    def forward(self, x):
        return x.float()


def _resnet50():
    layers, inputs = [_convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            layers.append(_Bottleneck(inputs, width, 2 if block == 0 and width > 64 else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000), _ToFloat())


class _EncoderLayer(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x, attends):
        query, key, value = self.project(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attention = functional.scaled_dot_product_attention(query, key, value, attends)
        x = self.first_norm(x + self.merge(attention.transpose(1, 2).flatten(2)))
        return self.second_norm(x + self.feed(x))


class _Bert(nn.Module):
    """A sentence encoder of all-MiniLM-L6-v2's size: the mean of its tokens' states, scaled to length 1."""

    def __init__(self, width=384):
        super().__init__()
        self.words, self.places, self.norm = nn.Embedding(30522, width), nn.Embedding(512, width), nn.LayerNorm(width)
        self.layers = nn.ModuleList(_EncoderLayer(width, 12) for _ in range(6))

    def forward(self, ids, mask):
        x = self.norm(self.words(ids) + self.places(torch.arange(ids.shape[1], device=ids.device)))
        for layer in self.layers:
            x = layer(x, mask.bool()[:, None, None, :])
        return functional.normalize((x.float() * mask[..., None]).sum(1))


def _save_eager(folder, model, *inputs):
    """Saves a batch's inputs and what eager PyTorch gives for them, as bare bytes."""
    with torch.no_grad():
        tensors = {f"input{i}": tensor for i, tensor in enumerate(inputs)} | {"eager": model(*inputs)}
    for name, tensor in tensors.items():
        tensor.cpu().numpy().tofile(folder / f"{name}.bin")


def _pictures(count, device):
    """Noise on backgrounds that differ enough to give different results."""
    background = functional.interpolate(torch.randn(count, 3, 2, 2, device=device), size=224)
    return background + torch.randn_like(background) * torch.rand(count, 1, 1, 1, device=device)


def resnet50(folder, device):
    torch.manual_seed(0)
    model = _resnet50().to(device)
    with torch.no_grad():
        for layer in model.modules():
            layer.momentum = 1.0  # One batch then sets the statistics of each normalisation.
        model(_pictures(32, device))
    model, pictures = model.eval().half(), _pictures(32, device).half()
    _save_eager(folder, model, pictures)
    _compile(folder, model, (pictures,), ({0: Dim("batch", min=1, max=256)},))


def bert(folder, device):
    torch.manual_seed(0)
    model = _Bert().to(device).eval().half()
    ids = torch.randint(30522, (32, 64), device=device)
    mask = (torch.arange(64, device=device) < torch.randint(8, 65, (32, 1), device=device)).long()
    _save_eager(folder, model, ids, mask)
    axes = {0: Dim("batch", min=1, max=256), 1: Dim("length", min=1, max=512)}
    _compile(folder, model, (ids, mask), (axes, axes))
