import { addon, type IoThreads, type Selection } from '#native';
import { BatchDecoder, type DecodeItem, type EncodedPicture, type Recipe, sampleShape } from '#pictures';
import { finishAll, show, type TypedArray } from '#support';
import { BaseColumn, type RowView, range, through } from './column.js';
import { allocateArray, type Field } from './fields.js';
import type { Storage } from './storage.js';

/** Where some pictures are stored: in files and shards, or in a table. */
export interface PictureStore {
  readonly length: number;
  /** As `batch.extra.path` has them. Empty for a table's picture that has none. */
  paths(ioThreads: IoThreads, rows: Selection): Promise<string[]>;
  read(ioThreads: IoThreads, rows: Selection): Promise<{ path: string; picture: EncodedPicture }[]>;
}

/** A run of a column's stored rows. */
interface Part {
  store: PictureStore;
  recipe: Recipe;
}

/** A sample that is ready to be decoded. */
export type PictureItem = DecodeItem & { recipe: Recipe; path: string };

/** Its processes end by themselves when they are idle. */
let hostDecoder: BatchDecoder | undefined;

/** A field of pictures, whose rows are made by decoding. */
export class PictureColumn extends BaseColumn {
  readonly parts: readonly Part[];

  private constructor(parts: readonly Part[], ...base: ConstructorParameters<typeof BaseColumn>) {
    super(...base);
    this.parts = parts;
  }

  /** Its table has a row of no bytes for each picture, so that views work as for any column. */
  static over(parts: readonly Part[], owners: readonly [Storage, ...Storage[]]): PictureColumn {
    const region = owners[0].allocate(0, 'pictures');
    const segments = parts.map(({ store }) => ({
      region,
      offset: 0,
      rows: store.length,
      stride: 0,
      dtype: 'u8' as const,
      bigEndian: false,
    }));
    return new PictureColumn(parts, addon().createRowTable(0, segments), owners);
  }

  get field(): Field {
    const { recipe } = this.parts[0] as Part;
    return { dtype: recipe.dtype, shape: sampleShape(recipe) };
  }

  view(view: RowView, owners: readonly Storage[]): PictureColumn {
    return new PictureColumn(this.parts, this.table, owners, view);
  }

  concat(others: readonly BaseColumn[], owners: readonly Storage[]): PictureColumn {
    const parts = [this, ...(others as PictureColumn[])].flatMap((column) => column.parts);
    return new PictureColumn(parts, this.tableWith(others), owners);
  }

  paths(ioThreads: IoThreads, samples: Selection): Promise<string[]> {
    return this.#askParts(samples, ({ store }, rows) => store.paths(ioThreads, rows));
  }

  async items(ioThreads: IoThreads, samples: Selection): Promise<PictureItem[]> {
    const found = await this.#askParts(samples, async ({ store, recipe }, rows) =>
      (await store.read(ioThreads, rows)).map(({ path, picture }) => ({ path, picture, recipe })),
    );
    const indices = addon().selectedIndices(samples);
    return found.map(({ path, picture, recipe }, row) => {
      const index = indices[row] as number;
      return {
        picture,
        row,
        index,
        recipe,
        path,
        decoded: undefined,
        decoder: undefined,
        name: () => (path ? show(path) : `the picture of sample ${index}`),
      };
    });
  }

  /** Decodes samples on the host. `key` decides their random crops, and the row of a broken one is zeros. */
  async decode(
    ioThreads: IoThreads,
    samples: Selection,
    key: bigint,
  ): Promise<{ values: TypedArray; items: PictureItem[] }> {
    hostDecoder ??= new BatchDecoder({
      device: undefined,
      ioThreads: addon().createIoThreads(4),
      processes: 32,
      warmsUp: false,
    });
    const decoder = hostDecoder;
    const { dtype, shape } = this.field;
    const items = await this.items(ioThreads, samples);
    const target = allocateArray({ dtype, shape: [items.length, ...shape] });
    await forEachRecipe(items, (recipe, own) =>
      decoder.decode(own, { recipe: { ...recipe, decoder: 'sharp' }, target, key, signal: undefined }),
    );
    return { values: target, items };
  }

  /** Asks each part about its own rows among the samples, and gives the answers in the samples' order. */
  async #askParts<T>(samples: Selection, ask: (part: Part, rows: Selection) => Promise<T[]>): Promise<T[]> {
    this.checkOpen();
    const stored = through(samples, this.maps);
    if (this.parts.length === 1) return ask(this.parts[0] as Part, stored);
    const rows = addon().selectedIndices(stored);
    const places = Array.from(rows.keys()).sort((a, b) => (rows[b] as number) - (rows[a] as number));
    const answers: T[] = Array(rows.length);
    let end = 0;
    const asking = this.parts.map(async (part) => {
      const first = end;
      end += part.store.length;
      const own: number[] = [];
      while ((rows[places.at(-1) ?? -1] ?? end) < end) own.push(places.pop() as number);
      if (own.length === 0) return;
      const list = addon().listMap(
        addon().copyNumbers(Float64Array.from(own, (place) => (rows[place] as number) - first)),
      );
      for (const [i, answer] of (await ask(part, through(range(own.length), [list]))).entries())
        answers[own[i] as number] = answer;
    });
    await finishAll(asking);
    return answers;
  }
}

/** Joined data sets may differ in their options, such as the crop. */
export async function forEachRecipe(
  items: readonly PictureItem[],
  work: (recipe: Recipe, items: PictureItem[]) => Promise<void>,
): Promise<void> {
  const recipes = [...new Set(items.map(({ recipe }) => recipe))];
  await finishAll(
    recipes.map((recipe) =>
      work(
        recipe,
        items.filter((item) => item.recipe === recipe),
      ),
    ),
  );
}
