import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { WorkerPool } from '#worker-pool';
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
  readonly #pool: WorkerPool<ShardTask, ShardContents>;

  constructor(shards: readonly Root[]) {
    this.totalBytes = sum(shards.map(({ real }) => statSync(toFilePath(real)).size));
    this.#waiting = shards.values();
    const wanted = Math.floor(this.totalBytes / BYTES_PER_THREAD) + 1;
    this.#threads = Math.min(wanted, shards.length || 1, availableParallelism(), MAX_THREADS);
    this.#pool = new WorkerPool(new URL('./shard-thread.js', import.meta.url), {
      threads: this.#threads,
      idleMs: Infinity,
    });
  }

  get passedBytes(): number {
    return Number(Atomics.load(this.#passed, 0));
  }

  /** The contents of the next shard. */
  async next(): Promise<ShardContents> {
    while (this.#started.length < 2 * this.#threads) {
      const shard = this.#waiting.next().value;
      if (!shard) break;
      const task = { path: shard.real, passed: this.#passed };
      const contents = namingFile(toFilePath(shard.given), 'openImages', () => this.#pool.run(task));
      // A failure is reported in its turn.
      contents.catch(() => {});
      this.#started.push(contents);
    }
    return this.#started.shift() as Promise<ShardContents>;
  }
}
