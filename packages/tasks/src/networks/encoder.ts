// The network that BERT and its relatives share. Each of their files says only what its sizes and weights are called.

import { show } from '#support';
import { badData, unsupported } from '../folder/folder.js';
import { Graph, type Value } from './graph.js';
import { FLOAT, FLOAT16, INT32, type Weights } from './weights.js';

export interface Architecture {
  vocabulary: number;
  positions: number;
  /** How many token types it has, or 0 for none. */
  tokenTypes: number;
  width: number;
  innerWidth: number;
  heads: number;
  layers: number;
  epsilon: number;
  activation: unknown;
  /** If given, positions count from just after this id, and a token with this id takes it as its position. */
  positionsAfter?: number;
  /** What the weights of a layer are called. */
  namesOf(
    layer: number,
  ): Record<'query' | 'key' | 'value' | 'merge' | 'firstNorm' | 'expand' | 'shrink' | 'secondNorm', string>;
  /** The classifier: a layer on the first token's state, its activation, and the layer that gives the logits. */
  head: readonly [string, 'Tanh' | 'Relu', string];
}

export interface EncoderOptions {
  /** Whether the texts' tokens follow one another with no padding, which only CUDA can do. */
  isPacked: boolean;
  dtype: 'f16' | 'f32';
  /** With this, the graph gives `logits`, and otherwise each token's state. */
  labelCount: number | undefined;
}

const ACTIVATIONS: Record<string, (g: Graph, x: Value, bias: Value) => Value> = {
  gelu: (g, x, bias) => g.op('BiasGelu', [x, bias]),
  gelu_new: (g, x, bias) => g.op('FastGelu', [x, bias]),
  gelu_fast: (g, x, bias) => g.op('FastGelu', [x, bias]),
  gelu_pytorch_tanh: (g, x, bias) => g.op('FastGelu', [x, bias]),
  relu: (g, x, bias) => g.op('Relu', [g.op('Add', [x, bias])]),
};

/** Throws unless a graph can be written for these settings. */
export function checkArchitecture(a: Architecture): Architecture {
  if (!Object.hasOwn(ACTIVATIONS, String(a.activation)))
    throw unsupported(`its activation ${show(a.activation)} is not implemented`);
  if (a.width % a.heads !== 0) throw badData(`its ${a.heads} heads do not divide its width of ${a.width}`);
  if (!(a.epsilon >= 0)) throw badData('its layer_norm_eps is not a number');
  return a;
}

export function writeEncoder(
  a: Architecture,
  weights: Weights,
  { isPacked, dtype, labelCount }: EncoderOptions,
): Graph {
  const g = new Graph(weights);
  const { width, innerWidth } = a;
  const type = dtype === 'f16' ? FLOAT16 : FLOAT;
  const narrow = (value: Value) => (type === FLOAT ? value : g.cast(value, type));
  const vector = (name: string, size = width) => narrow(g.weight(name, [size]));
  const times = (x: Value, layer: string, inputs: number, outputs: number) =>
    g.op('MatMul', [x, narrow(g.matrix(layer, inputs, outputs))]);
  const addAndNormalise = (x: Value, skip: Value, norm: string, ...bias: Value[]) =>
    g.op('SkipLayerNormalization', [x, skip, vector(`${norm}.weight`), vector(`${norm}.bias`), ...bias], {
      epsilon: a.epsilon,
    });
  const lookUp = (table: string, size: number, input: string) => {
    const ids = g.input(input, INT32, isPacked ? ['tokens'] : ['batch', 'length']);
    return g.op('Gather', [narrow(g.weight(`embeddings.${table}_embeddings.weight`, [size, width])), ids]);
  };

  let words = lookUp('word', a.vocabulary, 'input_ids');
  if (a.tokenTypes > 0) words = g.op('Add', [words, lookUp('token_type', a.tokenTypes, 'token_type_ids')]);
  let x = addAndNormalise(words, lookUp('position', a.positions, 'positions'), 'embeddings.LayerNorm');

  const extents = isPacked
    ? [g.input('token_places', INT32, ['batch', 'length']), g.input('starts', INT32, ['starts'])]
    : [g.input('lengths', INT32, ['batch'])];
  const activate = ACTIVATIONS[String(a.activation)] as (typeof ACTIVATIONS)[string];
  for (let layer = 0; layer < a.layers; layer++) {
    const names = a.namesOf(layer);
    const projections = [names.query, names.key, names.value];
    const matrix = narrow(
      g.op(
        'Concat',
        projections.map((name) => g.matrix(name, width, width)),
        { axis: 1 },
      ),
    );
    const bias = narrow(
      g.op(
        'Concat',
        projections.map((name) => g.weight(`${name}.bias`, [width])),
        { axis: 0 },
      ),
    );
    const attended = g.op(isPacked ? 'PackedAttention' : 'Attention', [x, matrix, bias, ...extents], {
      num_heads: a.heads,
    });
    x = addAndNormalise(
      times(attended, names.merge, width, width),
      x,
      names.firstNorm,
      vector(`${names.merge}.bias`),
    );
    const inner = activate(
      g,
      times(x, names.expand, width, innerWidth),
      vector(`${names.expand}.bias`, innerWidth),
    );
    x = addAndNormalise(
      times(inner, names.shrink, innerWidth, width),
      x,
      names.secondNorm,
      vector(`${names.shrink}.bias`),
    );
  }

  const states = isPacked ? g.op('RestorePadding', [x, extents[0] as Value]) : x;
  if (labelCount === undefined) {
    g.output('last_hidden_state', type, ['batch', 'length', width], states);
  } else {
    const [dense, activation, classifier] = a.head;
    const first = g.cast(g.op('Gather', [states, g.scalar(0)], { axis: 1 }), FLOAT);
    const pooled = g.op(activation, [g.linear(dense, first, width, width)]);
    g.output('logits', FLOAT, ['batch', labelCount], g.linear(classifier, pooled, width, labelCount));
  }
  return g;
}
