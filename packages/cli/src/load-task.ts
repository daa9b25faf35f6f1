import type { Device } from 'gpu-streams';
import {
  type Classifier,
  type ClassifierOptions,
  type Embedder,
  loadClassifier,
  loadEmbedder,
  loadReranker,
  type Reranker,
} from 'gpu-streams/tasks';
import type { ModelOptions } from './arguments.js';

/** Loads a model's folder or Hub id for a task, with a command's options. `more` has the library's own. */
export function loadTask(
  task: 'embed' | 'rerank' | 'classify',
  devices: Device | readonly Device[],
  model: string,
  { provider, revision, file, dtype, maxLength, pooling, normalize, prompt, promptName }: ModelOptions,
  more: ClassifierOptions,
): Promise<Embedder | Reranker | Classifier> {
  const options = { provider, revision, file, dtype, maxLength, ...more };
  if (task === 'embed') return loadEmbedder(devices, model, { ...options, pooling, normalize });
  if ((pooling ?? normalize ?? prompt ?? promptName) !== undefined)
    throw new Error('--pooling, --normalize, --prompt and --prompt-name are only for a model that embeds');
  return (task === 'rerank' ? loadReranker : loadClassifier)(devices, model, options as never);
}
