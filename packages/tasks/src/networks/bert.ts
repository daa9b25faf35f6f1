import { countIn, requireOneOf, type Settings } from '../folder/folder.js';
import type { Architecture } from './encoder.js';

const DEFAULTS = { type_vocab_size: 2, layer_norm_eps: 1e-12, hidden_act: 'gelu' };

export function bert(given: Settings): Architecture {
  const config = { ...DEFAULTS, ...given };
  requireOneOf(config, 'position_embedding_type', 'absolute');
  return {
    vocabulary: countIn(config, 'vocab_size'),
    positions: countIn(config, 'max_position_embeddings'),
    tokenTypes: countIn(config, 'type_vocab_size'),
    width: countIn(config, 'hidden_size'),
    innerWidth: countIn(config, 'intermediate_size'),
    heads: countIn(config, 'num_attention_heads'),
    layers: countIn(config, 'num_hidden_layers'),
    epsilon: Number(config.layer_norm_eps),
    activation: config.hidden_act,
    namesOf: (layer) => ({
      query: `encoder.layer.${layer}.attention.self.query`,
      key: `encoder.layer.${layer}.attention.self.key`,
      value: `encoder.layer.${layer}.attention.self.value`,
      merge: `encoder.layer.${layer}.attention.output.dense`,
      firstNorm: `encoder.layer.${layer}.attention.output.LayerNorm`,
      expand: `encoder.layer.${layer}.intermediate.dense`,
      shrink: `encoder.layer.${layer}.output.dense`,
      secondNorm: `encoder.layer.${layer}.output.LayerNorm`,
    }),
    head: ['pooler.dense', 'Tanh', 'classifier'],
  };
}
