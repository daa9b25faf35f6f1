import { existsSync } from 'node:fs';
import type { DType } from 'gpu-streams';
import { type Dataset, type FileSource, openDataset } from 'gpu-streams/data';
import type { Model, TensorInfo } from 'gpu-streams/models';
import type { InferOptions } from './options.js';

/** Which field feeds one of the model's inputs. */
export interface Link {
  port: TensorInfo;
  name: string;
  /** The input gets the mask of the field's padding, and not its values. */
  isMask: boolean;
  field: { dtype: DType; shape: readonly (number | null)[] };
}

/** An open data set, and how it feeds the model. */
export interface Input extends AsyncDisposable {
  dataset: Dataset;
  links: Link[];
  /** The paths and globs that it was opened from. */
  patterns: string[];
  /** For pictures, the paths of some. */
  paths?: ((indices: number[]) => Promise<string[]>) | undefined;
}

/** Opens the command's INPUT. */
export async function openInput(
  args: string[],
  model: Model,
  options: InferOptions,
  _opening: { quiet: boolean; signal: AbortSignal },
): Promise<Input> {
  const chosen = parseFeeds(model, options.feed ?? []);
  if (options.size || options.resize) throw new Error('--size and --resize are only for pictures in files');
  const opened = await openArrays(args, model, chosen);
  const { dataset } = opened;
  try {
    if (dataset.length === 0) throw new Error('The input has no samples');
    const links = model.inputs.map((port) => linkOf(port, model, dataset, chosen));
    return { ...opened, links, [Symbol.asyncDispose]: () => dataset.close() };
  } catch (error) {
    await dataset.close();
    throw error;
  }
}

/** Splits `NAME=VALUE`. */
function named(text: string): [name: string | undefined, value: string] {
  const [, name, value = text] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  return [name, value];
}

/** The fields that `--feed` names, by input. */
function parseFeeds({ inputs }: Model, feeds: string[]): Map<string, string> {
  const names = inputs.map(({ name }) => name);
  return new Map(
    feeds.map(named).map(([name = names[0] as string, field]) => {
      if (!names.includes(name)) throw new Error(`The model has no input ${name}, only ${names.join(', ')}`);
      return [name, field];
    }),
  );
}

/** The files of one name are shards of that field. An archive without a name has an array for each input. */
async function openArrays(args: string[], { inputs }: Model, chosen: Map<string, string>) {
  const fieldNames = inputs.map(({ name }) => chosen.get(name) ?? name);
  const sources = new Map<string, FileSource & { path: string[] }>();
  for (const arg of args) {
    const [name, path] = existsSync(arg) || /^[^=]*\//.test(arg) ? [undefined, arg] : named(arg);
    const isArchive = /\.(npz|safetensors)$/i.test(path) && (inputs.length > 1 || chosen.size > 0);
    for (const field of name ? [name] : isArchive ? new Set(fieldNames) : fieldNames.slice(0, 1)) {
      const tensor = isArchive && !name ? field : undefined;
      sources.set(field, { path: [...(sources.get(field)?.path ?? []), path], tensor });
    }
  }
  const patterns = [...sources.values()].flatMap(({ path }) => path);
  return { dataset: await openDataset(Object.fromEntries(sources)), patterns };
}

/** An input takes the field that `--feed` names, or that has its name, or the only one. A mask may come from a list. */
function linkOf(port: TensorInfo, model: Model, dataset: Dataset, chosen: Map<string, string>): Link {
  const fields = new Map<string, Link['field']>(Object.entries(dataset.fields));
  const names = [...fields.keys()];
  const [first] = model.inputs;
  const fallback = () => {
    if (port === first) return names.length === 1 ? names[0] : undefined;
    return /mask/i.test(port.name)
      ? `${linkOf(first as TensorInfo, model, dataset, chosen).name}.mask`
      : undefined;
  };
  const name = chosen.get(port.name) ?? (fields.has(port.name) ? port.name : fallback()) ?? port.name;
  const field = fields.get(name);
  if (field) return { port, name, isMask: false, field };
  const list = name.replace(/\.mask$/, '');
  if (fields.get(list)?.shape[0] === null)
    return { port, name: list, isMask: true, field: { dtype: 'u8', shape: [null] } };
  const fault = chosen.has(port.name) ? `There is no field ${name} for` : 'Nothing feeds';
  throw new Error(
    `${fault} the model's input ${port.name}. The fields are ${names.join(', ')}. Choose one with --feed ${port.name}=FIELD`,
  );
}
