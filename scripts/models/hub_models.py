"""Public models from Hugging Face. Each public function downloads one into a folder."""

from pathlib import Path
from urllib.request import urlretrieve


def minilm(folder: Path) -> None:
    """The trained all-MiniLM-L6-v2, as transformers.js uses it."""
    (folder / "onnx").mkdir()
    for file in (
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "onnx/model.onnx",
        "onnx/model_quantized.onnx",
    ):
        urlretrieve(f"https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/{file}", folder / file)
