"""PyTorch's quickest eager form of each operation. Like ours, each call allocates its result."""

import time
from collections.abc import Callable

from protocol import serve


class Operations:
    def __init__(self, device: str) -> None:
        global torch
        import torch

        self.description = torch.__version__
        self.device = torch.device(device)
        self.calls: dict[tuple[str, ...], list[Callable[[], object]]] = {}

    def time(self, count: int, operation: str, dtype: str, shape: list[int], k: int) -> dict[str, float]:
        key = operation, dtype, str(shape), str(k)
        if key not in self.calls:
            self.calls[key] = self._forms(operation, dtype, shape, k)
        with torch.inference_mode():
            return {"time": min(self._time(call, count) for call in self.calls[key])}

    def _time(self, call: Callable[[], object], count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return (time.perf_counter() - start) * 1e6 / count

    def _forms(self, operation: str, dtype: str, shape: list[int], k: int) -> list[Callable[[], object]]:
        kind = {"u8": torch.uint8, "f16": torch.float16, "f32": torch.float32}[dtype]
        x = (torch.rand(shape, device=self.device) * 16).to(kind)
        if operation == "convert" and dtype == "u8":
            scale, shift = torch.rand(2, 3, 1, 1, device=self.device).half()
            return [lambda: torch.addcmul(shift, x, scale), lambda: torch.addcmul(shift, x.half(), scale)]
        if operation == "poolTokens":
            mask = torch.ones(shape[:2], dtype=torch.int64, device=self.device)
            return [
                lambda: (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True),
                lambda: torch.bmm((mask / mask.sum(1, keepdim=True)).to(kind)[:, None], x),
            ]
        forms = {
            "convert": x.half,
            "softmax": lambda: x.softmax(-1),
            "normalize": lambda: torch.nn.functional.normalize(x, dim=-1),
            "topK": lambda: x.topk(k),
        }
        return [forms[operation]]


if __name__ == "__main__":
    serve(Operations)
