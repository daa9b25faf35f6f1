import { abortable, finishAll, Resources, steps, whenDropped } from '#support';
import { listOf } from '../../order/indices.js';
import type { StoredRows, Tally } from '../../sources/source.js';
import { range, through } from '../../storage/column.js';
import { byteLengthOf, type Field } from '../../storage/fields.js';
import type { Decoded, Decoder, Pictures } from '../decoder.js';
import { imageField } from '../form.js';
import type { Recipe } from '../options.js';
import { Arena } from './arena.js';
import { Processes } from './processes.js';
import type { PictureTask } from './protocol.js';

/** Few enough that the processes end a batch together, and enough that the messages cost little. */
const MAX_TASK_PICTURES = 8;

/** A batch that is in the arena. */
export interface SharpDecoded extends Decoded {
  rows(kept: readonly number[], size: number): Promise<StoredRows>;
}

/** Decodes any picture, with sharp in other processes. Nothing is started until the first one comes. */
export class SharpDecoder implements Decoder {
  readonly #recipe: Recipe;
  readonly #field: Field;
  readonly #most: number;
  readonly #tally: Tally;
  #started: Started | undefined;
  #keep: (() => void) | undefined;

  constructor(recipe: Recipe, most: number, tally: Tally) {
    this.#recipe = recipe;
    this.#field = imageField(recipe);
    this.#most = most;
    this.#tally = tally;
  }

  decode(pictures: Pictures): Promise<SharpDecoded> {
    return this.decodeRows(pictures, Array.from(pictures.sizes.keys()));
  }

  /** Decodes only some of a batch's rows. */
  async decodeRows(pictures: Pictures, rows: readonly number[]): Promise<SharpDecoded> {
    const { from, offsets, sizes, indices, signal, capacity } = pictures;
    const { arena, processes } = this.#start();
    const { dtype, shape } = this.#field;
    const rowBytes = byteLengthOf(this.#field);
    const placeOf = new Map(rows.map((row, place) => [row, place]));

    using held = new Resources();
    const slab = held.own(await arena.take(rows.length * rowBytes));
    const input = from instanceof Uint8Array ? held.own(await arena.put(from)) : undefined;
    const taskOf = (row: number): PictureTask => {
      const file = from[row];
      return {
        file: input ? undefined : typeof file === 'string' ? file : [...(file as Buffer)],
        offset: (input?.offset ?? 0) + (offsets[row] as number),
        size: sizes[row],
        index: indices[row] as number,
        target: slab.offset + (placeOf.get(row) as number) * rowBytes,
      };
    };

    const failures = new Map<number, string>();
    const run = async (part: readonly number[], isRetry = false): Promise<void> => {
      const task = { key: String(pictures.key), pictures: part.map(taskOf) };
      const reasons = await processes.run(task, pictures.nameOf(part[0] as number), signal);
      // The process may have been killed for other reasons, so each picture gets a second try, alone.
      if (!reasons && !isRetry) return void (await finishAll(part.map((row) => run([row], true))));
      for (const [i, row] of part.entries()) {
        const reason = reasons ? reasons[i] : 'the process that decoded it died, twice';
        if (typeof reason === 'string') failures.set(row, reason);
        else if (this.#tally.decoded) this.#tally.decoded.sharp++;
      }
    };
    const size = Math.min(Math.ceil(rows.length / processes.count), MAX_TASK_PICTURES);
    const running = finishAll(Array.from(steps(rows.length, size), (at) => run(rows.slice(at, at + size))));

    // An abort ends the wait at once, but the slabs are in use for as long as a process may write to them.
    const slabs = held.move();
    await abortable(running, signal).catch((error) => {
      void running.catch(() => {}).then(() => slabs[Symbol.dispose]());
      throw error;
    });
    return {
      failures,
      async rows(kept, count) {
        const places = listOf(Float64Array.from(kept, (row) => placeOf.get(row) as number));
        const samples = through(range(kept.length), [places]);
        return { dtype, shape: [count, ...shape], column: slab.column, samples, capacity };
      },
      [Symbol.dispose]: () => slabs[Symbol.dispose](),
    };
  }

  async close(): Promise<void> {
    this.#keep?.();
    if (this.#started) await stop(this.#started);
  }

  #start(): Started {
    if (this.#started) return this.#started;
    const arena = new Arena(this.#field);
    this.#started = { arena, processes: new Processes(this.#recipe, this.#most, arena.fd) };
    this.#keep = whenDropped(this, stop.bind(undefined, this.#started));
    return this.#started;
  }
}

interface Started {
  arena: Arena;
  processes: Processes;
}

async function stop({ arena, processes }: Started): Promise<void> {
  await processes.close();
  await arena.close();
}
