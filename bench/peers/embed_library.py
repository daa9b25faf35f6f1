"""Embeds with sentence-transformers, in f16 on CUDA."""

import json
from pathlib import Path

from meters import rate_of
from protocol import serve


class Library:
    def __init__(self, name: str, file: str, device: str) -> None:
        import sentence_transformers

        self.texts = json.loads(Path(file).read_text())
        self.model = sentence_transformers.SentenceTransformer(name, device=device)
        if device == "cuda":
            self.model.half()
        self.description = f"sentence-transformers {sentence_transformers.__version__}"

    def first(self) -> list[float]:
        return self.model.encode(self.texts[0]).tolist()

    def rate(self, count: int, batch_size: int) -> dict[str, float]:
        return rate_of(count, lambda: self.model.encode(self.texts[:count], batch_size=batch_size))


if __name__ == "__main__":
    serve(Library)
