// How a model's logits become labels and scores.

import { isObject, show } from '#support';
import { badData, type Settings, unsupported } from './folder.js';

/** What turns logits into scores. */
export type Activation = 'softmax' | 'sigmoid' | 'none';

const TORCH_ACTIVATIONS: Record<string, Activation> = { Identity: 'none', Sigmoid: 'sigmoid' };

/** transformers leaves the labels out of config.json when they are its default two. */
export function labelsOf({ id2label, num_labels: count = 2 }: Settings): string[] {
  if (!isObject(id2label)) return Array.from({ length: Number(count) }, (_, id) => `LABEL_${id}`);
  return Object.keys(id2label).map((_, id) => {
    const label = id2label[id];
    if (label === undefined) throw badData(`its id2label lacks the label ${id}`);
    return String(label);
  });
}

export function classifierActivation({ problem_type: problem }: Settings, labelCount: number): Activation {
  if (problem === 'regression') return 'none';
  return problem === 'multi_label_classification' || labelCount === 1 ? 'sigmoid' : 'softmax';
}

/** Each release of sentence-transformers has kept this in another place. */
export function rerankerActivation(config: Settings, settings: Settings): Activation {
  const nested = isObject(config.sentence_transformers)
    ? config.sentence_transformers.activation_fn
    : undefined;
  const name =
    settings.activation_fn ?? nested ?? config.sbert_ce_default_activation_function ?? 'torch.nn.Sigmoid';
  const activation = TORCH_ACTIVATIONS[/^torch\..*\.(Identity|Sigmoid)$/.exec(String(name))?.[1] ?? ''];
  if (!activation)
    throw unsupported(
      `its activation ${show(name)} is not implemented`,
      'Give the option activation',
      'activation',
    );
  return activation;
}

export function sigmoid(logit: number): number {
  return 1 / (1 + Math.exp(-logit));
}

/** What the architectures in a configuration classify, in transformers' words. */
export function classifiedInputsOf({ architectures }: Settings): ('Sequence' | 'Image')[] {
  const matches = `${architectures}`.matchAll(/For(Sequence|Image)Classification/g);
  return Array.from(matches, ([, input]) => input as 'Sequence' | 'Image');
}
