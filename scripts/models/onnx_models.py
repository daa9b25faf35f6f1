"""ONNX models for the tests and benchmarks. Each public function writes model.onnx into a folder."""

from collections.abc import Callable
from pathlib import Path

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper

BOOL, FLOAT, INT32, INT64 = TensorProto.BOOL, TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64


class _Graph:
    def __init__(self):
        self.nodes, self.weights = [], []

    def constant(self, values, dtype=numpy.float32):
        self.weights.append(numpy_helper.from_array(numpy.asarray(values, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def axes(self, *axes):
        return self.constant(axes, numpy.int64)

    def __call__(self, operator, *inputs, name=None, **attributes):
        name = name or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def save(self, folder, inputs, outputs, **options):
        ports = [[helper.make_tensor_value_info(*port) for port in side] for side in (inputs, outputs)]
        graph = helper.make_graph(self.nodes, "model", *ports, self.weights)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        onnx.save(model, str(folder / "model.onnx"), **options)


def mixed(folder):
    """The same function as pytorch_models.mixed, with its weights in a file of their own."""
    g = _Graph()
    words = g("ReduceSum", g("Gather", g.constant(numpy.arange(40).reshape(10, 4)), "input1"), g.axes(1), keepdims=0)
    y = g("MatMul", g("Add", "input0", words), g.constant(numpy.arange(12).reshape(4, 3) - 6))
    g("Transpose", y, name="scores")
    g("And", g("Greater", y, g.constant(0)), g("Unsqueeze", "mask", g.axes(1)), name="positive")
    g("Identity", "input0", name="same")
    g("ReduceSum", y, name="total", keepdims=0)
    inputs = ("input0", FLOAT, ["batch", 4]), ("input1", INT64, ["batch", "length"]), ("mask", BOOL, ["batch"])
    outputs = (
        ("scores", FLOAT, [3, "batch"]),
        ("positive", BOOL, ["batch", 3]),
        ("same", FLOAT, ["batch", 4]),
        ("total", FLOAT, []),
    )
    g.save(folder, inputs, outputs, save_as_external_data=True, location="weights.data", size_threshold=64)


def nonzero(folder):
    """An input of any rank, and an output whose shape depends on its values."""
    g = _Graph()
    g("NonZero", "values", name="places")
    g.save(folder, [("values", INT32, None)], [("places", INT64, None)])


def strings(folder):
    g = _Graph()
    g("Identity", "text", name="same")
    g.save(folder, [("text", TensorProto.STRING, [1])], [("same", TensorProto.STRING, [1])])


def loose(folder: Path) -> None:
    """x * scale + settings[0], with what exporters get wrong: one name for two axes, a stale shape, an output twice."""
    g = _Graph()
    g.weights.append(numpy_helper.from_array(numpy.array([2], numpy.float32), "scale"))
    g("Add", g("Mul", "x", "scale"), g("Gather", "settings", g.axes(0)), name="y")
    g("Neg", "x", name="z")
    inputs = ("x", FLOAT, ["n", "n"]), ("settings", FLOAT, [3]), ("scale", FLOAT, [1])
    g.save(folder, inputs, [("y", FLOAT, [1, 2]), ("y", FLOAT, [1, 2]), ("z", FLOAT, None)])


def _beyond_the_runtime(operator: str, domain: str, opset: int, ir_version: int) -> Callable[[Path], None]:
    """Makes a function for a sound file that ONNX Runtime cannot run."""

    def make(folder: Path) -> None:
        x, y = (helper.make_tensor_value_info(name, TensorProto.BFLOAT16, [1]) for name in "xy")
        graph = helper.make_graph([helper.make_node(operator, ["x"], ["y"], domain=domain)], "model", [x], [y])
        opsets = [helper.make_opsetid(name, opset) for name in {"", domain}]
        onnx.save(helper.make_model(graph, ir_version=ir_version, opset_imports=opsets), str(folder / "model.onnx"))

    return make


no_kernel = _beyond_the_runtime("Erf", "", 17, 8)
own_operator = _beyond_the_runtime("Mine", "com.example", 17, 8)
later_opset = _beyond_the_runtime("Identity", "", 99, 8)
later_format = _beyond_the_runtime("Identity", "", 17, 99)


def lookups(folder: Path) -> None:
    """Sums rows of tables, with indices that are an input, a column of one, or computed. Row i holds i."""
    g = _Graph()

    def look_up(size: int, indices: str) -> str:
        return g("Gather", g.constant(numpy.arange(size)), indices)

    words = look_up(10, g("Cast", g("Identity", "ids"), to=INT64))
    is_word = g("Cast", g("Cast", "ids", to=BOOL), to=INT64)
    places = look_up(6, g("CumSum", is_word, g.constant(0, numpy.int64)))
    columns = [look_up(size, g("Gather", "pair", g.axes(at))) for at, size in enumerate((3, 50))]
    g("Sum", words, places, look_up(4, g("Cast", "kind", to=INT32)), *columns, name="sum")
    inputs = ("ids", INT32, ["length"]), ("pair", INT64, [2]), ("kind", TensorProto.UINT8, [1])
    g.save(folder, inputs, [("sum", FLOAT, ["length"])])


def branches(folder: Path) -> None:
    """Looks ids up in one of two tables, which are external weights of the branches of an If."""

    def branch(name: str, size: int) -> onnx.GraphProto:
        table = numpy_helper.from_array(numpy.arange(size, dtype=numpy.float32), f"{name}_table")
        node = helper.make_node("Gather", [table.name, "ids"], [name])
        return helper.make_graph([node], name, [], [helper.make_tensor_value_info(name, FLOAT, None)], [table])

    g = _Graph()
    g("If", "large", name="rows", then_branch=branch("large_rows", 4096), else_branch=branch("small_rows", 2048))
    inputs = ("large", BOOL, []), ("ids", INT64, ["length"])
    external = {"save_as_external_data": True, "location": "weights.data"}
    g.save(folder, inputs, [("rows", FLOAT, ["length"])], **external)


def product(folder: Path) -> None:
    """A matrix product, and a transposition whose CUDA kernel loads several values at once."""
    g = _Graph()
    g("MatMul", "a", "b", name="product")
    g("Transpose", g("Reshape", "a", g.axes(2, 4, -1, 8)), perm=[0, 2, 1, 3], name="turned")
    outputs = ("product", FLOAT, ["n", "n"]), ("turned", FLOAT, [2, None, 4, 8])
    g.save(folder, [(name, FLOAT, ["n", "n"]) for name in "ab"], outputs)


def outer(folder: Path) -> None:
    """Needs working memory for the square of its input's length."""
    g = _Graph()
    g("ReduceMax", g("Mul", "x", g("Unsqueeze", "x", g.axes(1))), axes=[1], name="y", keepdims=0)
    g.save(folder, [("x", FLOAT, ["n"])], [("y", FLOAT, ["n"])])


def joined(folder: Path) -> None:
    """On CUDA, Concat uploads its sizes for each run, and Gemm keeps a vector that grows with the batch."""
    g, random = _Graph(), numpy.random.default_rng(0)
    wide = g("Concat", "x", g("MatMul", "x", g.constant(random.normal(size=(4, 3)))), axis=1)
    g("Gemm", wide, g.constant(random.normal(size=(7, 5))), g.constant(random.normal(size=5)), name="y")
    g.save(folder, [("x", FLOAT, ["batch", 4])], [("y", FLOAT, ["batch", 5])])


def noisy(folder: Path) -> None:
    g = _Graph()
    g("Add", "x", g("RandomUniformLike", "x"), name="y")
    g.save(folder, [("x", FLOAT, [8])], [("y", FLOAT, [8])])


def reshaped(folder: Path) -> None:
    """Repeats its input as often as another input says, which the runtime reads on the host."""
    g = _Graph()
    g("ReduceSum", g("Tile", "x", "count"), name="y")
    g.save(folder, [("x", FLOAT, [8]), ("count", INT64, [1])], [("y", FLOAT, [1])])


def hosted(folder: Path) -> None:
    """The CUDA provider has no Det, so that runs on the CPU between two operators on the device."""
    g = _Graph()
    g("Neg", g("Det", g("Abs", "x")), name="y")
    g.save(folder, [("x", FLOAT, ["batch", 2, 2])], [("y", FLOAT, ["batch"])])


def generator(folder: Path) -> None:
    """A language model of 26 tokens with GPT-2's ports, whose logits depend on all of its cache."""
    g, random = _Graph(), numpy.random.default_rng(0)
    vectors = g("Gather", g.constant(random.normal(size=(26, 8))), "input_ids")
    parts = "key", "value"
    for part in parts:
        new = g("Unsqueeze", vectors, g.axes(1))
        g("Concat", f"past_key_values.0.{part}", new, axis=2, name=f"present.0.{part}")
    context = g("ReduceSum", g("Add", "present.0.key", "present.0.value"), g.axes(2), keepdims=0)
    g("MatMul", g("Sin", g("Add", vectors, context)), g.constant(random.normal(size=(8, 26))), name="logits")
    inputs = [(name, INT64, ["batch_size", "sequence_length"]) for name in ("input_ids", "attention_mask")]
    inputs += [(f"past_key_values.0.{part}", FLOAT, ["batch_size", 1, "past_sequence_length", 8]) for part in parts]
    outputs = [(f"present.0.{part}", FLOAT, ["batch_size", 1, "total_sequence_length", 8]) for part in parts]
    g.save(folder, inputs, [("logits", FLOAT, ["batch_size", "sequence_length", 26]), *outputs])


def embedder(folder):
    """The sum of the vectors of the tokens that the mask keeps. Token i has the vector (1, i, -2i)."""
    g = _Graph()
    vectors = g("Gather", g.constant([(1, i, -2 * i) for i in range(100)]), "input_ids")
    weights = g("Unsqueeze", g("Cast", "attention_mask", to=FLOAT), g.axes(2))
    g("ReduceSum", g("Mul", vectors, weights), g.axes(1), name="embedding", keepdims=0)
    inputs = [(name, INT64, ["batch", "length"]) for name in ("input_ids", "attention_mask")]
    g.save(folder, inputs, [("embedding", FLOAT, ["batch", 3])])


def mean_token(folder: Path) -> None:
    """The mean of a row's tokens. It takes no mask, so any padding shows."""
    g = _Graph()
    g("ReduceMean", g("Cast", "tokens", to=FLOAT), name="mean", axes=[1])
    g.save(folder, [("tokens", INT64, ["batch", "length"])], [("mean", FLOAT, ["batch", 1])])


def four_positions(folder: Path) -> None:
    """The masked sum of ids and token types. As in a BERT's file, only a failing run tells that it has four positions."""
    g = _Graph()
    length = g("Slice", g("Shape", "input_ids"), g.axes(1), g.axes(2))
    positions = g("Slice", g.constant([[0] * 4], numpy.int64), g.axes(0), length, g.axes(1))
    values = g("Add", g("Add", "input_ids", positions), "token_type_ids")
    g("ReduceSum", g("Mul", values, "attention_mask"), g.axes(1), name="sum", keepdims=0)
    inputs = [(name, INT64, ["batch", "length"]) for name in ("input_ids", "attention_mask", "token_type_ids")]
    g.save(folder, inputs, [("sum", INT64, ["batch"])])


def with_settings(folder: Path) -> None:
    """Takes a mask of pixels as DETR does, and scales as a voice does. One output has a long name outside ASCII."""
    g = _Graph()
    g("Mul", g("ReduceMean", "pixel_values", axes=[2, 3], keepdims=0), "scales", name="scaled")
    g("ReduceSum", "pixel_mask", g.axes(1, 2), name="\u732b" * 30, keepdims=0)
    inputs = [
        ("pixel_values", FLOAT, ["batch", 3, "height", "width"]),
        ("pixel_mask", INT64, ["batch", "rows", "columns"]),
        ("scales", FLOAT, [3]),
    ]
    g.save(folder, inputs, [("scaled", FLOAT, ["batch", 3]), ("\u732b" * 30, INT64, ["batch"])])


def colours(folder: Path, image: str = "image") -> None:
    """Scores a picture's mean colour as red, green, blue, cyan, magenta and yellow."""
    g = _Graph()
    weights = numpy.hstack([2 * numpy.eye(3) - 1, 1 - 2 * numpy.eye(3)])
    g("MatMul", g("Flatten", g("GlobalAveragePool", image)), g.constant(weights), name="logits")
    g.save(folder, [(image, FLOAT, ["batch", 3, 224, 224])], [("logits", FLOAT, ["batch", 6])])


def pixels(folder: Path) -> None:
    """The same, with the name that transformers gives its input."""
    colours(folder, "pixel_values")


def _copier(dtype, shape):
    """Makes a function for a model that gives its input back, so that a test sees just what it was fed."""

    def make(folder):
        g = _Graph()
        g("Identity", "x", name="y")
        g.save(folder, [("x", dtype, shape)], [("y", dtype, shape)])

    return make


copy_any = _copier(FLOAT, None)
copy_fives = _copier(FLOAT, [5, 6])
copy_grey = _copier(FLOAT, ["batch", 1, 2, 3])
copy_rgb = _copier(FLOAT, ["batch", 3, 8, 8])
copy_rgb_bytes = _copier(TensorProto.UINT8, ["batch", "height", "width", 3])
copy_tokens = _copier(INT32, ["batch", "length"])


def resnet18(folder):
    """ResNet-18 with random weights, into which its normalisations count as folded."""
    g, random = _Graph(), numpy.random.default_rng(0)

    def convolve(x, inputs, outputs, size, stride=1):
        weight = random.normal(0, (inputs * size * size) ** -0.5, (outputs, inputs, size, size))
        return g("Conv", x, g.constant(weight), strides=[stride] * 2, pads=[size // 2] * 4)

    x, inputs = g("Relu", convolve("image", 3, 64, 7, 2)), 64
    x = g("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = width // inputs
        branch = convolve(g("Relu", convolve(x, inputs, width, 3, stride)), width, width, 3)
        x, inputs = g("Relu", g("Add", branch, x if stride == 1 else convolve(x, inputs, width, 1, 2))), width
    features = g("Flatten", g("GlobalAveragePool", x))
    g("MatMul", features, g.constant(random.normal(0, 0.05, (512, 1000))), name="logits")
    g.save(folder, [("image", FLOAT, ["batch", 3, 224, 224])], [("logits", FLOAT, ["batch", 1000])])
