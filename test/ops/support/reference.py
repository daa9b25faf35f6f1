"""Writes inputs of awkward sizes into the current folder, and what NumPy makes of each. It prints their list."""

import json

import numpy as np

random = np.random.default_rng(1)
cases: list[dict[str, object]] = []


def values_of(shape: tuple[int, ...], is_odd: bool) -> np.ndarray:
    """Eighths, which every dtype holds exactly and which often tie. Odd ones have NaN, infinities and both zeros."""
    values = random.integers(-80, 81, shape) / 8
    if is_odd and values.size:
        rows = values.reshape(-1, shape[-1])
        for i, row in enumerate(rows):
            row[random.integers(0, len(row), 3)] = [np.nan, np.inf, -np.inf, -0.0][i % 4]
        rows[-1] = -np.inf if len(rows) % 2 else 0
    return values


def add(operation: str, arguments: list[object], **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        array.astype(np.float64).tofile(f"{len(cases)}.{name}")
    cases.append({"operation": operation, "arguments": arguments, "shapes": {k: v.shape for k, v in arrays.items()}})


np.seterr(all="ignore")
for shape in [(1,), (3, 1), (5, 7), (2, 3, 33), (6, 1000), (5, 2049), (1, 50257), (600, 9), (0, 4)]:
    for is_odd in False, True:
        x = values_of(shape, is_odd)
        powers = np.exp(x - x.max(-1, keepdims=True))
        add("softmax", [], x=x, y=powers / powers.sum(-1, keepdims=True))
        add("normalize", [], x=x, y=x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12))
        # NumPy sorts NaN last, so a stable sort of the reversed row, reversed, has the lower index first on a tie.
        order = shape[-1] - 1 - np.argsort(x[..., ::-1], -1, kind="stable")[..., ::-1]
        for k in sorted({min(k, shape[-1]) for k in (1, 5, 100, 1024)}):
            add("topK", [k], x=x, y=np.take_along_axis(x, order[..., :k], -1), indices=order[..., :k])

for shape in [(1, 1, 1), (3, 7, 5), (4, 70, 33), (3, 513, 384), (2, 0, 3)]:
    for is_odd in False, True:
        x = values_of(shape, is_odd)
        mask = random.random(shape[:2]) < 0.6
        mask[1:2] = False
        ways = {"mean": lambda t: t.mean(0), "max": lambda t: t.max(0), "cls": lambda t: t[0], "last": lambda t: t[-1]}
        for name, pool in ways.items():
            rows = [pool(tokens[kept]) if kept.any() else np.zeros(shape[2]) for tokens, kept in zip(x, mask)]
            add("poolTokens", [name], x=x, mask=mask, y=np.array(rows))

print(json.dumps(cases))
