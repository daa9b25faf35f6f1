// The files of sentence-transformers, which say what comes before and after a model's network.

import type { Pooling } from 'gpu-streams/ops';
import { isObject, show } from '#support';
import { badData, type Folder, requireOneOf, type Settings, unsupported } from './folder.js';

/** An entry of modules.json. */
export interface Module {
  /** The last part of its class's name, such as `Pooling`. */
  type: string;
  folder: Folder;
}

export interface Modules {
  /** Where the network and its tokeniser are. */
  transformer: Folder;
  /** The modules that follow it. */
  rest: Module[];
  /** sentence_bert_config.json. */
  transformerSettings: Settings;
  /** config_sentence_transformers.json. */
  settings: Settings;
}

const POOLINGS: Record<string, Pooling> = { mean: 'mean', cls: 'cls', max: 'max', lasttoken: 'last' };

/** A folder with no modules.json is one transformer. */
export async function readModules(folder: Folder): Promise<Modules> {
  const entries = (await folder.json('modules.json')) ?? [
    { type: 'sentence_transformers.Transformer', path: '' },
  ];
  if (!Array.isArray(entries)) throw badData('its modules.json does not hold a list');
  const [first, ...rest] = entries.map((entry): Module => {
    const { type, path } = isObject(entry) ? entry : ({} as Settings);
    if (typeof type !== 'string' || typeof path !== 'string')
      throw badData('its modules.json lacks a type or a path');
    if (!type.startsWith('sentence_transformers.'))
      throw unsupported(`its module ${show(type)} is its own code, which is never run`);
    return { type: type.split('.').at(-1) as string, folder: folder.within(path) };
  });
  if (first?.type !== 'Transformer') throw notImplemented(first);

  const settings = await folder.settings('config_sentence_transformers.json');
  requireOneOf(settings, 'model_type', 'SentenceTransformer', 'CrossEncoder');
  requireOneOf(settings, 'truncate_dim');
  const transformerSettings = await first.folder.settings('sentence_bert_config.json');
  requireOneOf(transformerSettings, 'transformer_task', 'feature-extraction', 'sequence-classification');
  requireOneOf(transformerSettings, 'module_output_name', 'token_embeddings', 'scores');
  for (const key of ['model_args', 'config_args', 'tokenizer_args', 'processing_kwargs'])
    requireOneOf(transformerSettings, key, {});
  return {
    transformer: first.folder,
    rest: rest.filter(({ type }) => type !== 'Dropout'),
    transformerSettings,
    settings,
  };
}

export function notImplemented(module: Module | undefined): Error {
  return unsupported(`its module ${show(module?.type)} is not implemented in that place`);
}

/** Older files have a flag for each mode, such as `pooling_mode_mean_tokens`. */
export function poolingOf(settings: Settings): Pooling {
  const flagged = Object.keys(settings).filter((key) => key.startsWith('pooling_mode_') && settings[key]);
  const modes = [
    settings.pooling_mode ?? flagged.map((key) => key.replace(/^pooling_mode_|_tokens?$/g, '')),
  ].flat();
  const [mode = 'mean', other] = modes;
  if (other === undefined && Object.hasOwn(POOLINGS, String(mode))) return POOLINGS[String(mode)] as Pooling;
  throw unsupported(`its pooling mode ${modes.map(show).join(' with ')} is not implemented`);
}

/** The prefixes that a model was trained with. */
export interface Prompts {
  byName: Readonly<Record<string, string>>;
  /** For a call that names none. */
  byDefault: string;
}

export function promptsOf({ prompts, default_prompt_name: name }: Settings): Prompts {
  const entries = Object.entries(isObject(prompts) ? prompts : {});
  const byName = Object.freeze(
    Object.fromEntries(entries.map(([key, prompt]) => [key, String(prompt ?? '')])),
  );
  if (typeof name === 'string' && !Object.hasOwn(byName, name))
    throw badData(`it has no prompt ${show(name)}, which is its default`);
  return { byName, byDefault: typeof name === 'string' ? (byName[name] as string) : '' };
}
