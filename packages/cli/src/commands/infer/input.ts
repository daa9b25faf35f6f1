import { existsSync, statSync } from 'node:fs';
import {
  type AnyFields,
  type Dataset,
  type FileSource,
  openDataset,
  openImages,
  openTable,
  type ProgressOptions,
} from 'gpu-streams/data';
import type { Model, TensorInfo } from 'gpu-streams/models';
import { formatShape } from '../../text.js';
import { isFloat, type Link, linkFields, named, parseFeeds } from './links.js';
import type { InferOptions } from './options.js';

/** An open data set, and how it feeds the model. */
export interface Input extends AsyncDisposable {
  dataset: Dataset<AnyFields>;
  links: Link[];
  /** The paths and globs that it was opened from. */
  patterns: string[];
  /** For pictures, the paths of some. */
  paths: ((indices: number[]) => Promise<string[]>) | undefined;
}

/** Opens the command's INPUT. */
export async function openInput(
  args: string[],
  model: Model,
  options: InferOptions,
  following: ProgressOptions,
): Promise<Input> {
  const chosen = parseFeeds(model, options.feed);
  const [port] = model.inputs;
  if (!port) throw new Error('The model takes no input');
  const stray = args.find((arg) => /^[\d.]+,?$/.test(arg) && !existsSync(arg));
  if (stray)
    throw new Error(`There is no input ${stray}. Join the values of an option with commas, and no spaces`);
  const kind = options.kind ?? kindOf(args[0] as string);
  const arrays = kind === 'arrays' ? arraysOf(args, model, chosen) : undefined;
  const patterns = arrays ? Object.values(arrays).flatMap(({ path }) => path) : args;

  let rows: Dataset<AnyFields> | undefined;
  let images: Dataset<AnyFields> | undefined;
  async function close() {
    await images?.close();
    await rows?.close();
  }
  try {
    if (arrays) rows = await openDataset(arrays);
    if (kind === 'table') {
      const names = new Set([...chosen.values()].map((name) => name.replace(/\.mask$/, '')));
      const columns = chosen.size === model.inputs.length ? [...names] : undefined;
      // No model takes strings, so a null among them does no harm.
      rows = await openTable(args, { columns, nulls: '', ...following });
    }
    if (!rows || holdsPictures(rows.fields, port)) {
      const column = rows && chosen.get(port.name);
      images = await openImages(rows ?? args, { ...picturesFor(port, options), column, ...following });
      chosen.set(port.name, 'image');
    } else if (options.size || options.resize) {
      throw new Error('--size and --resize are only for pictures that are decoded');
    }
    const dataset = images ?? (rows as Dataset<AnyFields>);
    if (dataset.length === 0) throw new Error('The input has no samples');
    const links = linkFields(model, dataset.fields, chosen);
    return { dataset, links, patterns, paths: images?.paths.bind(images), [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}

function kindOf(path: string): InferOptions['kind'] {
  if (/\.(parquet|pq|arrows?|feather|ipc|jsonl?|ndjson)(\.gz)?$/i.test(path)) return 'table';
  const isPictures = /(\.(tar|jpe?g|png|webp|gif|tiff?|avif)|\/)$/i.test(path);
  return isPictures || (existsSync(path) && statSync(path).isDirectory()) ? 'pictures' : 'arrays';
}

/** The files of one name are shards of that field. An archive without a name has an array for each input. */
function arraysOf(args: string[], { inputs }: Model, chosen: Map<string, string>) {
  const fieldNames = inputs.map(({ name }) => chosen.get(name) ?? name);
  const sources = new Map<string, FileSource & { path: string[] }>();
  for (const arg of args) {
    const [name, path] = existsSync(arg) || /^[^=]*\//.test(arg) ? [undefined, arg] : named(arg);
    const isArchive = /\.(npz|safetensors)$/i.test(path) && (inputs.length > 1 || chosen.size > 0);
    for (const field of name ? [name] : isArchive ? new Set(fieldNames) : fieldNames.slice(0, 1)) {
      const source = sources.get(field) ?? { path: [], tensor: isArchive && !name ? field : undefined };
      source.path.push(path);
      sources.set(field, source);
    }
  }
  return Object.fromEntries(sources);
}

/** Whether a table has bytes, and no other column, for an input that has the axes of a picture. */
function holdsPictures(fields: AnyFields, { shape }: TensorInfo): boolean {
  const all = Object.values(fields);
  const hasOnlyBytes =
    all.some(({ dtype }) => dtype === 'bytes') && all.every((each) => each.shape.length < 2);
  return hasOnlyBytes && (shape?.length ?? 4) > 2;
}

/** The options of `openImages` that give what this input takes: [channels, height, width], channels last, or grey. */
function picturesFor({ name, dtype, shape }: TensorInfo, { size, resize, mean, std }: InferOptions) {
  const axes = shape?.slice(1) ?? [3, null, null];
  const isChannels = (count: unknown) => count === 1 || count === 3;
  const isLast = axes.length === 3 && isChannels(axes[2]) && !isChannels(axes[0]);
  const [channels, height, width] = axes.length === 2 ? [1, ...axes] : isLast ? [axes[2], ...axes] : axes;
  const takes = `The model's input ${name} takes samples of ${formatShape(axes)}`;
  if (axes.length < 2 || axes.length > 3 || !isChannels(channels ?? 3))
    throw new Error(`${takes}, which is not the shape of a picture`);
  if (!size && !(height && width)) throw new Error(`${takes}. Give the pictures' size with --size`);
  return {
    size: size ?? ([height, width] as [number, number]),
    crop: 'center',
    resize,
    mean: mean?.length === 1 ? mean[0] : mean,
    std: std?.length === 1 ? std[0] : std,
    channels: (channels ?? 3) as 1 | 3,
    layout: isLast ? 'nhwc' : 'nchw',
    dtype: dtype === 'f16' || dtype === 'bf16' ? dtype : dtype && isFloat(dtype) ? 'f32' : 'u8',
  } as const;
}
