// Opens the input as a bare model needs it.

import {
  type AnyFields,
  type ColumnOptions,
  type Dataset,
  type FileSource,
  openDataset,
  openImages,
} from 'gpu-streams/data';
import type { Model, TensorInfo } from 'gpu-streams/models';
import { isFloat } from '#support';
import { formatShape } from '../../../text.js';
import { explainMissingPictures, kindOf, namedArray, openColumns, pictureColumns } from '../input.js';
import { type InferOptions, oneOrAll, refuseOptions } from '../options.js';
import type { Kind, Request, Work } from '../work.js';
import { type Choices, guessFirst, isNumeric, unfed } from './links.js';

/** `found` is the input's kind if the model takes pictures. */
export async function openInput(
  { args, options, parts, following }: Request,
  model: Model,
  choices: Choices,
  found: Kind,
): Promise<Pick<Work, 'kind' | 'dataset' | 'hasPaths'>> {
  const { first } = choices;
  const takesPictures = (first.shape?.length ?? 4) > 2;
  const kind = found === 'pictures' && !takesPictures ? await kindOf(args, options, false) : found;
  let hasPaths = kind === 'pictures';
  let rows: Dataset<AnyFields> | undefined;
  if (kind === 'arrays') rows = parts.own(await openDataset(arraysOf(args, model, choices)));
  if (kind === 'table') {
    const columns = (fields: AnyFields, others: readonly string[]) => {
      const [chosen] = choices.fields.get(first.name) ?? [];
      const hasArray =
        fields[chosen ?? first.name]?.shape[1] !== undefined ||
        (!chosen && Object.values(fields).some(({ shape }) => shape.length > 1));
      const pictures = takesPictures && !hasArray ? pictureColumns(fields, chosen) : [];
      hasPaths = pictures.length > 0;
      return hasPaths ? pictures : columnsFor(model, choices, fields, others);
    };
    const nulls = options.nulls ?? (options.skipErrors ? new Uint8Array() : undefined);
    rows = parts.own(
      await openColumns(args, options, { columns, nulls, ...following }).catch(explainMissingPictures),
    );
  }
  if (!hasPaths) {
    refuseOptions(options, ['size', 'resize', 'fit', 'filter'], 'pictures that are decoded');
    return { kind, dataset: rows as Dataset<AnyFields>, hasPaths };
  }
  refuseOptions(options, ['divide'], 'arrays, since decoded pictures are divided by 255 already');
  choices.fields.set(first.name, ['image']);
  const dataset = parts.own(
    await openImages(rows ?? args, { ...picturesFor(first, options), labels: false, ...following }),
  );
  return { kind, dataset, hasPaths };
}

/** Only the columns that feed the model are read. One that is no numbers is asked for as such, so that it says why. */
function columnsFor(
  { inputs }: Model,
  choices: Choices,
  fields: AnyFields,
  others: readonly string[],
): Record<string, ColumnOptions> {
  const exists = (name: string) => Object.hasOwn(fields, name) || others.includes(name);
  const entries = inputs.flatMap((port) => {
    const guess = exists(port.name)
      ? port.name
      : port === choices.first
        ? guessFirst(port, fields)
        : undefined;
    const names = choices.constants.has(port.name)
      ? []
      : (choices.fields.get(port.name) ?? (guess === undefined ? [] : [guess]));
    if (port === choices.first && names.length === 0) throw unfed(port, fields);
    return names.map((given): [string, ColumnOptions] => {
      const name = exists(given) ? given : given.replace(/\.(mask|length)$/, '');
      const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
      const inner = port.shape?.slice(1) ?? [];
      const shape = !field && inner.length > 1 && !inner.includes(null, 1) ? inner : undefined;
      const isAsItIs = field && isNumeric(field) && field.dtype !== 'f64';
      return [
        name,
        {
          as: isAsItIs ? undefined : field?.dtype === 'f64' || isFloat(port.dtype ?? 'f') ? 'f64' : 'i64',
          shape,
        },
      ];
    });
  });
  return Object.fromEntries(entries);
}

/** The files of one name are shards of that field. An archive without a name has an array for each input. */
function arraysOf(args: string[], { inputs }: Model, { fields, constants, first }: Choices) {
  const namesOf = ({ name }: TensorInfo) => (constants.has(name) ? [] : (fields.get(name) ?? [name]));
  const sources = new Map<string, FileSource & { path: string[] }>();
  for (const [name, path] of args.map(namedArray)) {
    const isArchive =
      /\.(npz|safetensors)$/i.test(path) && (inputs.length - constants.size > 1 || fields.size > 0);
    for (const field of name
      ? [name]
      : isArchive
        ? new Set(inputs.flatMap(namesOf))
        : namesOf(first).slice(0, 1)) {
      const source = sources.get(field) ?? { path: [], tensor: isArchive && !name ? field : undefined };
      source.path.push(path);
      sources.set(field, source);
    }
  }
  return Object.fromEntries(sources);
}

/** The options of `openImages` that give what this input takes: [channels, height, width], channels last, or grey. */
function picturesFor(
  { name, dtype, shape }: TensorInfo,
  { size, resize, fit, filter, mean, std }: InferOptions,
) {
  const axes = shape?.slice(1) ?? [3, null, null];
  const isChannels = (count: unknown) => count === 1 || count === 3;
  const isLast = axes.length === 3 && isChannels(axes[2]) && !isChannels(axes[0]);
  const [channels, height, width] = axes.length === 2 ? [1, ...axes] : isLast ? [axes[2], ...axes] : axes;
  const takes = `The model's input ${name} takes samples of ${formatShape(axes)}`;
  if (axes.length < 2 || axes.length > 3 || !isChannels(channels ?? 3))
    throw new Error(`${takes}, which is not the shape of a picture`);
  const lacks = [
    !size && !(height && width) && "the pictures' size with --size",
    isFloat(dtype ?? 'f') &&
      !mean &&
      !std &&
      "the normalisation that it was trained with, such as ImageNet's --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225, or --mean 0 --std 1 for values from 0 to 1",
  ].filter(Boolean);
  if (lacks.length > 0) throw new Error(`${takes}. Give ${lacks.join(', and ')}`);
  return {
    size: size ?? ([height, width] as [number, number]),
    fit,
    filter,
    resize,
    mean: oneOrAll(mean),
    std: oneOrAll(std),
    channels: (channels ?? 3) as 1 | 3,
    layout: isLast ? 'nhwc' : 'nchw',
    dtype: dtype === 'f16' || dtype === 'bf16' ? dtype : dtype && isFloat(dtype) ? 'f32' : 'u8',
  } as const;
}
