import type { Settings } from '../folder/folder.js';
import { bert } from './bert.js';
import type { Architecture } from './encoder.js';

/** XLM-RoBERTa and CamemBERT are the same network. */
export function roberta(config: Settings): Architecture {
  return {
    ...bert(config),
    positionsAfter: Number(config.pad_token_id ?? 1),
    head: ['classifier.dense', 'Tanh', 'classifier.out_proj'],
  };
}
