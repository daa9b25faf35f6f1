import type { ImageDecoderOptions, ImageDType } from 'gpu-streams/pictures';
import { DECODER_OPTIONS, type Recipe, recipeOf } from '#pictures';
import { checkFlag, checkOptionalFunction, checkOptions, checkSignal, checkString } from '#support';
import type { Paths } from '../../formats/paths.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import type { AnyFields, Field } from '../../storage/fields.js';
import { PictureColumn, type PictureStore } from '../../storage/picture-column.js';
import { Storage } from '../../storage/storage.js';
import { Dataset, datasetOver } from '../dataset.js';
import { openCatalogue } from './catalogue.js';
import { checkClasses, labelsOf } from './label-column.js';
import { tableStore } from './table-store.js';

/** The options of {@link openImages}. */
export interface ImageOptions<D extends ImageDType = ImageDType>
  extends ImageDecoderOptions<D>,
    ProgressOptions {
  /** The name of each label, from 0 on. Give every split the same. @default the names that are found, sorted */
  classes?: readonly string[] | undefined;
  /** With `false`, there is no field `label`, and pictures that lie beside a folder's sub-folders come last. @default true */
  labels?: boolean | undefined;
  /** For a table, the field that holds the pictures. @default its only field of bytes */
  column?: string | undefined;
  /** For a table, the field of integers or text that holds the labels. @default 'label', if there is one */
  labelColumn?: string | undefined;
}

/** The field `image` of pictures. */
export interface ImageField<D extends ImageDType = ImageDType> extends Field<D> {
  /** Only for the compiler, which learns from it that a batch has `extra.path`. */
  readonly hasPaths?: never;
}

/** The fields of a picture. `label` is there only if the pictures have labels. */
export type ImageFields<D extends ImageDType = ImageDType> = {
  readonly image: ImageField<D>;
  readonly label: Field<'i32'>;
};

/** A data set of pictures. */
export type ImageDataset<D extends ImageDType = ImageDType> = Dataset<ImageFields<D>>;

const OPTIONS = [...DECODER_OPTIONS, 'labels', 'classes', 'column', 'labelColumn', 'signal', 'onProgress'];

/**
 * Opens pictures as a data set, whose samples are decoded, cropped, resized and normalised as they are read. A batch has
 * the fields `image` and `label`, and each picture's path in `batch.extra.path`.
 *
 * @param source - Folders, with or without a sub-folder for each class; picture files; WebDataset tar shards; a table
 * with a field of bytes; or pictures that are open already, to give them other options.
 * @throws TypeError or RangeError for a bad option. GpuError `BAD_DATA` if there are no pictures, a folder or shard
 * cannot be read, or a label is not among `classes`. A broken picture fails only when it is read.
 * @example
 * await using images = await openImages('train', { size: 224, crop: 'random', flip: true, dtype: 'f16' });
 */
export async function openImages<D extends ImageDType = 'f32'>(
  source: Paths | Dataset<AnyFields>,
  options: ImageOptions<D>,
): Promise<ImageDataset<D>> {
  const { column, labelColumn } = checkOptions('openImages', options, OPTIONS);
  const recipe = recipeOf(options ?? {});
  const classes = checkClasses(options.classes);
  const needsLabels = checkFlag('labels', options.labels, true);
  const signal = checkSignal(options.signal);
  const onProgress = checkOptionalFunction('onProgress', options.onProgress);
  for (const [name, value] of Object.entries({ column, labelColumn })) checkString(name, value ?? '');
  const isTable = source instanceof Dataset && !source.meanings.hasPictures;
  if (!isTable && (column ?? labelColumn) !== undefined)
    throw new TypeError('column and labelColumn are only for a table');
  signal?.throwIfAborted();

  if (source instanceof Dataset) {
    const { image } = source.columns;
    const stores =
      image instanceof PictureColumn ? image.parts.map(({ store }) => store) : [tableStore(source, column)];
    const owners = [new Storage(), ...source.owners] as const;
    return source.over(
      await picturesOf(source, stores, owners, { recipe, needsLabels, classes, labelColumn, signal }),
    );
  }
  const { rows, store, allClasses } = await openCatalogue(
    source,
    { signal, onProgress },
    { withSplits: needsLabels && classes === undefined, needsLabels },
  );
  return picturesOf<D>(rows, [store], [rows.storage], {
    recipe,
    needsLabels,
    classes: classes ?? allClasses,
    signal,
  }).catch(async (error) => {
    await rows.close();
    throw error;
  });
}

/** A data set with a picture and a label for each stored row of `rows`. */
async function picturesOf<D extends ImageDType>(
  rows: Dataset<AnyFields>,
  stores: readonly PictureStore[],
  owners: readonly [Storage, ...Storage[]],
  {
    recipe,
    needsLabels,
    ...labelling
  }: { recipe: Recipe; needsLabels: boolean } & Parameters<typeof labelsOf>[2],
): Promise<ImageDataset<D>> {
  const labels = needsLabels ? await labelsOf(rows, owners, labelling) : undefined;
  const image = PictureColumn.over(
    stores.map((store) => ({ store, recipe })),
    owners,
  );
  const classes = new Map(labels?.classes ? [['label', Object.freeze(labels.classes)]] : []);
  const columns = { image, ...(labels && { label: labels.column }) };
  return datasetOver(
    columns,
    rows.fingerprint,
    owners,
    undefined,
    { hasPictures: true, classes },
    rows.files,
  );
}
