import { checkOptions, GpuError, inContext } from '#support';
import { Folder } from './folder/folder.js';
import { classifiedInputsOf, labelsOf } from './folder/labels.js';
import { readModules } from './folder/modules.js';
import { checkModel, checkTaskOptions } from './loading.js';
import type { TaskOptions } from './options.js';

/**
 * Tells from a model's configuration which of `loadEmbedder`, `loadReranker` and `loadClassifier` it is for. A model of
 * texts with one label counts as a reranker.
 *
 * @throws Rejects with `BAD_DATA` if the model has no configuration.
 */
export async function findTask(
  model: string | URL,
  options?: Pick<TaskOptions, 'revision' | 'onProgress' | 'signal'>,
): Promise<'embed' | 'rerank' | 'classify'> {
  const name = checkModel(model);
  const checked = checkOptions('findTask', options, ['revision', 'onProgress', 'signal']);
  checkTaskOptions(checked);
  try {
    const { transformer, rest } = await readModules(await Folder.open(name, checked));
    const config = await transformer.settings('config.json', true);
    const [input] = classifiedInputsOf(config);
    if (!input || rest.length > 0) return 'embed';
    return input === 'Sequence' && labelsOf(config).length === 1 ? 'rerank' : 'classify';
  } catch (error) {
    throw error instanceof GpuError ? inContext(error.code, `Cannot load ${name}`, error, 'findTask') : error;
  }
}
