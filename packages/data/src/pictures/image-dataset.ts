import { addon } from '#native';
import { assertInternal, INTERNAL, type Internal, pace, printAs, steps } from '#support';
import type { Indices } from '../order/indices.js';
import type { Dataset, SplitOptions } from '../sources/dataset.js';
import { range } from '../storage/column.js';
import { type AnyFields, describeFields, type Field, type Fields } from '../storage/fields.js';
import { imageField } from './form.js';
import type { ImageDType, Recipe } from './options.js';
import type { Shelf } from './shelf.js';

/** The fields of a picture. `label` is there only if the pictures have labels. */
export type ImageFields<D extends ImageDType = ImageDType> = {
  readonly image: Field<D>;
  readonly label: Field<'i32'>;
};

/** Listing this many pictures holds the event loop for under a millisecond. */
const LISTED_AT_ONCE = 512;

/**
 * Pictures, with what to make of each, as a source for a loader. `openImages` makes one.
 *
 * `select` and `split` give views. A view need not be closed, and ends when the pictures that it was made of are closed.
 */
export class ImageDataset<D extends ImageDType = ImageDType> implements AsyncDisposable {
  /** The number of pictures. */
  readonly length: number;
  /** The dtype and shape of `image`, and of `label` if there are labels. */
  readonly fields: ImageFields<D>;
  /** The name of each label. It is empty if the labels have no names. */
  readonly classes: readonly string[];
  /** @internal One for each picture. */
  readonly rows: Dataset<AnyFields>;
  /** @internal */
  readonly shelf: Shelf;
  /** @internal */
  readonly recipe: Recipe;

  /** Only for the compiler, which learns from it what a batch's `extra` has. */
  declare readonly sample?: { path: string };

  /** @internal It owns `rows`. */
  constructor(key: Internal, rows: Dataset<AnyFields>, shelf: Shelf, recipe: Recipe) {
    assertInternal(key, 'ImageDataset', 'openImages');
    const fields: Fields = {
      image: imageField(recipe),
      ...(shelf.hasLabels && { label: { dtype: 'i32', shape: [] } }),
    };
    this.length = rows.length;
    this.fields = fields as ImageFields<D>;
    this.classes = shelf.classes;
    this.rows = rows;
    this.shelf = shelf;
    this.recipe = recipe;
  }

  /**
   * The paths of pictures, as `batch.extra.path` has them. No picture is opened.
   *
   * @param indices - By default all, in order.
   * @throws RangeError for an index that is not a picture's. GpuError `CLOSED`.
   */
  async paths(indices?: Indices): Promise<string[]> {
    const rows = indices === undefined ? this.rows : this.rows.select(indices);
    const crew = addon().createCrew(1);
    const paths: string[] = [];
    for (const first of steps(rows.length, LISTED_AT_ONCE)) {
      const samples = range(rows.length, first, Math.min(LISTED_AT_ONCE, rows.length - first));
      paths.push(...(await this.shelf.list(rows, crew, samples)).paths);
      await pace();
    }
    return paths;
  }

  /**
   * A view of the pictures at `indices`, in that order.
   *
   * @param indices - They are copied, and may repeat.
   * @throws RangeError for an index that is not a picture's. GpuError `CLOSED`.
   */
  select(indices: Indices): ImageDataset<D> {
    return this.#over(this.rows.select(indices));
  }

  /**
   * Deals the pictures into views that share none. `openImages` gives a view other options, as for validation.
   *
   * @param sizes - Fractions that add up to 1, or numbers of pictures that add up to `length`.
   * @throws RangeError if the sizes add up to neither. GpuError `CLOSED`.
   */
  split<const Sizes extends readonly number[]>(
    sizes: Sizes,
    options?: SplitOptions,
  ): { -readonly [Part in keyof Sizes]: ImageDataset<D> } {
    const parts = this.rows.split(sizes as readonly number[], options).map((rows) => this.#over(rows));
    return parts as { -readonly [Part in keyof Sizes]: ImageDataset<D> };
  }

  /** Closes the index, or ends a view. A table stays open. A loader that goes on to read fails with `CLOSED`. Never rejects. */
  close(): Promise<void> {
    return this.rows.close();
  }

  /** The same as {@link close}. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #over(rows: Dataset<AnyFields>): ImageDataset<D> {
    return new ImageDataset(INTERNAL, rows, this.shelf, this.recipe);
  }
}

printAs(ImageDataset, ({ length, fields, classes, rows }) => {
  const state = rows.owners.some(({ isClosed }) => isClosed) ? ', closed' : '';
  const inClasses = classes.length > 0 ? ` in ${classes.length} classes` : '';
  return `${length} pictures${inClasses}, as ${describeFields(fields)}${state}`;
});
