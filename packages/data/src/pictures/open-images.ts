import { INTERNAL } from '#support';
import type { Paths } from '../formats/paths.js';
import { Dataset } from '../sources/dataset.js';
import { openCatalogue } from '../sources/pictures/catalogue.js';
import type { AnyFields } from '../storage/fields.js';
import { ImageDataset } from './image-dataset.js';
import { type ImageDType, type ImageOptions, recipeOf } from './options.js';
import { catalogueShelf, tableShelf } from './shelf.js';

/**
 * Opens pictures as a source for a loader, which decodes, crops, resizes and normalises them. A batch has the fields
 * `image` and `label`, and each picture's path in `batch.extra.path`.
 *
 * @param source - Folders, with or without a sub-folder for each class; picture files; WebDataset tar shards; a table
 * with a field of bytes; or pictures that are open already, to give them other options.
 * @throws TypeError or RangeError for a bad option. GpuError `BAD_DATA` if there are no pictures, or a folder or shard
 * cannot be read. A broken picture fails only when the loader comes to it.
 * @example
 * await using images = await openImages('train', { size: 224, crop: 'random', flip: true, dtype: 'f16' });
 */
export async function openImages<D extends ImageDType = 'f32'>(
  source: Paths | Dataset<AnyFields> | ImageDataset,
  options: ImageOptions<D>,
): Promise<ImageDataset<D>> {
  const recipe = recipeOf(options);
  const { signal, onProgress } = options;
  signal?.throwIfAborted();
  if (source instanceof Dataset)
    return new ImageDataset(INTERNAL, viewOf(source), tableShelf(source, options), recipe);
  if ((options.column ?? options.labelColumn) !== undefined)
    throw new TypeError('column and labelColumn are only for a table');
  if (source instanceof ImageDataset)
    return new ImageDataset(INTERNAL, viewOf(source.rows), source.shelf, recipe);
  const catalogue = await openCatalogue(source, { signal, onProgress });
  return new ImageDataset(INTERNAL, catalogue.rows, catalogueShelf(catalogue), recipe);
}

/** The same rows, to be closed on their own. */
function viewOf(rows: Dataset<AnyFields>): Dataset<AnyFields> {
  return rows.view({ length: rows.length, maps: [] }, rows.fingerprint);
}
