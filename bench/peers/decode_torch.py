"""torchvision making a normalised 224 x 224 picture on CUDA of one JPEG's bytes."""

import statistics
import time

from protocol import Absent, serve


class Decoder:
    def __init__(self, device: str, path: str) -> None:
        global torch, torchvision
        import torch
        import torchvision

        if not torch.cuda.is_available() or device == "cpu":
            raise Absent("it needs a CUDA device")
        self.description = torchvision.__version__
        self.device = torch.device(device)
        self.file = torchvision.io.read_file(path)
        self.scale, self.shift = torch.rand(2, 3, 1, 1, device=self.device).half()

    def time(self, count: int, way: str) -> dict[str, float]:
        times = []
        for _ in range(count):
            start = time.perf_counter()
            picture = torchvision.io.decode_jpeg(self.file, "RGB", device=self.device)
            if way == "whole":
                resized = torch.nn.functional.interpolate(
                    picture[None].half(), (224, 298), mode="bilinear", antialias=True
                )
                torch.addcmul(self.shift, resized[..., 37:261], self.scale)
            torch.cuda.synchronize(self.device)
            times.append((time.perf_counter() - start) * 1e6)
        return {"time": statistics.median(times)}


if __name__ == "__main__":
    serve(Decoder)
