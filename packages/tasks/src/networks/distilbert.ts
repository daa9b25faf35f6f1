import { countIn, type Settings } from '../folder/folder.js';
import type { Architecture } from './encoder.js';

/** With `sinusoidal_pos_embds` the file still holds the table of positions. */
export function distilbert(config: Settings): Architecture {
  return {
    vocabulary: countIn(config, 'vocab_size'),
    positions: countIn(config, 'max_position_embeddings'),
    tokenTypes: 0,
    width: countIn(config, 'dim'),
    innerWidth: countIn(config, 'hidden_dim'),
    heads: countIn(config, 'n_heads'),
    layers: countIn(config, 'n_layers'),
    epsilon: 1e-12,
    activation: config.activation ?? 'gelu',
    namesOf: (layer) => ({
      query: `transformer.layer.${layer}.attention.q_lin`,
      key: `transformer.layer.${layer}.attention.k_lin`,
      value: `transformer.layer.${layer}.attention.v_lin`,
      merge: `transformer.layer.${layer}.attention.out_lin`,
      firstNorm: `transformer.layer.${layer}.sa_layer_norm`,
      expand: `transformer.layer.${layer}.ffn.lin1`,
      shrink: `transformer.layer.${layer}.ffn.lin2`,
      secondNorm: `transformer.layer.${layer}.output_layer_norm`,
    }),
    head: ['pre_classifier', 'Relu', 'classifier'],
  };
}
