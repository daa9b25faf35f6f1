import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import { namingFile } from '../../formats/data-file.js';
import { toFilePath } from '../../formats/picture-names.js';
import type { ShardContents } from '../../formats/picture-shard.js';
import { sum } from '../../storage/fields.js';
import type { ShardTask } from './shard-thread.js';
import type { Root } from './survey.js';

const MAX_THREADS = 8;
/** Starting a thread takes about as long as listing this many bytes of pictures. */
const BYTES_PER_THREAD = 2 ** 27;

/** Reads shards in order, with further threads working ahead. Those end with the thread that made this. */
export class ShardReaders {
  readonly totalBytes: number;
  readonly #waiting: Iterator<Root, undefined>;
  readonly #started: Promise<ShardContents>[] = [];
  readonly #threads: number;
  readonly #passed = new BigInt64Array(new SharedArrayBuffer(8));
  #pool: Piscina<ShardTask, ShardContents> | undefined;

  constructor(shards: readonly Root[]) {
    this.totalBytes = sum(shards.map(({ real }) => statSync(toFilePath(real)).size));
    this.#waiting = shards.values();
    const wanted = Math.floor(this.totalBytes / BYTES_PER_THREAD) + 1;
    this.#threads = Math.min(wanted, shards.length, availableParallelism(), MAX_THREADS);
  }

  get passedBytes(): number {
    return Number(Atomics.load(this.#passed, 0));
  }

  /** The contents of the next shard. */
  async next(): Promise<ShardContents> {
    const { Piscina } = await import('piscina');
    this.#pool ??= new Piscina({
      filename: new URL('../thread-entry.cjs', import.meta.url).href,
      workerData: new URL('./shard-thread.js', import.meta.url).href,
      minThreads: this.#threads,
      maxThreads: this.#threads,
      recordTiming: false,
    });
    const pool = this.#pool;
    while (this.#started.length < 2 * this.#threads) {
      const shard = this.#waiting.next().value;
      if (!shard) break;
      const task = { path: shard.real, passed: this.#passed };
      const contents = namingFile(toFilePath(shard.given), 'openImages', () => pool.run(task));
      // A failure is reported in its turn.
      contents.catch(() => {});
      this.#started.push(contents);
    }
    return this.#started.shift() as Promise<ShardContents>;
  }
}
