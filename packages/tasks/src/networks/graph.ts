import type { Device } from 'gpu-streams';
import type { LoadModelOptions, Model } from 'gpu-streams/models';
import { encodeOnnx, loadFrom } from '#models';
import { FLOAT, INT64, type Weights } from './weights.js';

const WEIGHTS_FILE = 'model.safetensors';
const EXTERNAL = 1;
const [FLOAT_ATTRIBUTE, INT_ATTRIBUTE] = [1, 2];
const FUSED_DOMAIN = 'com.microsoft';
/** ONNX Runtime's own operators. */
const FUSED = [
  'Attention',
  'BiasGelu',
  'FastGelu',
  'PackedAttention',
  'RestorePadding',
  'SkipLayerNormalization',
];

/** The name of a value of the graph. */
export type Value = string;
/** A number is a fixed size, and a text names a free one. */
type Axes = readonly (number | string)[];

/**
 * Writes an ONNX graph whose weights stay in their safetensors file. What it does to them, such as a transposition or a
 * cast, the runtime works out once as it loads the graph.
 */
export class Graph {
  readonly #weights: Weights;
  readonly #nodes: Uint8Array[] = [];
  readonly #initializers: Uint8Array[] = [];
  readonly #inputs: object[] = [];
  readonly #outputs: object[] = [];

  constructor(weights: Weights) {
    this.#weights = weights;
  }

  input(name: string, type: number, axes: Axes): Value {
    this.#inputs.push(portOf(name, type, axes));
    return name;
  }

  output(name: string, type: number, axes: Axes, value: Value): void {
    this.#add('Identity', [value], {}, name);
    this.#outputs.push(portOf(name, type, axes));
  }

  /** Every attribute is an integer, but for `epsilon`. */
  op(type: string, inputs: readonly Value[], attributes: Record<string, number> = {}): Value {
    return this.#add(type, inputs, attributes, `${type}_${this.#nodes.length}`);
  }

  cast(value: Value, to: number): Value {
    return this.op('Cast', [value], { to });
  }

  scalar(value: number): Value {
    return this.#constant({ dataType: INT64, int64Data: [value] });
  }

  /** A tensor of the file, in f32. */
  weight(name: string, shape: readonly number[]): Value {
    const { type, offset, length } = this.#weights.find(name, shape);
    const place = Object.entries({ location: WEIGHTS_FILE, offset, length });
    const externalData = place.map(([key, value]) => ({ key, value: String(value) }));
    const stored = this.#constant({ dims: shape, dataType: type, dataLocation: EXTERNAL, externalData });
    return type === FLOAT ? stored : this.cast(stored, FLOAT);
  }

  /** The weight of a `torch.nn.Linear`, as the right side of a product. */
  matrix(layer: string, inputs: number, outputs: number): Value {
    return this.op('Transpose', [this.weight(`${layer}.weight`, [outputs, inputs])]);
  }

  /** A whole `torch.nn.Linear`, in f32. */
  linear(layer: string, x: Value, inputs: number, outputs: number): Value {
    const product = this.op('MatMul', [x, this.matrix(layer, inputs, outputs)]);
    return this.op('Add', [product, this.weight(`${layer}.bias`, [outputs])]);
  }

  bytes(): Uint8Array {
    const parts = {
      node: this.#nodes,
      initializer: this.#initializers,
      input: this.#inputs,
      output: this.#outputs,
    };
    const opsetImport = [
      { domain: '', version: 17 },
      { domain: FUSED_DOMAIN, version: 1 },
    ];
    return encodeOnnx('Model', {
      irVersion: 8,
      opsetImport,
      graph: encodeOnnx('Graph', { name: 'network', ...parts }),
    });
  }

  load(device: Device, options: LoadModelOptions): Promise<Model> {
    const { path } = this.#weights;
    return loadFrom(device, path, { bytes: this.bytes(), files: [{ name: WEIGHTS_FILE, path }] }, options);
  }

  #constant(tensor: object): Value {
    const name = `constant_${this.#initializers.length}`;
    this.#initializers.push(encodeOnnx('Tensor', { name, ...tensor }));
    return name;
  }

  #add(opType: string, input: readonly Value[], attributes: Record<string, number>, name: Value): Value {
    const attribute = Object.entries(attributes).map(([key, value]) =>
      key === 'epsilon'
        ? { name: key, f: value, type: FLOAT_ATTRIBUTE }
        : { name: key, i: value, type: INT_ATTRIBUTE },
    );
    const domain = FUSED.includes(opType) ? FUSED_DOMAIN : '';
    this.#nodes.push(encodeOnnx('Node', { opType, domain, name, input, output: [name], attribute }));
    return name;
  }
}

function portOf(name: string, elemType: number, axes: Axes): object {
  const dim = axes.map((axis) => (typeof axis === 'number' ? { dimValue: axis } : { dimParam: axis }));
  return { name, type: { tensorType: { elemType, shape: { dim } } } };
}
