"""Models for the tests of gpu-streams/tasks. Each public function writes expected.json, with Python's results, into a folder.

A small model has random weights, and is saved in that folder too. A public one is named in the file.
"""

import json
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import tokenizers
import torch
import transformers
from PIL import Image
from sentence_transformers import CrossEncoder, SentenceTransformer, models
from tokenizers import normalizers, pre_tokenizers, processors, trainers

PARAGRAPHS = [" ".join(part.split()) for text in topics.values() for part in text.split("\n\n") if len(part) > 40]
TEXTS = [
    *PARAGRAPHS[:600:30],
    "",
    "Ünïcödé, ΟΔΟΣ, 日本語のテキスト and 👩‍👩‍👧 emoji!",
    "A literal <pad> and [SEP],\ttabs\nand   spaces",
    " ".join(PARAGRAPHS[:40]),
]
QUERIES = "How do I assert that something is true?", " ".join(PARAGRAPHS[100:160])
SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}
SMALL = SIZES | {"vocab_size": 2000, "max_position_embeddings": 66}
Maker = Callable[[Path], None]


def _expect(folder: Path, **results: Any) -> None:
    (folder / "expected.json").write_text(json.dumps({"texts": TEXTS, **results}))


def _save_tokeniser(folder: Path, kind: str, has_types: bool = False) -> None:
    """Trains one as BERT, RoBERTa or XLM-RoBERTa has it."""
    if kind == "WordPiece":
        special = {name: f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
        tokeniser = tokenizers.BertWordPieceTokenizer()._tokenizer
        trainer = trainers.WordPieceTrainer(vocab_size=2000, special_tokens=list(special.values()))
        tokeniser.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    else:
        special = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}
        settings = {"vocab_size": 2000, "special_tokens": list(special.values())}
        if kind == "BPE":
            tokeniser = tokenizers.ByteLevelBPETokenizer()._tokenizer
            trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **settings)
        else:
            tokeniser = tokenizers.Tokenizer(tokenizers.models.Unigram())
            tokeniser.normalizer = normalizers.NFKC()
            tokeniser.pre_tokenizer = pre_tokenizers.Sequence(
                [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
            )
            trainer = trainers.UnigramTrainer(unk_token="<unk>", **settings)
        tokeniser.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokeniser.train_from_iterator(PARAGRAPHS, trainer)
    names = {f"{name}_token": token for name, token in special.items()}
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] if has_types else [])]
    fast = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokeniser, model_max_length=64, model_input_names=inputs, **names
    )
    fast.save_pretrained(folder)


def _save_random(folder: Path, model_class: Any, dtype: torch.dtype = torch.float32, **config: Any) -> None:
    """Every weight is random, biases and normalisations too, so that one in the wrong place shows."""
    torch.manual_seed(0)
    model = model_class(model_class.config_class(**config))
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(0.1 * torch.randn_like(weight))
    model.to(dtype).save_pretrained(folder)


class _OneOutput(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs)))[0]


def _export(folder: Path, model: torch.nn.Module, inputs: dict[str, torch.Tensor], output: str) -> None:
    axes = {name: {0: "batch"} if value.dim() > 2 else {0: "batch", 1: "length"} for name, value in inputs.items()}
    names = {"input_names": list(inputs), "output_names": [output]}
    wrapped = _OneOutput(model, list(inputs)).eval()
    torch.onnx.export(
        wrapped, tuple(inputs.values()), str(folder / "model.onnx"), dynamic_axes=axes, dynamo=False, **names
    )


def _embed(folder: Path, name: str | Path, export: bool = False) -> None:
    model = SentenceTransformer(str(name), device="cpu", model_kwargs={"attn_implementation": "eager"})
    prompted = {key: model.encode(TEXTS[:5], prompt_name=key).tolist() for key, text in model.prompts.items() if text}
    _expect(folder, name=None if name == folder else name, vectors=model.encode(TEXTS).tolist(), prompted=prompted)
    if export:
        batch = model.tokenizer(TEXTS[:2], padding=True, truncation=True, return_tensors="pt")
        _export(
            folder,
            model[0].auto_model,
            {key: batch[key] for key in ("input_ids", "attention_mask")},
            "last_hidden_state",
        )


def _rank(folder: Path, name: str | Path) -> None:
    model = CrossEncoder(str(name), device="cpu")
    scores = {query: model.predict([(query, text) for text in TEXTS if text]).tolist() for query in QUERIES}
    _expect(folder, name=None if name == folder else name, texts=[text for text in TEXTS if text], scores=scores)


def _classify(folder: Path, name: str | Path) -> None:
    pipeline = transformers.pipeline("text-classification", str(name), device="cpu", dtype=torch.float32)
    _expect(folder, name=None if name == folder else name, labels=pipeline(TEXTS, top_k=None, truncation=True))


def _classify_pictures(folder: Path, name: str | Path) -> None:
    from skimage import data

    pipeline = transformers.pipeline(
        "image-classification", str(name), device="cpu", model_kwargs={"attn_implementation": "eager"}
    )
    files = []
    for photograph in "astronaut", "chelsea", "coffee", "rocket", "camera", "coins", "hubble_deep_field":
        files.append(f"{photograph}.{'png' if len(files) % 2 else 'jpg'}")
        Image.fromarray(getattr(data, photograph)()).save(folder / files[-1])
    labels = [pipeline(str(folder / file), top_k=5) for file in files]
    _expect(folder, name=None if name == folder else name, pictures=files, labels=labels)
    example = pipeline.image_processor([Image.new("RGB", (300, 200))] * 2, return_tensors="pt")
    _export(folder, pipeline.model, dict(example), "logits")


def _save_embedder(folder: Path, *modules: torch.nn.Module, **settings: Any) -> None:
    SentenceTransformer(modules=[models.Transformer(str(folder)), *modules], device="cpu", **settings).save(str(folder))


def small_bert(folder: Path) -> None:
    """An embedder with prompts that its pooling leaves out, and a Dense module."""
    _save_tokeniser(folder, "WordPiece")
    _save_random(folder, transformers.BertModel, hidden_act="gelu_new", layer_norm_eps=1e-2, **SMALL)
    modules = models.Pooling(64, "mean", include_prompt=False), models.Dense(64, 24), models.Normalize()
    _save_embedder(
        folder, *modules, prompts={"query": "query: ", "passage": "a passage: "}, default_prompt_name="query"
    )
    _embed(folder, folder)


def small_xlm_roberta(folder: Path) -> None:
    _save_tokeniser(folder, "Unigram")
    _save_random(folder, transformers.XLMRobertaModel, type_vocab_size=1, **SMALL)
    _save_embedder(folder, models.Pooling(64, "max"))
    _embed(folder, folder)


def small_mpnet(folder: Path) -> None:
    """An architecture that is not built in."""
    _save_tokeniser(folder, "BPE")
    _save_random(folder, transformers.MPNetModel, **SMALL)
    _save_embedder(folder, models.Pooling(64, "lasttoken"), models.Normalize())
    _embed(folder, folder, export=True)


def small_reranker(folder: Path) -> None:
    _save_tokeniser(folder, "WordPiece", has_types=True)
    _save_random(folder, transformers.BertForSequenceClassification, num_labels=1, hidden_act="relu", **SMALL)
    _rank(folder, folder)


def small_roberta(folder: Path) -> None:
    _save_tokeniser(folder, "BPE")
    _save_random(folder, transformers.RobertaForSequenceClassification, torch.bfloat16, num_labels=7, **SMALL)
    _classify(folder, folder)


def small_distilbert(folder: Path) -> None:
    _save_tokeniser(folder, "WordPiece")
    config = {"vocab_size": 2000, "dim": 64, "n_layers": 2, "n_heads": 4, "hidden_dim": 96, "num_labels": 3}
    model_class = transformers.DistilBertForSequenceClassification
    _save_random(folder, model_class, torch.float16, problem_type="multi_label_classification", **config)
    _classify(folder, folder)


def small_vit(folder: Path) -> None:
    _save_random(folder, transformers.ViTForImageClassification, image_size=64, num_labels=9, **SIZES)
    transformers.ViTImageProcessor(size={"height": 64, "width": 64}).save_pretrained(folder)
    _classify_pictures(folder, folder)


def small_resnet(folder: Path) -> None:
    _save_random(
        folder,
        transformers.ResNetForImageClassification,
        embedding_size=8,
        hidden_sizes=[8, 16],
        depths=[1, 1],
        num_labels=9,
    )
    transformers.ConvNextImageProcessor(size={"shortest_edge": 56}).save_pretrained(folder)
    _classify_pictures(folder, folder)


def roberta_base(folder: Path) -> None:
    """Its first and last tokens' states, and the mean and maximum of all."""
    name = "FacebookAI/roberta-base"
    network, tokeniser = transformers.AutoModel.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)
    with torch.no_grad():
        states = [network(**tokeniser(text, truncation=True, return_tensors="pt"))[0][0] for text in TEXTS]
    ways = {"cls": lambda x: x[0], "last": lambda x: x[-1], "mean": lambda x: x.mean(0), "max": lambda x: x.amax(0)}
    _expect(folder, name=name, pooled={way: [pool(x).tolist() for x in states] for way, pool in ways.items()})


def _public(use: Callable[..., None], name: str, **options: bool) -> Maker:
    return lambda folder: use(folder, name, **options)


minilm = _public(_embed, "sentence-transformers/all-MiniLM-L6-v2")
e5 = _public(_embed, "intfloat/e5-small-v2")
multilingual = _public(_embed, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
mpnet = _public(_embed, "sentence-transformers/all-mpnet-base-v2", export=True)
ms_marco = _public(_rank, "cross-encoder/ms-marco-MiniLM-L6-v2")
sst2 = _public(_classify, "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
resnet = _public(_classify_pictures, "microsoft/resnet-50")
vit = _public(_classify_pictures, "google/vit-base-patch16-224")
